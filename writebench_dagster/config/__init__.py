"""The schema of writebench.toml, and its loading."""

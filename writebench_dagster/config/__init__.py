"""writebench.toml, and the readers of files that users bring."""

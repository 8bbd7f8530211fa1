"""Build a judge's request and read its reply. No I/O."""

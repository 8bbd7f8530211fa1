"""EQ-Bench's flags and files."""

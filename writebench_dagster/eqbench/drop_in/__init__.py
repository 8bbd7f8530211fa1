"""The original tools' commands. Their files are the record; the pipeline works in a scratch workspace."""

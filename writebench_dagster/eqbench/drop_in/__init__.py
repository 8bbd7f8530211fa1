"""The original tools' commands. Their files are the record; the engine works in a scratch workspace."""

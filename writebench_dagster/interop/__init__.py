"""Other tools' files and flags."""

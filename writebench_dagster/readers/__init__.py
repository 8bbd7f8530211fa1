"""The readers of files that users bring, and of the data that ships with the package."""

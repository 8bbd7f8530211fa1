"""Errors whose messages are written for users."""


class WriteBenchError(Exception):
    """The base of every error that the Python API raises."""


class InputError(WriteBenchError):
    """Bad input or configuration. The message names the cause and the fix; the exit status is 2."""


class OptionError(InputError):
    """A fault in a suite's table, for the workspace to give its line. The message starts with the key."""

    def __init__(self, message: str, *trail: str) -> None:
        """`trail` is the texts that lead to the line, from the table's heading."""
        super().__init__(message)
        self.trail = trail


class StorageError(InputError):
    """The workspace cannot be read or written. The message names the file and the fix."""


class Declined(WriteBenchError):
    """The person who was shown the price said no. Nothing was spent."""


class Unreadable(Exception):
    """A reply that cannot be used. It is kept for its cost and asked again."""


class HungUp(KeyboardInterrupt):
    """The terminal was closed. It stops the work, but never counts as a second request to stop."""

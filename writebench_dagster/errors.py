"""Errors whose messages are written for users."""


class WriteBenchError(Exception):
    """The base of every error that the Python API raises."""


class InputError(WriteBenchError):
    """Bad input or configuration. The message names the cause and the fix; the exit status is 2."""


class StorageError(InputError):
    """The workspace cannot be read or written. The message names the file and the fix."""


class Declined(WriteBenchError):
    """The person who was shown the price said no. Nothing was spent."""


class Unreadable(Exception):
    """A reply that cannot be used. It is kept for its cost and asked again."""

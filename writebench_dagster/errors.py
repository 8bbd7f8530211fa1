"""Errors whose messages are written for users."""


class InputError(Exception):
    """Bad input or configuration. The message names the cause and the fix; the exit status is 2."""


class Unreadable(Exception):
    """A reply that cannot be used. It is kept for its cost and asked again."""


class StorageError(InputError):
    """The workspace cannot be read or written. The message names the file and the fix."""

"""Errors whose messages are written for users."""


class InputError(Exception):
    """Bad input or configuration. The message names the cause and the fix; the exit status is 2."""


class Unreadable(Exception):
    """A reply that cannot be used. It is kept for its cost and asked again."""

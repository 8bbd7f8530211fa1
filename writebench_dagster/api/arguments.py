"""Check what a Python caller passes, as the command line checks its flags."""

import os
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path

from writebench_dagster.errors import InputError

Names = str | Iterable[str] | None  # one name or several, as with a flag that may be repeated


def names(argument: str, given: Names) -> list[str]:
    if given is None:
        return []
    found = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(name, str) for name in found):
        raise InputError(f"{argument} takes a name or a list of names, not {given!r}.")
    return found


def selection(argument: str, given: Names) -> list[str]:
    """Check names that narrow the work. An empty list, as from a filter, must not pay for everything."""
    found = names(argument, given)
    if given is not None and not found:
        raise InputError(f"{argument} is an empty list. Name one or more, or leave it out for all of them.")
    return found


def path(argument: str, given: object) -> Path:
    """Take a path as a shell would, with ~ for the home folder."""
    if not isinstance(given, str | os.PathLike) or "\0" in str(given):
        raise InputError(f"{argument} takes a path, not {given!r}.")
    return Path(given if os.path.lexists(given) else os.path.expanduser(given))


def text(argument: str, given: object) -> str:
    if not isinstance(given, str):
        raise InputError(f"{argument} takes one text, not {given!r}.")
    return given.encode(errors="replace").decode()  # half of a surrogate pair cannot be sent or stored


def whole(argument: str, given: object, least: int, most: int | None = None) -> int:
    if isinstance(given, Integral) and not isinstance(given, bool):
        number = int(given)
        if least <= number and (most is None or number <= most):
            return number
    limits = f"{least} or more" if most is None else f"from {least} to {most:,}"
    raise InputError(f"{argument} must be a whole number, {limits}, not {given!r}.")

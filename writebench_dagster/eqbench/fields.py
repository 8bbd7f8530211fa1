"""Take typed values out of a decoded JSON object, naming the place of any that is of the wrong kind."""

import math
from collections.abc import Iterator
from typing import Any

from writebench_dagster.errors import InputError

MAX_ITERATION = 100


class Fields:
    """A missing value and a null both read as empty."""

    def __init__(self, value: Any, place: str) -> None:
        self.place = place
        if not isinstance(value, dict | None):
            raise self.fault("should be an object")
        self.values: dict[str, Any] = value or {}

    def fault(self, problem: str, key: str | None = None) -> InputError:
        place = self.place if key is None else self._below(key)
        return InputError(f"{place} {problem}. The file was left as it is; mend it, or restore it.")

    def inner(self, key: str) -> "Fields":
        return Fields(self.values.get(key), self._below(key))

    def each(self) -> Iterator[tuple[str, "Fields"]]:
        return ((_whole(key), self.inner(key)) for key in self.values)

    def by_iteration(self) -> Iterator[tuple[int, "Fields"]]:
        return ((self.iteration(key, key), inner) for key, inner in self.each())

    def iteration(self, value: Any, key: str) -> int:
        text = str(value).strip().removesuffix(".0")
        if not (text.isascii() and text.isdigit() and len(text) < 9 and 1 <= int(text) <= MAX_ITERATION):
            raise self.fault(f"should be an iteration, from 1 to {MAX_ITERATION}", key)
        return int(text)

    def listed(self, key: str) -> "Fields":
        """A list, as an object with its items under "1", "2" and so on."""
        items = self.values.get(key)
        if not isinstance(items, list | None):
            raise self.fault("should be a list", key)
        return Fields({str(number): item for number, item in enumerate(items or (), 1)}, self._below(key))

    def text(self, key: str) -> str:
        value = self.values.get(key)
        if not isinstance(value, str | None):
            raise self.fault("should be text", key)
        return _whole(value or "")

    def label(self, key: str) -> str:
        """A name or an id, which may have been written as a number."""
        value = self.values.get(key)
        return str(value) if type(value) is int else self.text(key).strip()

    def required(self, key: str) -> str:
        if not (label := self.label(key)):
            raise self.fault("is missing", key)
        return label

    def number(self, key: str) -> float | None:
        value = self.values.get(key)
        if value is None or (isinstance(value, str) and value.strip().upper() in ("", "N/A")):
            return None
        try:
            number = None if isinstance(value, bool) else float(value)
        except (TypeError, ValueError, OverflowError):
            number = None
        if number is None:
            raise self.fault("should be a number", key)
        return number if math.isfinite(number) else None

    def numbers(self) -> dict[str, float]:
        return {_whole(key): number for key in self.values if (number := self.number(key)) is not None}

    def _below(self, key: str) -> str:
        return f"{self.place} > {key[:40]}"


def _whole(text: str) -> str:
    """Without the half of a surrogate pair that a cut-off reply can end in."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

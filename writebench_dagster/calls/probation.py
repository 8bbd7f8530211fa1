"""Stop paying a model none of whose replies can be used."""

from dataclasses import dataclass, field

from writebench_dagster.providers.types import Model

UNUSABLE_REPLIES, OF_REQUESTS = 6, 2  # one hard request is no verdict on a model
SAMPLE_CHARACTERS = 300


@dataclass
class Probation:
    """One model at one stage, until a reply of its has been read.

    Refusals come back sooner than good replies, so nothing is decided while calls are in flight.
    """

    in_flight: int = 0
    has_passed: bool = False
    _unusable: list[str] = field(default_factory=list)  # the key of each reply's request
    _last: tuple[str, str] = ("", "")

    @property
    def must_wait(self) -> bool:
        return bool(self._unusable and self.in_flight) and not self.has_passed

    @property
    def has_failed(self) -> bool:
        is_enough = len(self._unusable) >= UNUSABLE_REPLIES and len(set(self._unusable)) >= OF_REQUESTS
        return is_enough and not (self.has_passed or self.in_flight)

    def unusable(self, key: str, fault: str, text: str) -> None:
        self._unusable.append(key)
        self._last = fault, text

    def verdict(self, model: Model) -> str:
        fault, text = self._last
        return (
            f"None of the first {len(self._unusable)} replies of {model.name} could be used "
            f"({fault}), so no more were bought.{sample_of(text)}"
        )


def sample_of(text: str) -> str:
    """Quote the start of a reply in a sentence, on one line."""
    return f" A reply began: {' '.join(text.split())[:SAMPLE_CHARACTERS]!r}" if text else ""

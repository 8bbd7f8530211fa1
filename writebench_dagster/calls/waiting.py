"""The calls that a run cannot have until a batch ends."""

from writebench_dagster.calls.halts import Halts
from writebench_dagster.calls.outcomes import Outcome, Purpose

_NOT_NOW = (
    "Some calls are out in a batch, or a batch holds the rest of total_budget_usd, and nothing is bought "
    "twice. `writebench run` waits for the batch and collects it."
)


class Waiting:
    def __init__(self, halts: Halts, can_wait: bool) -> None:
        self._halts, self._can_wait = halts, can_wait
        self.calls: dict[str, Purpose] = {}  # by key

    def add(self, key: str, purpose: Purpose) -> Outcome[None]:
        """Put a call off. To its stage it is one that was not made."""
        if self._can_wait:
            self.calls[key] = purpose
        else:
            self._halts.note(_NOT_NOW, "waiting", _NOT_NOW)
        return Outcome("stopped")

"""What became of a call, and the running totals of many."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from writebench_dagster.providers.types import Served, Usage
from writebench_dagster.store.ledger import Bill

T = TypeVar("T")
# failed and rejected calls were not answered, and every run asks again; a stopped one was never made.
Status = Literal["ok", "failed", "rejected", "given_up", "stopped"]


@dataclass(frozen=True)
class Purpose:
    """What a call is for. `model` and `iteration` name the partition that it counts toward."""

    suite: str
    stage: str
    model: str = ""
    iteration: int = 0
    is_early: bool = False  # made ahead of its stage, which will count how it turned out
    is_urgent: bool = field(default=False, compare=False)  # other calls hang on it, so it takes no batch


@dataclass(frozen=True)
class Outcome(Generic[T]):
    status: Status
    value: T | None = None
    error: str | None = None
    text: str = ""  # of the last reply
    calls: int = 0  # replies paid for, in this run or before
    unreadable: int = 0
    cost_usd: float | None = 0.0  # of all those replies
    usage: Usage | None = None
    sent: Mapping[str, Any] = field(default_factory=dict)
    dropped: tuple[str, ...] = ()
    overflowed: bool = False
    cut_at: int = 0  # the cap that was sent, if the reply was cut off
    cap_asked: int = 0  # the entry's own at the time
    served: Served = field(default_factory=Served)
    origin: str = "call"  # or import, or builtin
    key: str = ""  # of its request; a score that is worked out in code has none
    at: float | None = None  # when the last reply came
    scope: str | None = None  # of the run that paid for it
    was_charged: bool = False  # of a failure: the ledger has it as a lost reply


@dataclass
class Tally:
    calls: int = 0
    reused: int = 0
    failed: int = 0
    unpriced: int = 0  # calls whose cost is unknown
    known_usd: float = 0.0
    unconfirmed_usd: float = 0.0  # charged to the budget for replies that never came

    @property
    def cost_usd(self) -> float | None:
        return None if self.unpriced else round(self.known_usd, 8)

    def paid(self, cost_usd: float | None, calls: int = 1) -> None:
        self.calls += calls
        self.unpriced += calls if cost_usd is None else 0
        self.known_usd += cost_usd or 0.0

    def billed(self, bill: Bill) -> None:
        if bill.state == "lost":
            self.unconfirmed_usd += bill.charged_usd
        else:
            self.paid(bill.cost_usd)

    @classmethod
    def of(cls, tallies: Iterable["Tally"]) -> "Tally":
        parts = list(tallies)
        zeros = vars(cls())
        return cls(**{name: sum((getattr(part, name) for part in parts), zeros[name]) for name in zeros})


def total_cost(costs: Iterable[float | None]) -> float | None:
    """The sum, which is unknown if any part is."""
    parts = list(costs)
    return None if None in parts else round(sum(cost or 0.0 for cost in parts), 8)

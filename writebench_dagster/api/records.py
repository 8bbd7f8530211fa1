"""What paid work reports, and the terms that it is done on."""

import logging
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, is_dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

from writebench_dagster.errors import InputError

if TYPE_CHECKING:
    from writebench_dagster.calls.caller import Caller

NOT_IN_JSON = {"json": False}


@dataclass(frozen=True, kw_only=True)
class Spending:
    """The calls that some work made, or in a dry run would make."""

    calls: int = 0
    reused: int = 0
    failed: int = 0
    cost_usd: float | None = 0.0  # None: unknown
    unconfirmed_usd: float = 0.0
    summary: str = field(default="", repr=False, metadata=NOT_IN_JSON)  # those figures in a sentence
    stopped: tuple[str, ...] = field(default=(), metadata=NOT_IN_JSON)  # why calls were not made
    missing: tuple[str, ...] = field(default=(), metadata=NOT_IN_JSON)  # the calls with no usable answer
    warnings: tuple[str, ...] = field(default=(), metadata=NOT_IN_JSON)  # these leave it complete

    @property
    def complete(self) -> bool:
        """False where the command would exit with status 3."""
        return not (self.stopped or self.missing)

    def to_json(self) -> Any:
        """Give the value that the command prints with `--format json`."""
        return as_json(self)


def spending_fields(spending: Spending) -> dict[str, Any]:
    """Take the fields that every result shares, to make one of them."""
    return {each.name: getattr(spending, each.name) for each in fields(Spending)}


def as_json(value: Any) -> Any:
    """Turn records, at any depth, into JSON values."""
    if is_dataclass(value):
        value = {
            each.name: getattr(value, each.name) for each in fields(value) if each.metadata.get("json", True)
        }
    if isinstance(value, Mapping):
        return {key: as_json(item) for key, item in value.items()}
    return [as_json(item) for item in value] if isinstance(value, list | tuple) else value


@dataclass(frozen=True)
class StageEstimate:
    suite: str
    stage: str
    calls: int
    reused: int
    failed: int
    cost_usd: float | None
    unconfirmed_usd: float


@dataclass(frozen=True, kw_only=True)
class Estimate(Spending):
    stages: tuple[StageEstimate, ...]
    tiers: Mapping[str, float | None] = field(default_factory=dict)  # a run's cost_usd on each


@dataclass(frozen=True, kw_only=True)
class RunResult(Spending):
    suites: tuple[str, ...] = field(metadata=NOT_IN_JSON)  # those that it was asked to run
    waiting: int = 0  # calls that are out in batches, or held back until one ends

    @property
    def complete(self) -> bool:
        return super().complete and not self.waiting


class Observer:
    """Whoever is waiting for the work. This one approves of everything and shows nothing."""

    wants_estimate = False  # without it, an estimate is made only where it protects money

    def note(self, sentence: str) -> None:
        logging.getLogger("writebench").info("%s", sentence)

    def estimated(self, plan: str, estimate: Estimate) -> None:
        """Hear what is about to be done, if the work says, and its price."""

    def approves(self, estimate: Estimate) -> bool:
        return True

    @contextmanager
    def watching(self, caller: "Caller") -> Iterator[None]:
        """Surround the calls."""
        yield


@dataclass(frozen=True)
class Terms:
    observer: Observer
    budget_usd: float | None = None  # None: the config's
    retry_failed: bool = False
    dry_run: bool = False
    upgrade_data: bool = False
    tier: str | None = None  # None: the config's
    budget_scope: str | None = None  # work with the same scope shares one budget; None: its own

    def __post_init__(self) -> None:
        usd = self.budget_usd
        if usd is not None and (
            isinstance(usd, bool) or not isinstance(usd, Real) or not 0 <= usd < math.inf
        ):
            raise InputError(
                "The budget (--budget, or budget_usd) must be a number of dollars, zero or more."
            )

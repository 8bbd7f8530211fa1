"""One row for each call, so that nothing is paid for twice and no budget is passed."""

import json
import time
import uuid
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from writebench_dagster.config.schema import Tier
from writebench_dagster.store.database import Database, damaged_ledger
from writebench_dagster.store.lease import CHARGE, Lease
from writebench_dagster.store.ledger_tables import calls, claims, spend

ALL_TIME = "*"
DISCARDED = "redone:"  # leads the key of a call that `redo` has set aside
FORGOTTEN = "forgotten"  # the key of one whose texts `forget` has erased
# A call that was lost with its own process has no `reply`: it is charged, but it is not one of the tries.
_HISTORY = sa.text(
    "SELECT id, state, retired, max_tokens, cost_usd, reply, claim, at, scope FROM writebench_calls "
    "WHERE key = :key AND reply IS NOT NULL ORDER BY id"
)
_STANDING = sa.text("""
    SELECT (SELECT count(*) FROM writebench_calls WHERE key = :key AND reply IS NOT NULL) AS answers,
           (SELECT count(*) FROM writebench_claims WHERE key = :key) AS claimed,
           (SELECT count(batch) FROM writebench_batched_calls WHERE key = :key) AS in_batch,
           (SELECT usd FROM writebench_spend WHERE scope = :scope) AS spent,
           (SELECT usd FROM writebench_spend WHERE scope = '*') AS ever_spent,
           sum(CASE WHEN provider = :provider THEN 1 ELSE 0 END) AS in_flight,
           sum(CASE WHEN scope = :scope THEN reserved_usd ELSE 0 END) AS reserved,
           sum(reserved_usd) AS all_reserved,
           (SELECT sum(reserved_usd) FROM writebench_batches WHERE scope = :scope) AS batched,
           (SELECT sum(reserved_usd) FROM writebench_batches) AS all_batched
    FROM writebench_claims""")
_RELEASE = sa.text("DELETE FROM writebench_claims WHERE key = :key AND claim = :claim")
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Budget:
    scope: str  # one command, one UI launch, or one day of unattended runs
    usd: float | None = None
    total_usd: float | None = None

    @property
    def is_set(self) -> bool:
        return self.usd is not None or self.total_usd is not None


@dataclass(frozen=True)
class Claim:
    key: str
    suite: str
    stage: str
    name: str
    provider: str
    scope: str
    reserved_usd: float
    claim: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass(frozen=True)
class PaidReply:
    """A reply that was paid for, or that was lost and may have been."""

    id: int
    is_lost: bool
    retired: bool
    max_tokens: int
    cost_usd: float | None
    reply: dict[str, Any]
    claim: str = ""
    at: float | None = None
    scope: str | None = None


@dataclass(frozen=True)
class Bill:
    """What a call that ended is recorded with."""

    state: Literal["answered", "lost"]
    charged_usd: float  # to the budget
    cost_usd: float | None = None  # None: unknown
    latency: float | None = None
    max_tokens: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    reply: str | None = None  # JSON, as `calls.replies` reads it
    url: str | None = None
    request: str | None = None
    response: str | None = None


class FirstReply(NamedTuple):
    cost_usd: float | None
    reply: str
    has_own_figure: bool  # the provider said what it cost


class Ruling(Enum):
    GRANTED = auto()
    TAKEN = auto()  # another caller has it in flight, or has just answered it
    WAIT = auto()  # calls in flight hold the provider's slots or the rest of the budget
    HELD = auto()  # a batch holds the call, or the rest of the budget
    OVER_BUDGET = auto()
    OVER_TOTAL = auto()


class LedgerStanding(NamedTuple):
    """What a ruling on a claim depends on. Each sum of dollars is for its scope, and then for all."""

    answers: int
    claimed: int
    in_batch: int
    spent: float
    ever_spent: float
    in_flight: int
    reserved: float
    all_reserved: float
    batched: float
    all_batched: float


def standing(connection: sa.Connection, key: str, scope: str, provider: str) -> LedgerStanding:
    row = connection.execute(_STANDING, {"key": key, "scope": scope, "provider": provider}).one()
    return LedgerStanding._make(value or 0 for value in row)


def budget_ruling(budget: Budget, now: LedgerStanding, usd: float) -> Ruling:
    """Say whether this much more can be reserved."""
    ruling = Ruling.GRANTED
    for limit, spent, reserved, batched, over in (
        (budget.total_usd, now.ever_spent, now.all_reserved, now.all_batched, Ruling.OVER_TOTAL),
        (budget.usd, now.spent, now.reserved, now.batched, Ruling.OVER_BUDGET),
    ):
        if limit is not None and usd > 0:
            left = limit + _ROUNDING - spent - usd
            if left < 0:
                return over
            if left < batched:
                ruling = Ruling.HELD
            elif left < batched + reserved and ruling is Ruling.GRANTED:
                ruling = Ruling.WAIT
    return ruling


class Ledger:
    def __init__(self, database: Database, lease: Lease) -> None:
        self.database = database
        self.lease = lease

    def history(self, key: str) -> list[PaidReply]:
        with self.database.reading() as connection:
            rows = connection.execute(_HISTORY, {"key": key}).all()
        try:
            return [
                PaidReply(id_, state == "lost", bool(retired), cap, usd, json.loads(reply), *origin)
                for id_, state, retired, cap, usd, reply, *origin in rows
            ]
        except (ValueError, TypeError):
            raise damaged_ledger(self.database.name, "a reply in it cannot be read") from None

    def claim(self, claim: Claim, answers_seen: int, concurrency: int, budget: Budget) -> Ruling:
        """Take the key and reserve the call's worst-case cost, in one transaction."""
        worker = self.lease.worker
        with self.database.writing() as connection:
            now = standing(connection, claim.key, claim.scope, claim.provider)
            if now.in_batch:
                return Ruling.HELD
            if now.claimed or now.answers != answers_seen:
                return Ruling.TAKEN
            ruling = budget_ruling(budget, now, claim.reserved_usd)
            if ruling is Ruling.GRANTED and now.in_flight >= concurrency:
                return Ruling.WAIT
            if ruling is Ruling.GRANTED:
                connection.execute(claims.insert(), {**vars(claim), "worker": worker})
            return ruling

    def settle(self, claim: Claim, bill: Bill | None) -> None:
        """End a claim. With no bill, nothing is charged."""
        with self.database.writing() as connection:
            charge = bill.charged_usd if bill else 0.0
            if not connection.execute(_RELEASE, {"key": claim.key, "claim": claim.claim}).rowcount:
                # Our lease lapsed, and the call was written off as lost: take that back.
                written_off = calls.delete().where(calls.c.key == claim.key, calls.c.claim == claim.claim)
                charge -= claim.reserved_usd * connection.execute(written_off).rowcount
            if bill:
                about = {name: value for name, value in vars(claim).items() if name != "reserved_usd"}
                connection.execute(calls.insert(), {**about, **vars(bill), "at": time.time()})
            if charge:
                connection.execute(CHARGE, {"scope": claim.scope, "suite": claim.suite, "usd": charge})

    def retire(self, replies: list[PaidReply]) -> None:
        """Stop counting these replies as tries. They keep their cost."""
        with self.database.writing() as connection:
            connection.execute(
                calls.update().where(calls.c.id.in_([reply.id for reply in replies])), {"retired": True}
            )

    def discard(self, keys: Collection[str]) -> None:
        """Let these questions be asked again. Their replies stay, under keys that no request has."""
        renaming = (
            calls.update().where(calls.c.key == sa.bindparam("each")).values(key=DISCARDED + calls.c.key)
        )
        with self.database.writing() as connection:
            for key in keys:
                connection.execute(renaming, {"each": key})

    def names(self) -> list[str]:
        """List the names of all that were called, and not forgotten."""
        with self.database.reading() as connection:
            return list(
                connection.scalars(sa.select(calls.c.name).where(calls.c.key != FORGOTTEN).distinct())
            )

    def is_empty(self) -> bool:
        """Look for the last call. A reply goes beside it, so damage there is found before one is bought."""
        with self.database.reading() as connection:
            return connection.scalar(sa.select(calls.c.at).order_by(calls.c.id.desc()).limit(1)) is None

    def carry_over(self, suite: str, usd: float) -> None:
        """Charge, as one call, what a ledger that was lost had paid for a suite."""
        about = {"scope": "lost ledger", "suite": suite, "stage": "", "name": "(lost ledger)", "provider": ""}
        entry = {"key": "", "claim": uuid.uuid4().hex, "at": time.time(), **vars(Bill("answered", usd, usd))}
        with self.database.writing() as connection:
            connection.execute(calls.insert(), about | entry)
            connection.execute(CHARGE, {**about, "usd": usd})

    def spent(self, scope: str = ALL_TIME) -> float:
        with self.database.reading() as connection:
            return connection.scalar(sa.select(spend.c.usd).where(spend.c.scope == scope)) or 0.0

    def is_busy_with(self, suite: str) -> bool:
        """Whether a live process has a call in flight for this suite."""
        with self.database.reading() as connection:
            holders = set(connection.scalars(sa.select(claims.c.worker).where(claims.c.suite == suite)))
        return bool(holders and holders & self.lease.living())

    def reserved_by(self, workers: Collection[str]) -> list[float]:
        """List what each call has reserved that one of these workers, still alive, has in flight."""
        alive = claims.c.worker.in_(self.lease.living().intersection(workers))
        with self.database.reading() as connection:
            return list(connection.scalars(sa.select(claims.c.reserved_usd).where(alive)))

    def spent_on(self, suite: str) -> float:
        return self.spent(f"suite {suite}")

    def has_called(self, name: str, suite: str, stage: str) -> bool:
        first = sa.select(calls.c.id).where(_alike(name, suite, stage)).limit(1)
        with self.database.reading() as connection:
            return connection.scalar(first) is not None

    def paid_by_tier(self, name: str, suite: str, stage: str) -> dict[Tier, float]:
        """Total this model's replies at this stage by their tier. One that names none is standard."""
        named = ((calls.c.reply.like(f'%"tier": "{tier}"%'), tier) for tier in ("flex", "batch"))
        billed = sa.select(sa.case(*named, else_="standard").label("tier"), calls.c.cost_usd)
        rows = billed.where(_alike(name, suite, stage)).subquery()
        totals = sa.select(rows.c.tier, sa.func.sum(rows.c.cost_usd)).group_by(rows.c.tier)
        with self.database.reading() as connection:
            return {tier: usd or 0.0 for tier, usd in connection.execute(totals)}

    def first_replies(self, suite: str, names: Collection[str]) -> dict[str, FirstReply]:
        """Find by name each model's earliest reply outside a batch, where costs may be shared out."""
        wanted = (calls.c.suite == suite, calls.c.name.in_(list(names)), calls.c.output_tokens.is_not(None))
        alone = (calls.c.key != FORGOTTEN, calls.c.claim.not_like("% %"))
        earliest = sa.select(sa.func.min(calls.c.id)).where(*wanted, *alone).group_by(calls.c.name)
        columns = (calls.c.name, calls.c.cost_usd, calls.c.reply, calls.c.response.like('%"cost":%'))
        with self.database.reading() as connection:
            rows = connection.execute(sa.select(*columns).where(calls.c.id.in_(earliest)))
            return {name: FirstReply._make(rest) for name, *rest in rows}

    def usual_output_tokens(self, name: str, suite: str, stage: str) -> float | None:
        """The mean length of this model's latest replies at this stage."""
        latest = sa.select(calls.c.output_tokens).where(_alike(name, suite, stage), calls.c.output_tokens > 0)
        with self.database.reading() as connection:
            counts = connection.scalars(latest.order_by(calls.c.id.desc()).limit(200)).all()
        return sum(counts) / len(counts) if counts else None


def _alike(name: str, suite: str, stage: str) -> sa.ColumnElement[bool]:
    return sa.and_(calls.c.name == name, calls.c.suite == suite, calls.c.stage == stage)

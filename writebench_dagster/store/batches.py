"""Claims that outlive their process: the calls that are out in a provider's batch."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import sqlalchemy as sa

from writebench_dagster.store.lease import CHARGE
from writebench_dagster.store.ledger import Bill, Budget, Ledger, Ruling, budget_ruling, standing
from writebench_dagster.store.ledger_tables import batched, batches, calls, claims

_KEYS_AT_ONCE = 500


@dataclass(frozen=True)
class Submission:
    """One batch, from before it is sent until its results are in the ledger."""

    id: str  # ours
    scope: str
    suite: str
    stage: str
    name: str
    provider: str
    terms: dict[str, Any]  # all that collecting it takes, whatever has become of the config
    worker: str | None  # who is sending it
    at: float
    size: int = 0
    reserved_usd: float = 0.0
    is_sent: bool = False  # the provider may have it
    remote_id: str | None = None  # the provider has it
    doubted_at: float | None = None  # when it was first looked for in vain


@dataclass(frozen=True)
class BatchedCall:
    key: str
    reserved_usd: float
    details: dict[str, Any]
    seen: int = 0  # the replies that the ledger had when it was wanted


class Whereabouts(NamedTuple):
    batch: str | None = None  # that it is out in
    setback: dict[str, Any] | None = None  # why its last batch brought no reply


class Batches:
    def __init__(self, ledger: Ledger) -> None:
        self._database = ledger.database

    @cached_property
    def _exist(self) -> bool:
        """A read-only ledger of an earlier format has no such tables."""
        with self._database.reading() as connection:
            return sa.inspect(connection).has_table(batches.name)

    def out(self, suite: str | None = None) -> list[Submission]:
        if not self._exist:
            return []
        with self._database.reading() as connection:
            rows = connection.execute(batches.select().order_by(batches.c.at)).mappings().all()
        found = (Submission(**{**row, "terms": json.loads(row["terms"])}) for row in rows)
        return [batch for batch in found if suite in (None, batch.suite)]

    def find(self, key: str) -> Whereabouts:
        if not self._exist:
            return Whereabouts()
        with self._database.reading() as connection:
            row = connection.execute(batched.select().where(batched.c.key == key)).first()
        if row is None:
            return Whereabouts()
        return Whereabouts(row.batch) if row.batch else Whereabouts(None, json.loads(row.details))

    def calls_in(self, batch: Submission) -> list[BatchedCall]:
        with self._database.reading() as connection:
            rows = connection.execute(batched.select().where(batched.c.batch == batch.id)).all()
        return [BatchedCall(row.key, row.reserved_usd, json.loads(row.details)) for row in rows]

    def claim(
        self, batch: Submission, wanted: Sequence[BatchedCall], budget: Budget, scrub: Callable[[str], str]
    ) -> tuple[list[BatchedCall], Ruling]:
        """Record a batch of as many of these calls as are free and fit the budget, in one transaction.

        The ruling is on the first call that did not fit.
        """
        with self._database.writing() as connection:
            now = standing(connection, "", batch.scope, batch.provider)
            # Every batch counts, or each `run --no-wait` would put one more budget's worth out.
            now = now._replace(batched=now.all_batched)
            taken, total, ruling = [], 0.0, Ruling.GRANTED
            for call in _still_wanted(connection, wanted):
                ruling = budget_ruling(budget, now, total + call.reserved_usd)
                if ruling is not Ruling.GRANTED:
                    break
                taken.append(call)
                total += call.reserved_usd
            if taken:
                batch = replace(batch, size=len(taken), reserved_usd=total)
                connection.execute(batches.insert(), {**vars(batch), "terms": json.dumps(batch.terms)})
                _put(connection, batch.id, taken, scrub)
            return taken, ruling

    def update(self, batch: Submission, **changes: Any) -> Submission | None:
        """Record how far it has got. None if another process has ended it, or taken it further."""
        stored = changes | ({"terms": json.dumps(changes["terms"])} if "terms" in changes else {})
        with self._database.writing() as connection:
            is_done = connection.execute(batches.update().where(_as_read(batch)), stored).rowcount
        return replace(batch, **changes) if is_done else None

    def settle(
        self, batch: Submission, bills: Mapping[str, Bill], setbacks: Mapping[str, dict[str, Any]]
    ) -> bool:
        """End a batch in one transaction, with bills and setbacks by key. False if another process has."""
        about = {name: getattr(batch, name) for name in ("scope", "suite", "stage", "name", "provider")}
        rows = [
            {**about, **vars(bill), "key": key, "claim": f"{batch.id} {key}", "at": time.time()}
            for key, bill in bills.items()
        ]
        with self._database.writing() as connection:
            if not connection.execute(batches.delete().where(_as_read(batch))).rowcount:
                return False
            connection.execute(batched.delete().filter_by(batch=batch.id))
            _put(connection, None, [BatchedCall(key, 0.0, each) for key, each in setbacks.items()])
            if rows:
                connection.execute(calls.insert(), rows)
                connection.execute(CHARGE, {**about, "usd": sum(b.charged_usd for b in bills.values())})
            return True

    def revise_setback(self, key: str, setback: dict[str, Any]) -> None:
        with self._database.writing() as connection:
            unclaimed = batched.update().filter_by(key=key, batch=None)
            connection.execute(unclaimed, {"details": json.dumps(setback)})


def _as_read(batch: Submission) -> sa.ColumnElement[bool]:
    return sa.and_(*(batches.c[name] == getattr(batch, name) for name in ("id", "is_sent", "remote_id")))


def _still_wanted(connection: sa.Connection, wanted: Sequence[BatchedCall]) -> list[BatchedCall]:
    """Leave out the calls that another process has claimed or answered meanwhile."""
    busy = set(connection.scalars(sa.select(claims.c.key)))
    busy |= set(connection.scalars(sa.select(batched.c.key).where(batched.c.batch.is_not(None))))
    answers: dict[str, int] = {}
    counts = sa.select(calls.c.key, sa.func.count()).where(calls.c.reply.is_not(None)).group_by(calls.c.key)
    for start in range(0, len(wanted), _KEYS_AT_ONCE):
        keys = [call.key for call in wanted[start : start + _KEYS_AT_ONCE]]
        answers |= dict(connection.execute(counts.where(calls.c.key.in_(keys))).all())
    return [call for call in wanted if call.key not in busy and answers.get(call.key, 0) == call.seen]


def _put(
    connection: sa.Connection,
    batch_id: str | None,
    items: Sequence[BatchedCall],
    scrub: Callable[[str], str] = str,
) -> None:
    rows = [
        {
            "key": c.key,
            "batch": batch_id,
            "reserved_usd": c.reserved_usd,
            "details": scrub(json.dumps(c.details)),
        }
        for c in items
    ]
    if rows:
        earlier = batched.delete().where(batched.c.key == sa.bindparam("each"))
        connection.execute(earlier, [{"each": call.key} for call in items])
        connection.execute(batched.insert(), rows)

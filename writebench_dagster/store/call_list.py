"""The ledger's calls as a list, without their texts."""

import json
from dataclasses import dataclass

import sqlalchemy as sa

from writebench_dagster.store.ledger import DISCARDED, FORGOTTEN
from writebench_dagster.store.ledger_tables import calls
from writebench_dagster.store.stores import Store

FAILED = ("unusable", "lost", "unanswered")  # the outcomes of calls that gave nothing to use
_NEVER_CAME = "the run was stopped or killed before the reply came"
_AS_STORED = (
    *("at", "suite", "stage", "name", "provider", "state", "cost_usd", "charged_usd", "latency"),
    *("input_tokens", "output_tokens"),
)


@dataclass(frozen=True, kw_only=True)
class CallRow:
    """docs/upkeep.md describes the fields."""

    at: float
    suite: str
    stage: str
    name: str
    provider: str
    state: str
    cost_usd: float | None = 0.0
    charged_usd: float = 0.0
    latency: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    run: str
    outcome: str  # ok, redone, forgotten, or one of FAILED
    error: str | None


def charged_calls(store: Store) -> list[CallRow]:
    """List every call that was charged, oldest first."""
    unusable = store.faults.unusable()
    # Reading each reply would take the whole ledger; only a faulty one's says anything of use here.
    faulty = sa.case((calls.c.reply.like('%"fault": "%'), calls.c.reply)).label("faulty")
    columns = (calls.c[name] for name in (*_AS_STORED, "scope", "key", "claim"))
    found = []
    with store.ledger.database.reading() as connection:
        for row in connection.execute(sa.select(*columns, faulty).order_by(calls.c.id)):
            error = unusable.get(row.claim) or json.loads(row.faulty or "{}").get("fault")
            if row.state == "lost":
                outcome, error = "lost", error or _NEVER_CAME
            elif row.key == FORGOTTEN:
                outcome = "forgotten"
            else:
                outcome = "unusable" if error else "redone" if row.key.startswith(DISCARDED) else "ok"
            stored = {name: getattr(row, name) for name in _AS_STORED}
            found.append(CallRow(**stored, run=row.scope, outcome=outcome, error=error))
    return found


def unanswered_calls(store: Store) -> list[CallRow]:
    """List the calls that failed with nothing charged."""
    return [
        CallRow(run=each.pop("scope"), state="failed", outcome="unanswered", **each)
        for each in store.faults.unanswered()
    ]

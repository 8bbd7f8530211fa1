"""What the three stages do alike with rows: keep one, fill in a call's columns, and store a partition."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict

from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.outcomes import Outcome, Purpose, total_cost
from writebench_dagster.models.writers import Writer
from writebench_dagster.providers.types import Model
from writebench_dagster.results.coverage import ANSWERED, coverage_of, is_final
from writebench_dagster.store.rows import StageRow, cap_sent
from writebench_dagster.store.suite_store import StageRowT, SuiteStore
from writebench_dagster.text.wording import moment


class CallColumns(TypedDict):
    error: str | None
    calls: int
    unreadable: int
    cost_usd: float | None
    input_tokens: int | None
    cached_tokens: int | None
    output_tokens: int | None
    max_tokens: int
    max_tokens_asked: int
    settings: str
    sent: str | None
    dropped: list[str]
    served: list[str]
    hosts: list[str]
    system_fingerprints: list[str]
    origin: str
    made_at: str | None
    run: str | None


def call_columns(caller: Caller, called: Model, outcomes: Sequence[Outcome[Any]], origin: str) -> CallColumns:
    """Fill in the columns that say what a row cost and how it was asked for."""
    usages = [outcome.usage for outcome in outcomes if outcome.usage]
    served = [outcome.served for outcome in outcomes]
    caps = [cap_sent(outcome.sent, called.max_tokens) for outcome in outcomes]
    last = max(outcomes, key=lambda outcome: outcome.at or 0, default=Outcome("stopped"))
    return CallColumns(
        error=outcomes[-1].error if outcomes else None,
        calls=sum(outcome.calls for outcome in outcomes),
        unreadable=sum(outcome.unreadable for outcome in outcomes),
        cost_usd=None if origin == "import" else total_cost(outcome.cost_usd for outcome in outcomes),
        input_tokens=sum(usage.input_tokens for usage in usages) if usages else None,
        cached_tokens=sum(usage.cached_tokens for usage in usages) if usages else None,
        output_tokens=sum(usage.output_tokens for usage in usages) if usages else None,
        max_tokens=min(caps, default=called.max_tokens),
        max_tokens_asked=called.max_tokens,
        settings=caller.store.settings.scrub(json.dumps(called.settings)),
        sent=json.dumps(outcomes[-1].sent) if outcomes else None,
        dropped=sorted({name for outcome in outcomes for name in outcome.dropped}),
        served=sorted({each.model for each in served} - {""}),
        hosts=sorted({each.host for each in served} - {""}),
        system_fingerprints=sorted({each.system_fingerprint for each in served} - {""}),
        origin=origin,
        made_at=moment(last.at) if last.at else None,
        run=last.scope,
    )


def reuse(row: StageRow | None, called: Model, caller: Caller, purpose: Purpose) -> bool:
    """Count a stored row toward the totals if it need not be asked for again, and say whether so."""
    if not (row and is_final(row, called, caller.retry_failed)):
        return False
    caller.tallies[purpose].reused += coverage_of([row]).calls
    if row.status == "given_up":
        caller.count_failure(purpose, called.name, row.error)
    return True


def store_partition(
    store: SuiteStore,
    kind: type[StageRowT],
    writer: Writer,
    iteration: int,
    wanted: Mapping[str, StageRowT | None],
    file_fingerprint: str,
) -> list[StageRowT | None]:
    """Merge `wanted`, by fingerprint, into the partition's file, and return those rows as they now stand.

    Other rows stay, marked as not current. Another process may have stored more since we read the file.
    """
    with store.lock():
        stored = store.rows(kind, writer.key, iteration)
        merged = {row.fingerprint: row for row in stored}
        for key, row in wanted.items():
            held = merged.get(key)
            if row and (not held or row.status in ANSWERED or held.status not in ANSWERED):
                merged[key] = row
            elif held and not row and held.status == "given_up":  # a new try is on its way
                merged[key] = replace(held, status="failed")
        for key, row in merged.items():
            merged[key] = replace(
                row,
                model=writer.name,
                model_key=writer.key,
                iteration=iteration,
                current=key in wanted,
                fingerprint=key,
                file_fingerprint=file_fingerprint,
            )
        if (rows := list(merged.values())) != stored or not rows:
            store.write_rows(kind, writer.key, iteration, rows)
    return [merged.get(key) for key in wanted]

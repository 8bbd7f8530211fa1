"""What the three partitioned tables have in common: a call's columns, coverage, and a safe write."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.outcomes import Outcome, total_cost
from writebench_dagster.providers.types import Model
from writebench_dagster.store.tables import Row, partition_path

ANSWERED = ("ok", "cut_off", "refused")


@dataclass(frozen=True)
class Coverage:
    """How far one partition has got. Each expected row is in one of the first seven counts."""

    done: int = 0
    refused: int = 0
    absent: int = 0  # not to be had: a folder lacks the text, or the model is frozen
    given_up: int = 0
    rejected: int = 0
    failed: int = 0
    pending: int = 0
    cut_off: int = 0
    unreadable: int = 0  # replies, whether or not a later one was read
    calls: int = 0  # answers in hand that a new run need not pay for
    error: str | None = None
    is_tidy: bool = True  # false when the file needs a rewrite, which is free

    @property
    def expected(self) -> int:
        return (
            self.done
            + self.refused
            + self.absent
            + self.given_up
            + self.rejected
            + self.failed
            + self.pending
        )

    @property
    def is_settled(self) -> bool:
        """Whether another run would ask for nothing."""
        return not (self.pending or self.failed or self.rejected)


def coverage_of(rows: Sequence[Row | None], is_tidy: bool = True) -> Coverage:
    """`rows` has an entry for each expected row: None where it is still to be made."""
    made = [row for row in rows if row]
    counts = Counter(row["status"] for row in made)
    answered = [row for row in made if row["status"] in ANSWERED]
    return Coverage(
        done=counts["ok"] + counts["cut_off"],
        pending=len(rows) - len(made),
        unreadable=sum(row["unreadable"] or 0 for row in made),
        calls=sum((row["calls"] or 0) - (row["unreadable"] or 0) for row in answered),
        error=next((row["error"] for row in made if row["error"]), None),
        is_tidy=is_tidy,
        **{
            status: counts[status]
            for status in ("refused", "absent", "given_up", "rejected", "failed", "cut_off")
        },
    )


def needs_more_room(row: Row, model: Model) -> bool:
    """Whether the row may have been spoilt by an output cap that has since been raised."""
    is_spoilt = row["status"] in ("cut_off", "given_up") and not model.config.frozen
    return is_spoilt and (row["max_tokens"] or model.max_tokens) < model.max_tokens


def stands(row: Row, model: Model, retry_failed: bool) -> bool:
    """Whether a stored row can be kept without asking again."""
    is_final = row["status"] in ANSWERED or (row["status"] == "given_up" and not retry_failed)
    return is_final and not needs_more_room(row, model)


def call_columns(bench: Bench, model: Model, outcomes: Sequence[Outcome[Any]], origin: str = "call") -> Row:
    """The columns that say what a row cost and how it was asked for. `model` is who was called."""
    usages = [outcome.usage for outcome in outcomes if outcome.usage]
    tokens = ("input_tokens", "cached_tokens", "output_tokens")
    return {
        "error": outcomes[-1].error if outcomes else None,
        "calls": sum(outcome.calls for outcome in outcomes),
        "unreadable": sum(outcome.unreadable for outcome in outcomes),
        "cost_usd": None if origin == "import" else total_cost(outcome.cost_usd for outcome in outcomes),
        **{name: sum(getattr(usage, name) for usage in usages) if usages else None for name in tokens},
        "max_tokens": model.max_tokens,
        "settings": bench.workspace.settings.scrub(json.dumps(model.settings)),
        "sent": json.dumps(outcomes[-1].sent) if outcomes else None,
        "dropped": sorted({name for outcome in outcomes for name in outcome.dropped}),
        "origin": origin,
    }


def is_tidy(stored: Sequence[Row], basis: str) -> bool:
    """Whether the file was last written under today's names and selection."""
    return all(row["basis"] == basis for row in stored)


def store_partition(
    bench: Bench, stage: str, model: Model, iteration: int, wanted: dict[str, Row | None], basis: str
) -> list[Row | None]:
    """Merge `wanted`, by recipe, into the partition's file, and return those rows as they now stand.

    Other rows stay, marked as not current. Another process may have stored more since we read the file.
    """
    workspace, path = bench.workspace, partition_path(bench.name, stage, model.key, iteration)
    place = {"model": model.name, "model_key": model.key, "iteration": iteration, "basis": basis}
    with workspace.lease.lock(bench.name):
        stored = workspace.tables.read(path)
        merged = {row["recipe"]: row for row in stored}
        for recipe, row in wanted.items():
            held = merged.get(recipe)
            if row and (not held or row["status"] in ANSWERED or held["status"] not in ANSWERED):
                merged[recipe] = row
        rows = [row | place | {"recipe": key, "current": key in wanted} for key, row in merged.items()]
        if rows != stored or not rows:
            workspace.tables.write(path, stage, rows)
    by_recipe = {row["recipe"]: row for row in rows}
    return [by_recipe.get(recipe) for recipe in wanted]

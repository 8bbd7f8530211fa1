"""What a materialization shows. Tables and plain text only, since Markdown would render a draft's markup."""

from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg

from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.outcomes import Tally
from writebench_dagster.engine.rows import Coverage
from writebench_dagster.providers.types import Model

PREVIEW_ROWS, PREVIEW_CHARACTERS = 3, 300
_PREVIEWED = {
    "drafts": ("prompt_id", "status", "text"),
    "judgments": ("prompt_id", "judge", "part", "status", "score"),
    "matchups": ("prompt_id", "first_model", "second_model", "judge", "first_share"),
}


def table(rows: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> dg.MetadataValue:
    def cell(value: Any) -> Any:
        if isinstance(value, float):
            return round(value, 1 if abs(value) >= 10 else 4)
        return value[:PREVIEW_CHARACTERS] if isinstance(value, str) else value

    records = [dg.TableRecord({name: cell(row.get(name)) for name in columns}) for row in rows]
    return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(name) for name in columns]))


def partition_metadata(
    bench: Bench, stage: str, model: Model, iteration: int, coverage: Coverage, tally: Tally
) -> dict[str, Any]:
    rows = [row for row in bench.rows(stage, model.key, iteration) if row["current"]]
    unconfirmed = {"unconfirmed_usd": tally.unconfirmed_usd} if tally.unconfirmed_usd else {}
    return {
        "rows": coverage.done,
        "calls": tally.calls,
        "reused": tally.reused,
        "failed": tally.failed,
        "cost_usd": "unknown" if tally.cost_usd is None else tally.cost_usd,
        **unconfirmed,
        "preview": table(rows[:PREVIEW_ROWS], _PREVIEWED[stage]),
    }

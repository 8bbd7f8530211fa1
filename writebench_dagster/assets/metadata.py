"""What a materialization shows. Tables and plain text only, since Markdown would render a draft's markup."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg

from writebench_dagster.calls.outcomes import Tally
from writebench_dagster.models.writers import Writer
from writebench_dagster.results.coverage import Coverage
from writebench_dagster.store.columns import columns_of
from writebench_dagster.store.rows import STAGE_ROWS, TableRow
from writebench_dagster.store.suite_store import SuiteStore

SCHEMA = "dagster/column_schema"
PREVIEW_ROWS, PREVIEW_CHARACTERS = 3, 300
# `forget` finds a name that two lines share by this indent, and only if it was cut at a space.
_LINES = textwrap.TextWrapper(60, subsequent_indent="\u2003", break_long_words=False, break_on_hyphens=False)
_PREVIEWED = {
    "drafts": ("prompt_id", "status", "text"),
    "judgments": ("prompt_id", "judge", "part", "status", "score"),
    "matchups": ("prompt_id", "first_model", "second_model", "judge", "first_share"),
}
_JSON_TYPES = {bool: "bool", int: "int64", float: "double", str: "string", list: "list"}


def preview(rows: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> dg.MetadataValue:
    def cell(value: Any) -> Any:
        if isinstance(value, float):
            return round(value, 1 if abs(value) >= 10 else 4)
        return value[:PREVIEW_CHARACTERS] if isinstance(value, str) else value

    records = [dg.TableRecord({name: cell(row.get(name)) for name in columns}) for row in rows]
    return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(name) for name in columns]))


def sentences(texts: Sequence[str]) -> dg.MetadataValue:
    """Show long texts as a table of short lines, since Dagster never wraps one."""
    return preview([{"text": line} for text in texts for line in _LINES.wrap(text)], ["text"])


def schema_of(kind: type[TableRow]) -> dg.TableSchema:
    return dg.TableSchema([dg.TableColumn(c.name, c.type, c.description) for c in columns_of(kind)])


def table_metadata(where: str, schema: dg.TableSchema, rows: int) -> dict[str, Any]:
    """Give a table's location, columns and size under the keys that Dagster's catalog reads."""
    return {"dagster/uri": where, SCHEMA: schema, "dagster/row_count": rows}


def json_table_metadata(
    where: str, rows: Sequence[Mapping[str, Any]], meanings: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """Do the same for rows in a JSON file. A column with no value anywhere is taken for a figure."""
    types = {name: "double" for row in rows for name in row}
    types |= {name: _JSON_TYPES[type(v)] for row in rows for name, v in row.items() if type(v) in _JSON_TYPES}
    columns = [dg.TableColumn(name, kind, (meanings or {}).get(name)) for name, kind in types.items()]
    return table_metadata(where, dg.TableSchema(columns), len(rows))


def partition_metadata(
    store: SuiteStore, stage: str, writer: Writer, iteration: int, coverage: Coverage, tally: Tally | None
) -> dict[str, Any]:
    """Describe one partition. `tally` is of the calls that were made for it just now, if they are known."""
    kind = STAGE_ROWS[stage]
    stored = store.rows(kind, writer.key, iteration)
    rows = [row for row in stored if row.current]
    where = store.where(kind, writer.key, iteration) if stored else store.where(kind)  # it may have no file
    metadata = {
        **table_metadata(where, schema_of(kind), len(rows)),
        "dagster/partition_row_count": len(rows),
        "rows": coverage.done,
        "preview": preview([vars(row) for row in rows[:PREVIEW_ROWS]], _PREVIEWED[stage]),
    }
    if tally:
        metadata |= {"calls": tally.calls, "reused": tally.reused, "failed": tally.failed}
        metadata["cost_usd"] = "unknown" if tally.cost_usd is None else tally.cost_usd
        metadata |= {"unconfirmed_usd": tally.unconfirmed_usd} if tally.unconfirmed_usd else {}
    return metadata

"""The columns that a kind of row is stored in."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any, get_args

from writebench_dagster.store.rows import STORED_AS, StageRow, TableRow

if TYPE_CHECKING:
    import pyarrow as pa

_TYPES = {str: "string", int: "int32", float: "double", bool: "bool", list[str]: "list<string>"}


@dataclass(frozen=True)
class TableColumn:
    name: str
    field: str
    type: str
    description: str


def columns_of(kind: type[TableRow]) -> tuple[TableColumn, ...]:
    """List a table's columns, in the order in which they are stored."""
    found = []
    for field in fields(kind):
        held, description = get_args(field.type)
        held = next(t for t in get_args(held) if t is not NoneType) if isinstance(held, UnionType) else held
        found.append(
            TableColumn(STORED_AS.get(field.name, field.name), field.name, _TYPES[held], description)
        )
    if issubclass(kind, StageRow):
        place, shared = [column.name for column in found].index("current") + 1, len(fields(StageRow))
        found = [*found[:place], *found[shared:], *found[place:shared]]
    return tuple(found)


def as_arrow(kind: type[TableRow], rows: Sequence[TableRow]) -> "pa.Table":
    import pyarrow as pa

    arrays = {}
    for column in columns_of(kind):
        held = pa.list_(pa.string()) if column.type == _TYPES[list[str]] else pa.type_for_alias(column.type)
        values = [getattr(row, column.field) for row in rows]
        try:
            arrays[column.name] = pa.array(values, held)
        except UnicodeEncodeError:
            arrays[column.name] = pa.array(_without_surrogates(values), held)
    return pa.table(arrays)


def _without_surrogates(value: Any) -> Any:
    """Replace the halves of surrogate pairs, which JSON files can hold and Parquet cannot."""
    if isinstance(value, list):
        return [_without_surrogates(item) for item in value]
    return value and value.encode("utf-8", "replace").decode()

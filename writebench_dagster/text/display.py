"""Keep names and texts inert in a terminal, in Markdown and in a spreadsheet."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(printable(text).split()))


def as_csv(rows: Sequence[Mapping[str, Any]], columns: Sequence[str] = ()) -> str:
    """A missing value is an empty cell, and no text can be taken for a formula."""
    names = list(dict.fromkeys([*columns, *(name for row in rows for name in row)]))
    sheet = io.StringIO()
    csv.writer(sheet, lineterminator="\n").writerows(
        [map(_cell, names), *([_cell(row.get(name)) for name in names] for row in rows)]
    )
    return sheet.getvalue()


def _cell(value: Any) -> Any:
    value = json.dumps(value) if isinstance(value, list | dict) else value
    if not isinstance(value, str):
        return value
    return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + printable(value)

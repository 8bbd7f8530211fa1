"""Keep names and texts inert in a terminal, in Markdown and in a spreadsheet."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(printable(text).split()))


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return (
        f"${amount:,.2f}"
        if amount == 0 or amount >= 0.1
        else f"${amount:.4f}"
        if amount >= 5e-5
        else "<$0.0001"
    )


def may_be_billed(usd: float) -> str:
    """Say what comes of calls that were given up in flight."""
    cost = f", for up to {dollars(usd)}" if usd else ""
    return f"The provider may bill them all the same{cost}, and the next run asks again."


def moment(seconds: float) -> str:
    """Write a time as ISO 8601, in UTC."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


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

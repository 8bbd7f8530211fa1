"""Print the tables and sentences of an audit or a calibration."""

import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from writebench_dagster.audit.wording import ends
from writebench_dagster.cli.output import print_table, say

Row = Mapping[str, Any]
Cell = Callable[[Row], str | None]
_WIDTH = 100


def text(name: str) -> Cell:
    return lambda row: row.get(name)


def amount(name: str, form: str = ".2f") -> Cell:
    """A figure, with its interval if the row has one for it."""

    def cell(row: Row) -> str | None:
        if row.get(name) is None:
            return None
        low, high = ends(row, name)
        return f"{row[name]:{form}}" + ("" if low is None else f" ({low:{form}} to {high:{form}})")

    return cell


def plain(name: str, form: str = ",") -> Cell:
    return lambda row: None if row.get(name) is None else f"{row[name]:{form}}"


def print_section(
    title: str, rows: Sequence[Row], names: Mapping[str, Cell], figures: Mapping[str, Cell]
) -> None:
    """Empty columns are dropped, and a table with no figure is not printed."""
    known = {heading: cell for heading, cell in figures.items() if any(cell(row) for row in rows)}
    if not known:
        return
    labels = {heading: cell for heading, cell in names.items() if any(cell(row) for row in rows)}
    columns = labels | known
    say(f"\n{textwrap.fill(title, _WIDTH)}")
    print_table(
        [*columns], [[cell(row) or "-" for cell in columns.values()] for row in rows], range(len(labels))
    )


def print_findings(sentences: Iterable[str]) -> None:
    say("\nFindings")
    for sentence in sentences:
        unbroken: dict[str, Any] = {"break_on_hyphens": False, "break_long_words": False}
        say(textwrap.fill(sentence, _WIDTH, initial_indent="- ", subsequent_indent="  ", **unbroken))

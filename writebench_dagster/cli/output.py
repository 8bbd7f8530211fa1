"""Printing, and the options that commands share. Names and texts are never read as markup."""

import json
import sys
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Annotated, Any

import typer

from writebench_dagster.text.display import printable

INCOMPLETE = 3  # the exit status of a command that ran and could not finish


class Format(StrEnum):
    table = "table"
    json = "json"


FormatOption = Annotated[
    Format, typer.Option("--format", help="With json, standard output is one JSON value.")
]
SuiteOption = Annotated[str | None, typer.Option("--suite", help="Default: the config's first suite.")]
BudgetOption = Annotated[
    float | None, typer.Option("--budget", metavar="USD", help="The most to spend, in place of budget_usd.")
]
DryRunOption = Annotated[
    bool, typer.Option("--dry-run", help="Estimate the calls and their cost, and make none.")
]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Spend without asking.")]


def say(text: str = "") -> None:
    print(printable(text))


def note(text: str) -> None:
    """To standard error, which leaves standard output to the result."""
    print(printable(text), file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], left: Sequence[int] = (0,)) -> None:
    """`left` numbers the columns of text. No cell is ever cut short."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for number, heading in enumerate(headings):
        table.add_column(
            Text(printable(heading)), justify="left" if number in left else "right", no_wrap=True
        )
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=1000).print(table)


def figure(value: Any, digits: int = 1) -> str:
    if value is None:
        return "-"
    return f"{value:.{digits}f}" if isinstance(value, float) else str(value)

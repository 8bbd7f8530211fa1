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
RetryOption = Annotated[bool, typer.Option("--retry-failed", help="Pay again for calls that were given up.")]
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
    from rich.cells import cell_len  # rich's own table takes longer to draw than the rest of `leaderboard`

    lines = [[" ".join(printable(cell).splitlines()) for cell in line] for line in (headings, *rows)]
    widths = [max(cell_len(line[n]) for line in lines if n < len(line)) for n in range(len(headings))]
    for number, line in enumerate(lines):
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=False)]
        print(
            "  ".join(cell + gaps[n] if n in left else gaps[n] + cell for n, cell in enumerate(line)).rstrip()
        )
        if number == 0:
            print("─" * (sum(widths) + 2 * len(widths) - 2))

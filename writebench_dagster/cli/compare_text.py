"""A comparison in words and tables."""

import textwrap

from writebench_dagster.api.compare import Comparison
from writebench_dagster.cli.output import print_table, say
from writebench_dagster.text.wording import figure

GATE_TITLES = {"passed": "Passed", "failed": "Failed", "incomplete": "Too much is missing to tell"}
_ENDS = 4  # rows shown from each end of a long table


def print_comparison(result: Comparison) -> None:
    """Print the tables, and then the verdict, where a terminal leaves it in view."""
    say(f"A is {result.a} and B is {result.b}, in {result.suite}. A positive difference favours A.")
    for gaps, heading in (
        (result.criteria, "Rubric criterion"),
        (result.pairwise_criteria, "Pairwise criterion (pluses)"),
    ):
        rows = [[gap.criterion, signed(gap.difference), interval(gap.low, gap.high)] for gap in gaps]
        _print_ends([heading, "Difference", "95% interval"], rows)
    rows = [
        [
            f"{gap.prompt} {gap.title}".strip(),
            figure(gap.a),
            figure(gap.b),
            signed(gap.difference, 1),
            f"{gap.share:.0%} of {gap.matchups}" if gap.matchups else "-",
        ]
        for gap in result.prompts
    ]
    columns = 5 if any(gap.matchups for gap in result.prompts) else 4
    headings = ["Prompt", "A's score", "B's score", "Difference", "A's share of matchups"]
    _print_ends(headings[:columns], [row[:columns] for row in rows])
    _print_worst(result)
    say()
    for sentence in (*result.notes, result.verdict, *result.reasons):
        say(sentence)
    if result.to_settle:
        say(result.to_settle.advice)
    if result.gate:
        say(f"\n{GATE_TITLES[result.gate.result]}: {' '.join(result.gate.reasons)}")


def _print_worst(result: Comparison) -> None:
    if result.worst_prompts:
        say(f"\nWhere {result.a if result.winner == result.b else result.b} fell furthest behind:")
    for worst in result.worst_prompts:
        name = f"{worst.prompt} {worst.title}".strip()
        say(f"- {name}: A scored {figure(worst.a)}, and B {figure(worst.b)}.")
        if worst.words:
            say(textwrap.indent(textwrap.fill(f"{worst.judge}: “{worst.words}”", 108), "  "))


def _print_ends(headings: list[str], rows: list[list[str]]) -> None:
    if len(rows) > 2 * _ENDS + 1:
        gap = [f"({len(rows) - 2 * _ENDS} more)", *[""] * (len(headings) - 1)]
        rows = [*rows[:_ENDS], gap, *rows[-_ENDS:]]
    if rows:
        say()
        print_table(headings, rows)


def signed(value: float | None, digits: int = 2) -> str:
    return "-" if value is None else f"{value:+.{digits}f}"


def interval(low: float | None, high: float | None, digits: int = 2) -> str:
    return "-" if low is None else f"{signed(low, digits)} to {signed(high, digits)}"

"""A comparison in words and tables."""

from math import isnan
from typing import Any

from writebench_dagster.cli.output import figure, print_table, say
from writebench_dagster.engine.compare import Comparison
from writebench_dagster.rating.intervals import MIN_PROMPTS
from writebench_dagster.text.display import dollars

_ENDS = 4  # rows shown from each end of a long table
_HOPELESS = 50  # times today's prompts


def verdict(comparison: Comparison) -> str:
    a, b, found = comparison.a.name, comparison.b.name, comparison.duel
    if isnan(found.difference):
        why = "no matchups link them" if comparison.shared_prompts else "they have no prompt in common"
        return f"{a} and {b} cannot be compared: {why}."
    gap = f"{a} less {b} is {found.difference:+.0f} Elo"
    if isnan(found.low):
        return f"No winner: there are too few prompts for an interval. {gap}."
    gap += f", with a {100 * found.level:.3g}% interval of {found.low:+.0f} to {found.high:+.0f}."
    winner = comparison.winner
    return f"{winner.name} is better. {gap}" if winner else f"{a} and {b} cannot be told apart. {gap}"


def advice(comparison: Comparison) -> str:
    """What would settle it."""
    plan, offer = comparison.remedy, comparison.offer
    calls = (
        f"{len(offer.pairs):,} more pairwise calls ({_price(offer.cost_usd)}, with --budget)" if offer else ""
    )
    if plan is None and offer:
        return f"{calls} would give an interval."
    if plan is None:
        return f"An interval takes judged drafts from both on {MIN_PROMPTS} prompts or more."
    if comparison.calls_suffice:
        return f"If the gap is real, {calls} would probably settle it."
    if plan.prompts is None or plan.prompts > _HOPELESS * comparison.shared_prompts:
        said = "The gap is too small for any likely number of prompts to settle."
    else:
        said = f"If the gap is real, about {plan.prompts:,} prompts in all would probably settle it."
        if not comparison.evidence.bench.pairing:
            said += " More iterations help less, since they repeat the same prompts."
    return said + (f" {calls} would narrow the interval, but probably not enough." if offer else "")


def print_comparison(result: dict[str, Any]) -> None:
    """`result` is what `--format json` prints. The verdict comes last, where a terminal leaves it in view."""
    say(f"A is {result['a']} and B is {result['b']}, in {result['suite']}. A positive difference favours A.")
    for key, heading in (
        ("criteria", "Rubric criterion"),
        ("pairwise_criteria", "Pairwise criterion (pluses)"),
    ):
        rows = [[row["criterion"], _signed(row["difference"]), _interval(row)] for row in result[key]]
        _print_ends([heading, "Difference", "95% interval"], rows)
    rows = [
        [
            f"{row['prompt']} {row['title']}".strip(),
            figure(row["a"]),
            figure(row["b"]),
            _signed(row["difference"], 1),
            f"{row['share']:.0%} of {row['matchups']}" if row["matchups"] else "-",
        ]
        for row in result["prompts"]
    ]
    columns = 5 if any(row["matchups"] for row in result["prompts"]) else 4
    headings = ["Prompt", "A's score", "B's score", "Difference", "A's share of matchups"]
    _print_ends(headings[:columns], [row[:columns] for row in rows])
    say()
    for sentence in (*result["notes"], result["verdict"]):
        say(sentence)
    if result["to_settle"]:
        say(result["to_settle"]["advice"])


def _print_ends(headings: list[str], rows: list[list[str]]) -> None:
    if len(rows) > 2 * _ENDS + 1:
        gap = [f"({len(rows) - 2 * _ENDS} more)", *[""] * (len(headings) - 1)]
        rows = [*rows[:_ENDS], gap, *rows[-_ENDS:]]
    if rows:
        say()
        print_table(headings, rows)


def _price(cost_usd: float | None) -> str:
    return "price unknown" if cost_usd is None else f"about {dollars(cost_usd)}" if cost_usd else "free"


def _signed(value: float | None, digits: int = 2) -> str:
    return "-" if value is None else f"{value:+.{digits}f}"


def _interval(row: dict[str, Any]) -> str:
    return "-" if row["low"] is None else f"{_signed(row['low'])} to {_signed(row['high'])}"

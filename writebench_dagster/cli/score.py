"""writebench score"""

import textwrap
from collections import Counter
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from writebench_dagster.api.text_scores import JudgeScore, Scores, TextScore
from writebench_dagster.api.workspace import Workspace
from writebench_dagster.cli.output import (
    BudgetOption,
    DryRunOption,
    RetryOption,
    YesOption,
    note,
    print_json,
    print_table,
    say,
)
from writebench_dagster.cli.terminal import Terminal, finish, print_estimate
from writebench_dagster.text.display import as_csv
from writebench_dagster.text.style import STYLE_LIMITS
from writebench_dagster.text.wording import figure, listed

_PHRASES_SHOWN = 15
_ENGLISH_ONLY = (
    'Slop, "not X but Y", the style judge and some creativity metrics know only English, so they are left '
    "empty. The other creativity metrics need a script with spaces and no vowel signs."
)
_COLUMNS = {
    "Words": ("word_count", 0),
    "Slop": ("slop", 1),
    "Not X but Y": ("contrasts", 0),
    "Style": ("style_score", 1),
    "Creativity": ("reward", 2),
    "Entropy": ("entropy", 2),
    "Distinct": ("distinct_ratio", 2),
    "Score": ("score", 1),
}


class ScoreFormat(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


def score(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="Documents, folders of them, or JSON, CSV or xlsx files with a text in each row.",
        ),
    ],
    suite: Annotated[
        str | None, typer.Option(help="Whose rubric to use. Default: the config's first suite with judges.")
    ] = None,
    judges: Annotated[
        list[str] | None, typer.Option("--judge", help="A [[judges]] entry, by name; may be repeated.")
    ] = None,
    brief: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What the texts were meant to do.")
    ] = None,
    prompt: Annotated[
        str | None, typer.Option(metavar="ID", help="The suite's prompt that they answer.")
    ] = None,
    budget: BudgetOption = None,
    dry_run: DryRunOption = False,
    retry_failed: RetryOption = False,
    yes: YesOption = False,
    form: Annotated[ScoreFormat, typer.Option("--format")] = ScoreFormat.table,
) -> None:
    """Score your own texts. It is free, and needs no writebench.toml, unless a paid judge is named."""
    scores = Workspace(observer=Terminal(yes)).score(
        files,
        suite=suite,
        judge=judges,
        brief=brief,
        prompt=prompt,
        budget_usd=budget,
        retry_failed=retry_failed,
        dry_run=dry_run,
    )
    if dry_run:
        print_estimate(scores, form is ScoreFormat.json)
        raise typer.Exit(0)
    once = {row.file: row for row in scores}  # a file may be named and also be in a named folder
    _print(replace(scores, rows=tuple(once.values())), form)
    if judges:
        note(scores.summary)
    elif scores[0].suite and all(row.score is None for row in scores):
        note(f"For a score on the {scores[0].suite} rubric, name a judge with --judge.")
    finish(scores, "score")


def _print(scores: Scores, form: ScoreFormat) -> None:
    if form is ScoreFormat.json:
        print_json(scores.to_json())
    elif form is ScoreFormat.csv:
        print(as_csv([row.to_json() | {"slop_found": "; ".join(_phrases(row))} for row in scores]), end="")
    else:
        _print_tables(scores)
    for row in scores:
        if not row.word_count:
            note(f"{row.file} has no text, so it was not scored.")
    if others := [row.file for row in scores if not row.english]:
        note(textwrap.fill(f"Not in English: {listed(others)}. {_ENGLISH_ONLY}", 110))
    if len(others) < len(scores):
        note(textwrap.fill(STYLE_LIMITS, 110))


def _print_tables(scores: Scores) -> None:
    shown = {heading: column for heading, column in _COLUMNS.items() if scores[0].suite or heading != "Score"}
    cells = [
        [row.file, *(figure(getattr(row, key), digits) for key, digits in shown.values())] for row in scores
    ]
    print_table(["File", *shown], cells)
    for row in scores:
        if phrases := _phrases(row):
            more = [f"and {len(phrases) - _PHRASES_SHOWN} more"] if len(phrases) > _PHRASES_SHOWN else []
            listed = "; ".join(phrases[:_PHRASES_SHOWN] + more)
            say("\n" + textwrap.fill(f"Slop in {row.file}: {listed}", 110, subsequent_indent="  "))
        if row.judges:
            _print_judges(row.file, row.judges)
    say("\nSlop is weighted hits per 1,000 words: lower is better. Creativity measures variety, not quality.")


def _print_judges(file: str, judges: tuple[JudgeScore, ...]) -> None:
    criteria = dict.fromkeys(name for each in judges for name in each.criteria)
    cells = [[name, *(figure(each.criteria.get(name)) for each in judges)] for name in criteria]
    cells.append(["Score", *(figure(each.score) for each in judges)])
    say()
    print_table([f"{file} (higher is better)", *(each.judge for each in judges)], cells)
    for each in judges:
        if each.flags:
            say(f"Flagged under {each.judge}: {', '.join(each.flags)}.")


def _phrases(row: TextScore) -> list[str]:
    counts = Counter(hit.phrase for hit in row.slop_found)
    return [f"{phrase} ({count})" if count > 1 else phrase for phrase, count in counts.most_common()]

"""writebench score"""

import textwrap
from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from writebench_dagster.cli.output import (
    INCOMPLETE,
    BudgetOption,
    DryRunOption,
    YesOption,
    figure,
    note,
    print_json,
    print_table,
    say,
)
from writebench_dagster.engine.score import free_metrics, read_texts
from writebench_dagster.errors import InputError
from writebench_dagster.readers.word_lists import bundled_slop_lists
from writebench_dagster.text.display import as_csv
from writebench_dagster.text.style import STYLE_LIMITS

Row = dict[str, Any]
_PHRASES_SHOWN = 15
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
        list[Path], typer.Argument(metavar="FILE...", help="Text, Markdown, HTML or .docx files, or folders.")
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
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Ask again what was given up.")
    ] = False,
    yes: YesOption = False,
    form: Annotated[ScoreFormat, typer.Option("--format")] = ScoreFormat.table,
) -> None:
    """Score your own texts. It is free, and needs no writebench.toml, unless a paid judge is named."""
    if brief and prompt:
        raise InputError("--brief and --prompt both say what the texts answer. Give one of them.")
    texts = read_texts(files)
    if not (suite or judges or prompt or dry_run):
        lists = bundled_slop_lists()
        _print([{"file": f, **free_metrics(text, lists, brief or "")} for f, text in texts.items()], form)
        return

    # Imported here, since the free metrics need none of the engine.
    from writebench_dagster.cli import spending
    from writebench_dagster.cli.one_off import Terms, pay_for
    from writebench_dagster.engine.score_by_suite import Submission, score_submission, settings_for

    submission = Submission(texts, judges or (), prompt, brief)
    settings = settings_for(Path.cwd(), suite, submission.judges)
    terms = Terms(budget, dry_run, retry_failed, yes, form is ScoreFormat.json)
    rows, caller = pay_for(lambda caller: score_submission(caller, submission), settings, terms)
    _print(rows, form)
    if judges:
        note(spending.describe_totals(caller.total))
    elif all(row["score"] is None for row in rows):
        note(f"For a score on the {rows[0]['suite']} rubric, name a judge with --judge.")
    if spending.report_problems(caller):
        raise typer.Exit(INCOMPLETE)


def _print(rows: list[Row], form: ScoreFormat) -> None:
    if form is ScoreFormat.json:
        print_json(rows)
    elif form is ScoreFormat.csv:
        print(as_csv([row | {"slop_found": "; ".join(_phrases(row))} for row in rows]), end="")
    else:
        _print_tables(rows)
    for row in rows:
        if not row["word_count"]:
            note(f"{row['file']} has no text, so it was not scored.")
    note(textwrap.fill(STYLE_LIMITS, 110))


def _print_tables(rows: list[Row]) -> None:
    shown = {heading: column for heading, column in _COLUMNS.items() if column[0] in rows[0]}
    cells = [[row["file"], *(figure(row[key], digits) for key, digits in shown.values())] for row in rows]
    print_table(["File", *shown], cells)
    for row in rows:
        if phrases := _phrases(row):
            more = [f"and {len(phrases) - _PHRASES_SHOWN} more"] * (len(phrases) > _PHRASES_SHOWN)
            listed = "; ".join(phrases[:_PHRASES_SHOWN] + more)
            say("\n" + textwrap.fill(f"Slop in {row['file']}: {listed}", 110, subsequent_indent="  "))
        if opinions := row.get("judges"):
            _print_opinions(row["file"], opinions)
    say("\nSlop is weighted hits per 1,000 words: lower is better. Creativity measures variety, not quality.")


def _print_opinions(file: str, opinions: list[Row]) -> None:
    criteria = dict.fromkeys(name for opinion in opinions for name in opinion["criteria"])
    cells = [[name, *(figure(opinion["criteria"].get(name)) for opinion in opinions)] for name in criteria]
    cells.append(["Score", *(figure(opinion["score"]) for opinion in opinions)])
    say()
    print_table([f"{file} (higher is better)", *(opinion["judge"] for opinion in opinions)], cells)
    for opinion in opinions:
        if opinion["flags"]:
            say(f"Flagged under {opinion['judge']}: {', '.join(opinion['flags'])}.")


def _phrases(row: Row) -> list[str]:
    counts = Counter(hit["phrase"] for hit in row["slop_found"])
    return [phrase + f" ({count})" * (count > 1) for phrase, count in counts.most_common()]

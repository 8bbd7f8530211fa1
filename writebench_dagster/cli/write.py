"""writebench write"""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from writebench_dagster.api.handover import HANDOVER, PIECE, describe
from writebench_dagster.api.workspace import Workspace
from writebench_dagster.cli.output import (
    INCOMPLETE,
    BudgetOption,
    DryRunOption,
    Format,
    FormatOption,
    RetryOption,
    YesOption,
    note,
    print_json,
    say,
)
from writebench_dagster.cli.terminal import Terminal, print_estimate, print_problems
from writebench_dagster.suites.voice.tasks import MOST_WORDS
from writebench_dagster.text.wording import listed


class Also(StrEnum):
    html = "html"
    docx = "docx"


def write(
    brief: Annotated[
        str | None, typer.Argument(help="A file that says what to write, or the brief itself in quotes.")
    ] = None,
    research: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Facts to write from; may be repeated.")
    ] = None,
    words: Annotated[
        int | None, typer.Option(min=1, max=MOST_WORDS, help="The target length, in place of the brief's.")
    ] = None,
    drafter: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who drafts. Default: the board's best for the money.")
    ] = None,
    editor: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Who merges and rewrites. Default: the board's best model."),
    ] = None,
    judges: Annotated[
        list[str] | None,
        typer.Option("--judge", metavar="NAME", help="Who scores; may be repeated. Default: the panel."),
    ] = None,
    drafts: Annotated[int | None, typer.Option(min=1, max=30, help="How many drafts. Default: 10.")] = None,
    rounds: Annotated[
        int | None, typer.Option(min=0, max=3, help="Rounds of review and rewrite. Default: 1.")
    ] = None,
    take: Annotated[
        int, typer.Option(min=1, help="A new number pays for fresh drafts of the same brief.")
    ] = 1,
    revise: Annotated[
        Path | None, typer.Option(metavar="PIECE", help="Go on from your own edit of a piece, with --note.")
    ] = None,
    wish: Annotated[str | None, typer.Option("--note", help="With --revise: what to do to it.")] = None,
    also: Annotated[
        list[Also] | None, typer.Option(help="Save it as a web page or for Word too; may be repeated.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to put it. Default: pieces/<the brief's name>.")
    ] = None,
    dry_run: DryRunOption = False,
    budget: BudgetOption = None,
    retry_failed: RetryOption = False,
    yes: YesOption = False,
    form: FormatOption = Format.table,
) -> None:
    """Write a piece in your voice: many cheap drafts, scored, merged by a strong model and reviewed.

    The config's first recipe model, if it has one, gives the defaults.
    """
    workspace = Workspace(observer=Terminal(yes, announce=lambda plan, _: note(plan)))
    result = workspace.write(
        brief,
        research=research or (),
        words=words,
        drafter=drafter,
        editor=editor,
        judge=judges,
        drafts=drafts,
        rounds=rounds,
        take=take,
        revise=revise,
        note=wish,
        also=also,
        out=out,
        budget_usd=budget,
        retry_failed=retry_failed,
        dry_run=dry_run,
    )
    if dry_run:
        print_estimate(result, form is Format.json)
        return
    folder = result.folder
    if folder and folder.is_relative_to(workspace.path):
        folder = folder.relative_to(workspace.path)
    if form is Format.json:
        print_json((result if out else replace(result, folder=folder)).to_json())
    else:
        if result.piece is not None and folder:
            say(f"{result.piece}\n\n{describe(result)}\n")
            files = [folder / PIECE, *((folder / PIECE).with_suffix(f".{each}") for each in also or ())]
            saved = listed(map(str, dict.fromkeys(files)))
            say(f"The piece is in {saved}, and this review in {folder / HANDOVER}.")
        say(result.summary)
    print_problems(result, "write")
    if result.unfinished:
        so_far = f" The stages so far are in {folder}." if folder else ""
        note(f"There is no finished piece. {result.unfinished}{so_far}")
    if not result.complete:
        raise typer.Exit(INCOMPLETE)

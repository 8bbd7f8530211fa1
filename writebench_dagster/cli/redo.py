"""writebench redo"""

from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from writebench_dagster.api.records import Terms
from writebench_dagster.api.redo import Redo, mark, price_redo
from writebench_dagster.cli.output import Format, FormatOption, note, print_json, say
from writebench_dagster.cli.terminal import Terminal, agrees
from writebench_dagster.config.load import CONFIG_NAME, load_settings
from writebench_dagster.errors import Declined, InputError
from writebench_dagster.pipeline.redo import RowFilter
from writebench_dagster.text.wording import listed


class Stage(StrEnum):
    drafts = "drafts"
    judgments = "judgments"
    matchups = "matchups"


def redo(
    models: Annotated[
        list[str] | None, typer.Option("--model", help="A writer, or a judge; may be repeated.")
    ] = None,
    prompts: Annotated[
        list[str] | None, typer.Option("--prompt", metavar="ID", help="May be repeated.")
    ] = None,
    stage: Annotated[Stage, typer.Option("--stage", help="What to make again.")] = Stage.drafts,
    flags: Annotated[
        list[str] | None, typer.Option("--flag", help="A flag or a status, such as looping or cut_off.")
    ] = None,
    since: Annotated[
        str | None, typer.Option("--since", metavar="DATE", help="Replies from then on, in UTC.")
    ] = None,
    suite: Annotated[str | None, typer.Option("--suite", help="Default: every suite.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Price it, and mark nothing.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Mark them without asking.")] = False,
    form: FormatOption = Format.table,
) -> None:
    """Mark drafts or judgments to be made again by the next run. The old replies stay in the ledger."""
    if not (models or prompts or flags or since):
        raise InputError("Say what to redo, with --model, --prompt, --flag or --since.")
    wanted = RowFilter(stage.value, models or (), prompts or (), flags or (), _time(since) if since else None)
    settings, work = load_settings(Path(CONFIG_NAME)), Redo(suite, wanted)
    tell = note if form is Format.json else say
    price = price_redo(settings, work, Terms(Terminal(True, lambda plan, _: tell(plan) if plan else None)))
    if not (rows := sum(len(each.rows) for each in work.chosen.values())):
        tell(f"No {stage.value} that can be made again fit, or they are marked already.")
        if flags and (known := sorted({flag for each in work.chosen.values() for flag in each.flags})):
            tell(f"Their flags and statuses are {listed(known, 20)}.")
    else:
        tell(price.summary)
    if rows and not dry_run:
        if not agrees("Mark them?", yes):
            raise Declined("Nothing was marked.")
        mark(settings, work)
        tell("They are marked. `writebench run`, or the next nightly run, makes them again.")
    if form is Format.json:
        print_json({"rows": rows, "calls": price.calls, "cost_usd": price.cost_usd})


def _time(text: str) -> float:
    try:
        given = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(
            f"--since is {text!r}. Write a date as 2026-12-24, or as 2026-12-24T18:30."
        ) from None
    return given.replace(tzinfo=given.tzinfo or UTC).timestamp()

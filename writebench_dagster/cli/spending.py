"""What every command that pays for calls does: ask first, show progress, and account afterwards."""

import math
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer

from writebench_dagster.cli.output import note
from writebench_dagster.engine.caller import TRIES, Caller
from writebench_dagster.engine.outcomes import Tally
from writebench_dagster.engine.workspace import Workspace
from writebench_dagster.errors import InputError
from writebench_dagster.providers.prices import has_price
from writebench_dagster.text.display import dollars


def command_caller(
    workspace: Workspace, budget_usd: float | None = None, retry_failed: bool = False
) -> Caller:
    """A caller whose budget covers this one command."""
    if budget_usd is not None and not (math.isfinite(budget_usd) and budget_usd >= 0):
        raise InputError("--budget must be a number of dollars, zero or more.")
    caller = Caller(workspace, workspace.budget(f"command {uuid.uuid4().hex}", budget_usd), retry_failed)
    caller.on_interrupt = lambda in_flight: note(
        f"Stopping. Waiting for {in_flight} replies that are being paid for; Ctrl-C again abandons them."
    )
    return caller


def would_ask(yes: bool) -> bool:
    return not yes and sys.stdin.isatty() and sys.stderr.isatty()


def describe_estimate(rehearsed: Caller) -> str:
    total, budget = rehearsed.total, rehearsed.sender.budget.usd
    text = f"About {total.calls:,} calls, for about {dollars(total.known_usd)}."
    if total.unpriced:
        unknown = ", ".join(model.name for model in rehearsed.called.values() if not has_price(model))
        text = f"About {total.calls:,} calls. The cost is unknown, since there is no price for {unknown}."
    elif budget is not None and total.known_usd > budget:
        text += f" The budget of {dollars(budget)} will stop it sooner; a later run goes on from there."
    return text


def confirm(rehearsed: Caller) -> None:
    """Ask on the terminal, unless it is free."""
    if rehearsed.total.cost_usd != 0 and not typer.confirm(
        f"{describe_estimate(rehearsed)} Go on?", err=True
    ):
        note("Nothing was spent.")
        raise typer.Exit(0)


@contextmanager
def progress(caller: Caller) -> Iterator[None]:
    """Bars for each stage and the spend so far, on a terminal only."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table

    def render() -> Table:
        grid, total = Table.grid(padding=(0, 2)), caller.total
        for stage, begun in list(caller.begun.items()):
            ended = caller.ended[stage]
            grid.add_row(" ".join(stage), ProgressBar(begun, ended, width=30), f"{ended}/{begun}")
        grid.add_row("spent", dollars(total.cost_usd), f"{total.calls} calls, {total.failed} failed")
        return grid

    with Live(get_renderable=render, console=Console(stderr=True), transient=True, redirect_stdout=False):
        yield


def totals(tally: Tally) -> dict[str, Any]:
    return {
        "calls": tally.calls,
        "reused": tally.reused,
        "failed": tally.failed,
        "cost_usd": tally.cost_usd,
        "unconfirmed_usd": round(tally.unconfirmed_usd, 8),
    }


def describe_totals(tally: Tally) -> str:
    text = f"{tally.calls:,} calls, {tally.reused:,} reused, {tally.failed:,} failed."
    text += f" Cost: {dollars(tally.cost_usd)}."
    if tally.unconfirmed_usd:
        text += f" Replies that never came may add up to {dollars(tally.unconfirmed_usd)}."
    return text


def report_problems(caller: Caller, given_up_before: int = 0, command: str = "run") -> bool:
    """Name what went wrong, on standard error, and say whether anything did."""
    halts = [halt.message for halt in caller.sender.causes]
    errors = [each for each in caller.errors.most_common() if not any(each[0][1] in halt for halt in halts)]
    for message in halts:
        note(f"Stopped: {message}")
    for (name, error), count in errors[:8]:
        note(f"Missing: {count} of the calls to {name}: {error}.")
    if len(errors) > 8:
        note(f"Missing: {sum(count for _, count in errors[8:])} more calls; see the tables' error column.")
    if given_up_before:
        note(f"Missing: {given_up_before} calls that were given up in an earlier run.")
    if errors or given_up_before:
        note(
            f"Every run retries failures, but a call with {TRIES} unusable replies "
            f"waits for `{command} --retry-failed`."
        )
    return bool(halts or errors or given_up_before)

"""Paid work outside the tables: rehearse it, ask, and then do it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import typer

from writebench_dagster.cli import spending
from writebench_dagster.cli.output import print_json, say
from writebench_dagster.config.load import Settings
from writebench_dagster.engine.caller import Caller
from writebench_dagster.engine.estimate import check_callable
from writebench_dagster.engine.workspace import Workspace

T = TypeVar("T")


@dataclass(frozen=True)
class Terms:
    """The flags that govern spending."""

    budget: float | None
    dry_run: bool
    retry_failed: bool
    yes: bool
    as_json: bool


def pay_for(work: Callable[[Caller], T], settings: Settings, terms: Terms) -> tuple[T, Caller]:
    """A dry run prints its estimate and ends the command."""
    with Workspace(settings, rehearsal=True) as workspace:
        rehearsed = spending.command_caller(workspace, terms.budget, terms.retry_failed)
        work(rehearsed)
    check_callable(rehearsed, rehearsed.called.values(), needs_keys=not terms.dry_run)
    if terms.dry_run:
        if terms.as_json:
            print_json(spending.totals(rehearsed.total))
        else:
            say(spending.describe_estimate(rehearsed) if rehearsed.total.calls else "Nothing needs a call.")
        raise typer.Exit(0)
    if spending.would_ask(terms.yes):
        spending.confirm(rehearsed)
    with Workspace(settings) as workspace:
        caller = spending.command_caller(workspace, terms.budget, terms.retry_failed)
        with spending.progress(caller):
            return work(caller), caller

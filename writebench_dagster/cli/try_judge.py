"""writebench try-judge"""

from typing import Annotated, Any

import typer

from writebench_dagster.cli import spending
from writebench_dagster.cli.output import (
    INCOMPLETE,
    BudgetOption,
    DryRunOption,
    Format,
    FormatOption,
    SuiteOption,
    YesOption,
    figure,
    print_json,
    say,
)
from writebench_dagster.engine.estimate import check_callable, rehearse
from writebench_dagster.engine.outcomes import Tally
from writebench_dagster.engine.planner import plan
from writebench_dagster.engine.trial import draw_sample, run_trial, with_panel
from writebench_dagster.engine.workspace import Workspace
from writebench_dagster.text.display import dollars


def try_judge(
    judge: Annotated[str, typer.Argument(help="The name of a [[judges]] entry.")],
    suite: SuiteOption = None,
    sample: Annotated[int, typer.Option("--sample", min=1, help="How many drafts.")] = 30,
    dry_run: DryRunOption = False,
    budget: BudgetOption = None,
    yes: YesOption = False,
    form: FormatOption = Format.table,
) -> None:
    """Have a candidate judge score a sample: how well it agrees with the panel, and its full price."""
    with Workspace.at(rehearsal=True) as workspace:
        bench, caller = workspace.bench(suite), spending.command_caller(workspace, budget)
        trial = draw_sample(bench, judge, sample)
        run_trial(bench, trial, caller)
    check_callable(caller, caller.called.values(), needs_keys=not dry_run)
    found: dict[str, Any] = {}
    if not dry_run:
        if spending.would_ask(yes):
            spending.confirm(caller)
        with Workspace.at() as workspace:
            caller = spending.command_caller(workspace, budget)
            with spending.progress(caller):
                found = run_trial(workspace.bench(suite), trial, caller)
    panels = {"to_add": [*trial.present, trial.candidate.name], "to_replace": [trial.candidate.name]}
    prices = {way: _price(workspace, bench.name, judges) for way, judges in panels.items()}
    if form is Format.json:
        backfills = {way: {"calls": price.calls, "cost_usd": price.cost_usd} for way, price in prices.items()}
        print_json({**found, **spending.totals(caller.total), **backfills})
    else:
        say(
            f"The sample: {spending.describe_estimate(caller)}" if dry_run else _describe(found, caller.total)
        )
        for way, price in zip(("Adding it to", "Putting it in place of"), prices.values(), strict=True):
            say(f"{way} the panel: about {price.calls:,} more calls, {dollars(price.cost_usd)}.")
    if spending.report_problems(caller):
        raise typer.Exit(INCOMPLETE)


def _price(workspace: Workspace, suite: str, judges: list[str]) -> Tally:
    with Workspace(with_panel(workspace.settings, suite, judges), rehearsal=True) as rehearsal:
        caller = spending.command_caller(rehearsal)
        rehearse(plan(rehearsal.bench(suite)), caller)
    return caller.total


def _describe(found: dict[str, Any], spent: Tally) -> str:
    lines = [
        f"{found['judge']} scored {found['n']} of {found['sample']} drafts. {spending.describe_totals(spent)}"
    ]
    if found["spearman"] is None:
        lines.append("Its agreement with the panel cannot be measured: too few scores, or all the same.")
    else:
        interval = "" if found["low"] is None else f" (95%: {found['low']:.2f} to {found['high']:.2f})"
        lines.append(
            f"Agreement with {', '.join(found['panel'])}: Spearman {found['spearman']:.2f}{interval}."
        )
    if found["offset"] is not None:
        way = "above" if found["offset"] >= 0 else "below"
        lines.append(f"It scores {figure(abs(found['offset']))} points {way} the panel on average.")
    return "\n".join(lines)

"""writebench run"""

from collections.abc import Sequence
from typing import Annotated

import typer

from writebench_dagster.cli import spending
from writebench_dagster.cli.board_table import print_board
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
    print_table,
    say,
)
from writebench_dagster.engine.caller import Caller
from writebench_dagster.engine.estimate import check_callable, rehearse
from writebench_dagster.engine.job import Job
from writebench_dagster.engine.outcomes import Tally
from writebench_dagster.engine.planner import Plan, plan_suites
from writebench_dagster.engine.workspace import Workspace
from writebench_dagster.errors import InputError
from writebench_dagster.text.display import dollars


def run(
    suites: Annotated[
        list[str] | None, typer.Option("--suite", help="Only this suite; may be repeated.")
    ] = None,
    models: Annotated[
        list[str] | None, typer.Option("--model", help="Only this model; may be repeated.")
    ] = None,
    dry_run: DryRunOption = False,
    budget: BudgetOption = None,
    retry_failed: RetryOption = False,
    upgrade_data: Annotated[
        bool, typer.Option("--upgrade-data", help="Move to this version's prompts and rubrics. Priced first.")
    ] = False,
    yes: YesOption = False,
    form: FormatOption = Format.table,
) -> None:
    """Draft, judge and rate whatever is missing or stale. Nothing is paid for twice."""
    selection = (suites or [], models or [], retry_failed)

    def rehearsed(needs_keys: bool) -> tuple[Caller, list[Plan]]:
        with Workspace.at(rehearsal=True, upgrade_data=upgrade_data) as workspace:
            caller = spending.command_caller(workspace, budget, retry_failed)
            plans = plan_suites(workspace, *selection)
            for each in plans:
                rehearse(each, caller)
        check_callable(caller, caller.called.values(), needs_keys)
        return caller, plans

    if dry_run:
        _print_estimate(*rehearsed(needs_keys=False), form)
        return
    with Workspace.at(upgrade_data=upgrade_data) as workspace:
        caller = spending.command_caller(workspace, budget, retry_failed)
        plans = plan_suites(workspace, *selection)
        if any(each.needs for each in plans):
            if spending.would_ask(yes):
                spending.confirm(rehearsed(needs_keys=True)[0])
            elif upgrade_data:
                note(spending.describe_estimate(rehearsed(needs_keys=True)[0]))
            elif not _all_callable(caller, plans):
                # Raises, unless the ledger has all that those models would be asked.
                rehearsed(needs_keys=True)
        total, given_up_before = carry_out(plans, caller)
        if form is Format.json:
            print_json(spending.totals(total))
        else:
            for each in plans:
                if board := each.bench.boards.read():
                    print_board(board)
                    say()
            say(spending.describe_totals(total))
        if spending.report_problems(caller, given_up_before):
            raise typer.Exit(INCOMPLETE)


def carry_out(plans: Sequence[Plan], caller: Caller) -> tuple[Tally, int]:
    """The totals, and how many of their failures were given up in earlier runs."""
    workspace = caller.workspace
    for each in plans:
        workspace.keep_suite_data(each.bench.name)
    done: dict[str, list[Job]] = {}
    if due := [each for each in plans if each.needs or not each.is_published]:
        with spending.progress(caller):
            from writebench_dagster.automation.command import materialize
            from writebench_dagster.definitions import command_definitions

            done = materialize(command_definitions(caller), due, caller)
    untouched = Tally.of(each.left_alone(done.get(each.bench.name, [])) for each in plans)
    return Tally.of([caller.total, untouched]), untouched.failed


def _all_callable(caller: Caller, plans: Sequence[Plan]) -> bool:
    writers = [need.model for each in plans for need in each.needs if need.stage == "drafts"]
    try:
        check_callable(
            caller, [*writers, *(judge for each in plans if each.needs for judge in each.bench.panel)]
        )
    except InputError:
        return False
    return True


def _print_estimate(caller: Caller, plans: Sequence[Plan], form: Format) -> None:
    total = Tally.of([caller.total, *(each.left_alone([each.job()]) for each in plans)])
    parts: dict[tuple[str, str], list[Tally]] = {}
    for purpose, tally in caller.tallies.items():
        parts.setdefault((purpose.suite, purpose.stage), []).append(tally)
    stages = {stage: Tally.of(tallies) for stage, tallies in parts.items()}
    if form is Format.json:
        detail = [
            {"suite": suite, "stage": stage, **spending.totals(tally)}
            for (suite, stage), tally in stages.items()
        ]
        print_json({**spending.totals(total), "stages": detail})
        return
    if stages:
        rows = [[*stage, f"{t.calls:,}", f"{t.reused:,}", dollars(t.cost_usd)] for stage, t in stages.items()]
        print_table(["Suite", "Stage", "Calls", "Reused", "Cost"], rows, left=(0, 1))
    say(spending.describe_estimate(caller) if total.calls else "Nothing needs a call.")

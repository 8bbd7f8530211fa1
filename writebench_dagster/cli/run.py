"""writebench run"""

from typing import Annotated, Any

import typer

from writebench_dagster.api.boards import boards_of
from writebench_dagster.api.records import Estimate
from writebench_dagster.api.workspace import Workspace
from writebench_dagster.cli.board_table import print_board
from writebench_dagster.cli.output import (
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
from writebench_dagster.cli.terminal import Terminal, finish, print_estimate, print_warnings, would_ask
from writebench_dagster.config.load import CONFIG_NAME, load_settings
from writebench_dagster.text.wording import dollars


def run(
    suites: Annotated[
        list[str] | None, typer.Option("--suite", help="Only this suite; may be repeated.")
    ] = None,
    models: Annotated[
        list[str] | None, typer.Option("--model", help="Only this model; may be repeated.")
    ] = None,
    revision: Annotated[
        str | None, typer.Option("--revision", help="Add the checkpoint that --model is serving now.")
    ] = None,
    dry_run: DryRunOption = False,
    budget: BudgetOption = None,
    retry_failed: RetryOption = False,
    upgrade_data: Annotated[
        bool, typer.Option("--upgrade-data", help="Move to this version's prompts and rubrics. Priced first.")
    ] = False,
    tier: Annotated[
        str | None,
        typer.Option("--tier", metavar="TIER", help="standard, flex or batch, in place of the config's."),
    ] = None,
    no_wait: Annotated[
        bool, typer.Option("--no-wait", help="Return while batches are out. The next run collects them.")
    ] = False,
    abandon: Annotated[
        list[str] | None,
        typer.Option("--abandon", metavar="BATCH", help="Write off this batch, and buy its calls again."),
    ] = None,
    new_ledger: Annotated[
        bool, typer.Option("--new-ledger", help="Go on although the ledger has been lost.")
    ] = False,
    yes: YesOption = False,
    form: FormatOption = Format.table,
) -> None:
    """Draft, judge and rate whatever is missing or stale. Nothing is paid for twice."""
    # An upgrade is priced first, even when nobody is there to be asked.
    is_announced = upgrade_data and not (dry_run or would_ask(yes))
    announce = (lambda _, price: note(price.summary)) if is_announced else None
    workspace = Workspace(observer=Terminal(yes, announce))
    asked: dict[str, Any] = {"suite": suites or None, "model": models or None, "budget_usd": budget}
    asked |= {"retry_failed": retry_failed, "upgrade_data": upgrade_data, "tier": tier, "revision": revision}
    asked["new_ledger"] = new_ledger
    if dry_run:
        _print_stages(workspace.estimate(**asked), form)
        return
    settings = load_settings(workspace.path / CONFIG_NAME)
    result = workspace.run(**asked, wait=not no_wait, abandon=abandon or None)
    if form is Format.json:
        print_json(result.to_json())
    else:
        for board in filter(None, (boards_of(settings, suite).shown() for suite in result.suites)):
            print_board(board)
            say()
        say(result.summary)
    if result.waiting:
        note(f"Waiting: {result.waiting:,} calls are not back yet. The next `run` goes on from here.")
    finish(result, "run")


def _print_stages(estimate: Estimate, form: Format) -> None:
    if form is Format.json:
        print_warnings(estimate)
        print_json(estimate.to_json())
        return
    rows = [[s.suite, s.stage, f"{s.calls:,}", f"{s.reused:,}", dollars(s.cost_usd)] for s in estimate.stages]
    if rows:
        print_table(["Suite", "Stage", "Calls", "Reused", "Cost"], rows, left=(0, 1))
    print_estimate(estimate, as_json=False)
    if len(set(estimate.tiers.values())) > 1:
        costs = ", ".join(f"{tier} {dollars(usd)}" for tier, usd in estimate.tiers.items())
        say(f"By tier, where the providers have it: {costs}.")

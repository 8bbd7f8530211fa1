"""writebench pick"""

from typing import TYPE_CHECKING, Annotated

import typer

from writebench_dagster.api.workspace import Workspace
from writebench_dagster.cli.output import (
    BudgetOption,
    DryRunOption,
    Format,
    FormatOption,
    RetryOption,
    SuiteOption,
    YesOption,
    note,
    print_json,
    print_table,
    say,
)
from writebench_dagster.cli.terminal import Terminal, finish, print_estimate, print_warnings, would_ask
from writebench_dagster.text.wording import dollars, figure

if TYPE_CHECKING:
    from writebench_dagster.api.pick import Pick


def pick(
    suite: SuiteOption = None,
    models: Annotated[
        list[str] | None, typer.Option("--model", help="Race only the models named so; repeat it for each.")
    ] = None,
    within: Annotated[
        float, typer.Option(metavar="POINTS", help="How far below the best score the winner may be.")
    ] = 2,
    dry_run: DryRunOption = False,
    budget: BudgetOption = None,
    retry_failed: RetryOption = False,
    yes: YesOption = False,
    form: FormatOption = Format.table,
) -> None:
    """Race the models, and stop paying for each once it has lost. A later run reuses every call."""
    announce = (lambda plan, _: note(plan) if plan else None) if would_ask(yes) and not dry_run else None
    result = Workspace(observer=Terminal(yes, announce)).pick(
        suite=suite,
        model=models or None,
        within=within,
        budget_usd=budget,
        retry_failed=retry_failed,
        dry_run=dry_run,
    )
    if form is Format.json:
        print_json(result.to_json())
    if not dry_run:
        if form is Format.table:
            _print_result(result)
        finish(result, "pick")
    elif form is Format.table:
        print_estimate(result, as_json=False)
    else:
        print_warnings(result)


def _print_result(result: "Pick") -> None:
    rows = [
        [
            row.model,
            "leads" if row.status == "winner" and not result.settled else row.status,
            figure(row.score),
            figure(row.behind),
            "" if row.behind_low is None else f"{row.behind_low:.1f} to {row.behind_high:.1f}",
            str(row.prompts),
            "-" if row.cost_per_draft_usd is None else dollars(row.cost_per_draft_usd),
        ]
        for row in result.models
    ]
    if result.winner and rows:
        print_table(["Model", "Status", "Score", "Behind", "95%", "Prompts", "$/draft"], rows, left=(0, 1))
        say()
    for sentence in (result.verdict, *result.notes, result.summary):
        say(sentence)

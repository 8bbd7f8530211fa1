"""writebench try-judge"""

from typing import Annotated

import typer

from writebench_dagster.api.try_judge import JudgeTrial
from writebench_dagster.api.workspace import Workspace
from writebench_dagster.cli.output import (
    BudgetOption,
    DryRunOption,
    Format,
    FormatOption,
    RetryOption,
    SuiteOption,
    YesOption,
    print_json,
    say,
)
from writebench_dagster.cli.terminal import Terminal, finish
from writebench_dagster.text.wording import dollars, figure


def try_judge(
    judge: Annotated[str, typer.Argument(help="The name of a [[judges]] entry.")],
    suite: SuiteOption = None,
    sample: Annotated[int, typer.Option("--sample", min=1, help="How many drafts.")] = 30,
    dry_run: DryRunOption = False,
    budget: BudgetOption = None,
    retry_failed: RetryOption = False,
    yes: YesOption = False,
    form: FormatOption = Format.table,
) -> None:
    """Have a candidate judge score a sample: how well it agrees with the panel, and its full price."""
    trial = Workspace(observer=Terminal(yes)).try_judge(
        judge, suite=suite, sample=sample, budget_usd=budget, retry_failed=retry_failed, dry_run=dry_run
    )
    if form is Format.json:
        print_json(trial.to_json())
    else:
        say(f"The sample: {trial.summary}" if dry_run else _describe(trial))
        for way, price in (("Adding it to", trial.to_add), ("Putting it in place of", trial.to_replace)):
            say(f"{way} the panel: about {price.calls:,} more calls, {dollars(price.cost_usd)}.")
    finish(trial, "try-judge")


def _describe(trial: JudgeTrial) -> str:
    lines = [f"{trial.judge} scored {trial.n} of {trial.sample} drafts. {trial.summary}"]
    if trial.spearman is None:
        lines.append("Its agreement with the panel cannot be measured: too few scores, or all the same.")
    else:
        interval = "" if trial.low is None else f" (95%: {trial.low:.2f} to {trial.high:.2f})"
        lines.append(f"Agreement with {', '.join(trial.panel)}: Spearman {trial.spearman:.2f}{interval}.")
    if trial.offset is not None:
        way = "above" if trial.offset >= 0 else "below"
        lines.append(f"It scores {figure(abs(trial.offset))} points {way} the panel on average.")
    return "\n".join(lines)

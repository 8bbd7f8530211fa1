"""writebench compare"""

from enum import StrEnum
from typing import Annotated

import typer

from writebench_dagster.api.workspace import Workspace
from writebench_dagster.cli.compare_markdown import comparison_markdown
from writebench_dagster.cli.compare_text import print_comparison
from writebench_dagster.cli.output import SuiteOption, YesOption, print_json, say
from writebench_dagster.cli.terminal import Terminal, finish, print_problems

WORSE = 1  # the exit status of a gate that fails


class CompareFormat(StrEnum):
    table = "table"
    json = "json"
    md = "md"


def compare(
    a: Annotated[str, typer.Argument(help="A model's name.")],
    b: Annotated[str, typer.Argument(help="Another's.")],
    suite: SuiteOption = None,
    budget: Annotated[
        float | None,
        typer.Option(
            "--budget", metavar="USD", help="If it is open, spend up to this on matchups between them."
        ),
    ] = None,
    fail_if_worse: Annotated[
        bool,
        typer.Option(
            "--fail-if-worse",
            help="Exit with 1 if A is surely worse or fails more often, and 3 if too much is missing.",
        ),
    ] = False,
    by: Annotated[
        float | None,
        typer.Option("--by", metavar="POINTS", help="The loss of score to allow. Each point allows 20 Elo."),
    ] = None,
    yes: YesOption = False,
    form: Annotated[
        CompareFormat, typer.Option("--format", help="md is a summary for a pull request.")
    ] = CompareFormat.table,
) -> None:
    """Is A better than B? It makes no call without --budget."""
    workspace = Workspace(observer=Terminal(yes))
    result = workspace.compare(a, b, suite=suite, budget_usd=budget, fail_if_worse=fail_if_worse, by=by)
    if form is CompareFormat.json:
        print_json(result.to_json())
    elif form is CompareFormat.md:
        say(comparison_markdown(result))
    else:
        print_comparison(result)
        if result.calls or result.failed:
            say(result.summary)
    if result.gate and result.gate.result == "failed":
        print_problems(result, "run")
        raise typer.Exit(WORSE)
    finish(result, "run")  # its pairs are recorded, so a run goes on with them

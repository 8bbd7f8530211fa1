"""writebench compare"""

from typing import Annotated

import typer

from writebench_dagster.api.workspace import Workspace
from writebench_dagster.cli.compare_text import print_comparison
from writebench_dagster.cli.output import (
    Format,
    FormatOption,
    SuiteOption,
    YesOption,
    print_json,
    say,
)
from writebench_dagster.cli.terminal import Terminal, finish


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
    yes: YesOption = False,
    form: FormatOption = Format.table,
) -> None:
    """Is A better than B? It makes no call without --budget."""
    result = Workspace(observer=Terminal(yes)).compare(a, b, suite=suite, budget_usd=budget)
    if form is Format.json:
        print_json(result.to_json())
    else:
        print_comparison(result)
        if result.calls or result.failed:
            say(result.summary)
    finish(result, "run")  # its pairs are recorded, so a run goes on with them

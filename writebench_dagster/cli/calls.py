"""writebench calls"""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from writebench_dagster.api.calls import grouped, list_calls, totals, where_it_went
from writebench_dagster.cli.output import note, print_json, print_table, say
from writebench_dagster.config.load import CONFIG_NAME, load_settings
from writebench_dagster.store.call_list import FAILED, CallRow
from writebench_dagster.text.display import as_csv
from writebench_dagster.text.wording import counted, dollars, moment


class CallsFormat(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


class Grouping(StrEnum):
    model = "model"
    stage = "stage"
    day = "day"


def calls(
    failed: Annotated[
        bool, typer.Option("--failed", help="Only the calls that gave nothing usable.")
    ] = False,
    by: Annotated[Grouping | None, typer.Option("--by", help="A row of totals for each.")] = None,
    suite: Annotated[str | None, typer.Option("--suite", help="Default: every suite.")] = None,
    form: Annotated[CallsFormat, typer.Option("--format")] = CallsFormat.table,
) -> None:
    """List the ledger: what failed and why, and where the money went. It makes no call."""
    settings = load_settings(Path(CONFIG_NAME))
    every = list_calls(settings, suite)
    chosen = [call for call in every if call.outcome in FAILED or not failed]
    if form is CallsFormat.table:
        _print_groups(chosen, by) if by else _print_calls(chosen)
    else:
        rows = (
            [{by.value: name, **vars(total)} for name, total in grouped(chosen, by).items()]
            if by
            else [vars(call) | {"at": moment(call.at), "model": call.name} for call in chosen]
        )
        print_json(rows) if form is CallsFormat.json else print(as_csv(rows), end="")
    tell, total = say if form is CallsFormat.table else note, totals(chosen)
    if failed:
        tell(f"{counted(total.failed, 'call')} with nothing usable, charged at {dollars(total.charged_usd)}.")
        return
    tell(
        f"{counted(total.calls, 'call')} paid for, and {total.failed:,} with nothing usable. "
        f"Charged to the budgets: {dollars(total.charged_usd)}."
    )
    if total.charged_usd:
        for reason, usd in where_it_went(settings, every, suite).items():
            tell(f"  {dollars(usd)} {reason}")


def _print_calls(calls: Sequence[CallRow]) -> None:
    rows = []
    for call in calls:
        cost = f"up to {dollars(call.charged_usd)}" if call.state == "lost" else dollars(call.cost_usd)
        outcome = f"{call.outcome}: {call.error}" if call.error else call.outcome
        rows.append([moment(call.at), call.suite, call.stage, call.name, cost, outcome])
    if rows:
        print_table(["Time", "Suite", "Stage", "Model", "Cost", "Outcome"], rows, left=(0, 1, 2, 3, 5))


def _print_groups(calls: Sequence[CallRow], by: Grouping) -> None:
    rows = []
    for name, total in grouped(calls, by).items():
        counts = (f"{n:,}" for n in (total.calls, total.failed, total.input_tokens, total.output_tokens))
        rows.append([name, *counts, dollars(total.cost_usd), dollars(total.charged_usd)])
    if rows:
        print_table([by.title(), "Calls", "Failed", "Tokens in", "Tokens out", "Cost", "Charged"], rows)

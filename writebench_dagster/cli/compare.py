"""writebench compare"""

from typing import Annotated, Any

import typer

from writebench_dagster.cli import spending
from writebench_dagster.cli.compare_text import advice, print_comparison, verdict
from writebench_dagster.cli.output import (
    INCOMPLETE,
    Format,
    FormatOption,
    SuiteOption,
    YesOption,
    note,
    print_json,
    say,
)
from writebench_dagster.engine import compare as engine
from writebench_dagster.engine.board import plain
from writebench_dagster.engine.caller import Caller
from writebench_dagster.engine.compare_details import details
from writebench_dagster.engine.estimate import check_callable
from writebench_dagster.engine.extra_pairs import Offer, buy
from writebench_dagster.engine.publish import publish
from writebench_dagster.engine.workspace import Workspace
from writebench_dagster.text.display import dollars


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
    with Workspace.at() as workspace:
        bench, caller = workspace.bench(suite), spending.command_caller(workspace, budget)
        comparison, is_short = engine.compare(bench, a, b), False
        if budget is not None and comparison.offer:
            is_short = not _spend(comparison, comparison.offer, caller, budget, yes)
            comparison = engine.compare(bench, a, b)
        elif budget is not None:
            note(f"Nothing was spent: {'it is settled' if comparison.winner else 'there is no call to buy'}.")
        result = plain(_summary(comparison) | details(comparison) | spending.totals(caller.total))
        if form is Format.json:
            print_json(result)
        else:
            print_comparison(result)
            if caller.total.calls or caller.total.failed:
                say(spending.describe_totals(caller.total))
        if spending.report_problems(caller) or is_short:
            raise typer.Exit(INCOMPLETE)


def _spend(comparison: engine.Comparison, offer: Offer, caller: Caller, budget: float, yes: bool) -> bool:
    """Says whether the budget allowed any call."""
    bench = comparison.evidence.bench
    check_callable(caller, bench.pair_judges)
    if offer.cost_usd and spending.would_ask(yes):
        question = (
            f"Up to {len(offer.pairs):,} calls, for about {dollars(min(offer.cost_usd, budget))}. Go on?"
        )
        if not typer.confirm(question, err=True):
            note("Nothing was spent.")
            return True
    with spending.progress(caller):
        bought = buy(comparison.evidence, offer, caller)
    if bought:
        publish(bench)
    else:
        note(
            f"Stopped: one call could cost {dollars(offer.worst_call_usd)}, and the budget leaves no room. "
            "Raise --budget or total_budget_usd, or lower the judge's max_tokens."
        )
    return bought > 0


def _summary(comparison: engine.Comparison) -> dict[str, Any]:
    found, offer, winner = comparison.duel, comparison.offer, comparison.winner
    settle = {
        "calls": len(offer.pairs) if offer else None,
        "cost_usd": offer.cost_usd if offer else None,
        "calls_suffice": comparison.calls_suffice,
        "prompts": comparison.remedy.prompts if comparison.remedy else None,
        "advice": advice(comparison),
    }
    return {
        "a": comparison.a.name,
        "b": comparison.b.name,
        "suite": comparison.evidence.bench.name,
        "difference": found.difference,
        "low": found.low,
        "high": found.high,
        "level": found.level,
        "winner": winner.name if winner else None,
        "verdict": verdict(comparison),
        "to_settle": None if winner else settle,
        "notes": comparison.notes,
    }

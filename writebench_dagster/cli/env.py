"""writebench env"""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from writebench_dagster.cli import spending
from writebench_dagster.cli.env_settings import Flags, env_settings
from writebench_dagster.cli.one_off import Terms, pay_for
from writebench_dagster.cli.output import (
    INCOMPLETE,
    BudgetOption,
    DryRunOption,
    Format,
    FormatOption,
    YesOption,
    figure,
    print_json,
    print_table,
    say,
)
from writebench_dagster.engine.rollouts import Row, roll_out, summarize


def env(
    environment: Annotated[str, typer.Argument(help="creative-writing or check-creativity.")],
    model: Annotated[str, typer.Option("--model", "-m", help="The writer's id.")] = "gpt-4.1-mini",
    examples: Annotated[int, typer.Option("--num-examples", "-n", help="Prompts; -1 is all.")] = 5,
    rollouts: Annotated[
        int, typer.Option("--rollouts-per-example", "-r", min=1, max=100, help="Drafts for each prompt.")
    ] = 3,
    max_tokens: Annotated[int | None, typer.Option("--max-tokens", "-t", min=1)] = None,
    temperature: Annotated[float | None, typer.Option("--temperature", "-T", min=0, max=2)] = None,
    arguments: Annotated[
        str, typer.Option("--env-args", "-a", metavar="JSON", help="The environment's arguments.")
    ] = "{}",
    base_url: Annotated[
        str, typer.Option("--api-base-url", "-b", metavar="URL", help="The writer's endpoint.")
    ] = "https://api.openai.com/v1",
    key_variable: Annotated[
        str | None,
        typer.Option("--api-key-var", "-k", metavar="NAME", help="The variable that holds its key."),
    ] = None,
    concurrency: Annotated[
        int, typer.Option("--max-concurrent", "-c", min=1, max=5000, help="The writer's requests in flight.")
    ] = 32,
    revision: Annotated[
        str | None, typer.Option(help="Names a new checkpoint behind the same id, so that it drafts afresh.")
    ] = None,
    budget: BudgetOption = None,
    dry_run: DryRunOption = False,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Ask again what was given up.")
    ] = False,
    yes: YesOption = False,
    form: FormatOption = Format.table,
) -> None:
    """Evaluate one model with vf-eval's flags. It needs no writebench.toml and changes no board."""
    writer = {"id": model, "max_tokens": max_tokens, "temperature": temperature, "revision": revision}
    flags = Flags(environment, writer, examples, rollouts, arguments, base_url, key_variable, concurrency)
    terms = Terms(budget, dry_run, retry_failed, yes, form is Format.json)
    rows, caller = pay_for(roll_out, env_settings(flags, Path.cwd()), terms)
    summary, bench = summarize(rows), caller.workspace.bench()
    if form is Format.json:
        result = {"environment": environment, "model": model, "judges": [judge.name for judge in bench.panel]}
        flat = [{**{key: row[key] for key in row if key != "metrics"}, **row["metrics"]} for row in rows]
        print_json(result | {"metrics": summary, "rollouts": flat, **spending.totals(caller.total)})
    else:
        say(f"{environment}: {model}, {len(bench.prompts)} prompts × {rollouts}")
        _print_tables(rows, summary)
        for sentence in (*_remarks(rows), *bench.suite.notes, spending.describe_totals(caller.total)):
            say(sentence)
        if any(tally.reused for purpose, tally in caller.tallies.items() if purpose.stage == "drafts"):
            say("Reused drafts come from the ledger. If the model has changed since, set --revision.")
    if spending.report_problems(caller):
        raise typer.Exit(INCOMPLETE)


def _print_tables(rows: list[Row], summary: dict[str, Row]) -> None:
    names = list(rows[0]["metrics"])
    cells = [
        [row["prompt_id"], str(row["rollout"]), *(_cell(row["metrics"][n]) for n in names)] for row in rows
    ]
    print_table(["prompt", "rollout", *names], cells)
    say()
    cells = [[name, *(figure(value, 3) for value in figures.values())] for name, figures in summary.items()]
    print_table(["metric", "mean", "std", "n"], cells)
    say()


def _cell(value: Any) -> str:
    if not isinstance(value, list):
        return figure(value, 3)
    if any(isinstance(item, str) for item in value):
        return f"{sum(item is not None for item in value)} of {len(value)}"
    return " ".join(figure(item, 2) for item in value)


def _remarks(rows: list[Row]) -> list[str]:
    marks = Counter(mark for row in rows for mark in (row["status"], *row["flags"]) if mark != "ok")
    return [f"{count} of {len(rows)} drafts: {mark.replace('_', ' ')}." for mark, count in marks.items()]

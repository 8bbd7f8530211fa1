"""writebench env"""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from writebench_dagster.api.env import EnvResult, run_environment
from writebench_dagster.api.env_settings import Flags
from writebench_dagster.api.records import Terms
from writebench_dagster.cli.output import (
    BudgetOption,
    DryRunOption,
    Format,
    FormatOption,
    RetryOption,
    YesOption,
    print_json,
    print_table,
    say,
)
from writebench_dagster.cli.terminal import Terminal, finish, print_estimate
from writebench_dagster.config.known_models import known_models
from writebench_dagster.text.wording import figure


def env(
    environment: Annotated[str, typer.Argument(help="creative-writing or check-creativity.")],
    model: Annotated[str, typer.Option("--model", "-m", help="The writer's id.")] = known_models()["env"][
        "model"
    ],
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
    retry_failed: RetryOption = False,
    yes: YesOption = False,
    form: FormatOption = Format.table,
) -> None:
    """Evaluate one model with vf-eval's flags. It needs no writebench.toml and changes no board."""
    writer = {"id": model, "max_tokens": max_tokens, "temperature": temperature, "revision": revision}
    flags = Flags(environment, writer, examples, rollouts, arguments, base_url, key_variable, concurrency)
    result = run_environment(Path.cwd(), flags, Terms(Terminal(yes), budget, retry_failed, dry_run))
    if dry_run:
        print_estimate(result, form is Format.json)
        return
    if form is Format.json:
        print_json(result.to_json())
    else:
        say(f"{environment}: {model}, {len(result.rollouts) // rollouts} prompts × {rollouts}")
        _print_tables(result)
        for sentence in (*_remarks(result), *result.notes, result.summary):
            say(sentence)
        if result.has_reused_drafts:
            say("Reused drafts come from the ledger. If the model has changed since, set --revision.")
    finish(result, "env")


def _print_tables(result: EnvResult) -> None:
    rows, names = result.rollouts, list(result.rollouts[0].metrics)
    cells = [[row.prompt_id, str(row.rollout), *(_cell(row.metrics[n]) for n in names)] for row in rows]
    print_table(["prompt", "rollout", *names], cells)
    say()
    cells = [[name, figure(m.mean, 3), figure(m.std, 3), str(m.n)] for name, m in result.metrics.items()]
    print_table(["metric", "mean", "std", "n"], cells)
    say()


def _cell(value: Any) -> str:
    if not isinstance(value, list):
        return figure(value, 3)
    if any(isinstance(item, str) for item in value):
        return f"{sum(item is not None for item in value)} of {len(value)}"
    return " ".join(figure(item, 2) for item in value)


def _remarks(result: EnvResult) -> list[str]:
    rows = result.rollouts
    counts = Counter(flag for row in rows for flag in (row.status, *row.flags) if flag != "ok")
    return [f"{count} of {len(rows)} drafts: {flag.replace('_', ' ')}." for flag, count in counts.items()]

"""The flags and the report that `eqbench` and `eqbench-longform` share."""

from pathlib import Path
from typing import Annotated

import typer

from writebench_dagster.api.records import Spending
from writebench_dagster.api.spending import report
from writebench_dagster.cli.output import INCOMPLETE, note, say
from writebench_dagster.cli.terminal import Terminal
from writebench_dagster.config.load import variables_in
from writebench_dagster.eqbench.drop_in.benchmark import Result, run_benchmark
from writebench_dagster.eqbench.drop_in.invocation import Invocation, Listener
from writebench_dagster.errors import InputError

LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL")
TestModel = Annotated[str, typer.Option("--test-model", help="The writer's id, as TEST_API_URL knows it.")]
RunId = Annotated[str | None, typer.Option("--run-id", help="Names the run. A run with this id is resumed.")]
Threads = Annotated[int, typer.Option("--threads", min=1, max=5000, help="The most requests in flight.")]
Iterations = Annotated[int, typer.Option("--iterations", min=1, max=100, help="Stories for each prompt.")]
Verbosity = Annotated[
    str | None, typer.Option("--verbosity", help="Above INFO, progress is not shown. Default: LOG_VERBOSITY.")
]
RedoJudging = Annotated[bool, typer.Option("--redo-judging", help="Pay for the run's rubric scores again.")]
SaveInterval = Annotated[
    int, typer.Option("--save-interval", help="Has no effect: every reply is saved as it comes.")
]


def model_ids(flag: str, ids: list[str]) -> list[str]:
    if not (found := list(dict.fromkeys(filter(None, map(str.strip, ids))))):
        raise InputError(f"{flag} is empty. Give it a model's id.")
    return found


def listener_for(verbosity: str | None) -> Listener:
    level = (verbosity or variables_in(Path.cwd()).get("LOG_VERBOSITY") or "INFO").strip().upper()
    if level not in LEVELS:
        raise InputError(
            f"{'--verbosity' if verbosity else 'LOG_VERBOSITY'} must be one of {', '.join(LEVELS)}."
        )
    is_chatty = level in LEVELS[:2]
    return Listener(
        note if is_chatty else lambda _: None, note, Terminal(True, is_quiet=not is_chatty).watching
    )


def carry_out(asked: Invocation, listener: Listener) -> None:
    result = run_benchmark(asked, listener)
    if result.entry:
        _print_result(asked, result)
    spending = report(result.callers)
    say(spending.summary)
    if problems := _problems(asked, result, spending):
        for problem in problems:
            note(problem)
        kept = "" if result.entry else f"Nothing was added to {asked.runs_file}. "
        note(f"{kept}Paid replies are kept. To go on, run this again with --run-id {result.run_id}.")
        raise typer.Exit(INCOMPLETE)


def _print_result(asked: Invocation, result: Result) -> None:
    assert result.entry
    figures, runs_format = result.entry["results"]["benchmark_results"], asked.runs_format
    run, (low, high) = result.scored.run, runs_format.score_keys
    scored = sum(s.score is not None and runs_format.is_judged(s, run.judges) for s in run.stories)
    panel = ", ".join(run.judges)
    say(f"{asked.model}, judged by {panel}: {scored} of {result.scored.expected} stories scored")
    for key in (low, high):
        say(f"{key}: {'N/A' if figures[key] is None else figures[key]}")
    if result.rated:
        row = result.rated.row
        say(f"elo: {figures['elo_raw']}")
        why = " (it has met no other model)"
        if row:
            why = " (raw: no anchor model is rated)" if row.elo_norm is None else ""
        say(f"elo_norm: {figures['elo_normalized']}{why}")
    say(f"Saved as {result.key} in {asked.runs_file}.")


def _problems(asked: Invocation, result: Result, spending: Spending) -> list[str]:
    said = [f"Stopped: {_in_the_originals_terms(sentence)}" for sentence in spending.stopped]
    said += [f"Missing: {_in_the_originals_terms(sentence)}" for sentence in spending.missing]
    stories = result.scored.run.stories
    if refused := sum(story.error == "refused" for story in stories):
        said.append(f"Missing: {refused} stories that {asked.model} refused to write.")
    if unread := sum(not judgment.scores for story in stories for judgment in story.judgments.values()):
        said.append(
            f"Missing: {unread} judgments that cannot be read. --redo-judging asks for all of them again."
        )
    if not (said or result.entry):
        said.append("No story has a score.")
    return said


def _in_the_originals_terms(message: str) -> str:
    """Reword a message that names keys of writebench.toml, which these commands do not read."""
    role = message.partition(":")[0].upper()
    return message.replace("its api_key_env", f"{role}_API_KEY").replace(
        "the provider's timeout key", "REQUEST_TIMEOUT"
    )

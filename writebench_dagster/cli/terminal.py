"""What every command that pays does at the terminal: ask first, show progress, and account afterwards."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

import typer

from writebench_dagster.api.records import Estimate, Observer, Spending, spending_fields
from writebench_dagster.cli.output import INCOMPLETE, note, print_json, say
from writebench_dagster.errors import InputError
from writebench_dagster.text.wording import dollars

if TYPE_CHECKING:
    from writebench_dagster.calls.caller import Caller


def would_ask(yes: bool) -> bool:
    return not yes and sys.stdin.isatty() and sys.stderr.isatty()


def agrees(question: str, yes: bool) -> bool:
    """Ask before something that cannot be undone. With nobody to answer, it takes --yes."""
    if yes:
        return True
    print(f"{question} [y/N]: ", end="", file=sys.stderr, flush=True)
    if not (answer := sys.stdin.readline()):
        print(file=sys.stderr)
        raise InputError("Nobody is here to agree, so nothing was changed. Add --yes to go on.")
    return answer.strip().lower() in ("y", "yes")


class Terminal(Observer):
    def __init__(
        self, yes: bool, announce: Callable[[str, Estimate], None] | None = None, is_quiet: bool = False
    ) -> None:
        """`announce` is given the plan and its price even when nobody is asked. `is_quiet` hides progress."""
        self._asks = would_ask(yes)
        self._announce, self._is_quiet = announce, is_quiet
        self.wants_estimate = self._asks or announce is not None

    def note(self, sentence: str) -> None:
        note(sentence)

    def estimated(self, plan: str, estimate: Estimate) -> None:
        if self._announce:
            self._announce(plan, estimate)

    def approves(self, estimate: Estimate) -> bool:
        if not self._asks:
            return True
        print_warnings(estimate)
        return typer.confirm(f"{estimate.summary} Go on?", err=True)

    @contextmanager
    def watching(self, caller: "Caller") -> Iterator[None]:
        caller.stopping.tell = note
        with _progress(caller) if sys.stderr.isatty() and not self._is_quiet else nullcontext():
            yield


def print_estimate(estimate: Spending, as_json: bool) -> None:
    """Print a dry run's totals."""
    print_warnings(estimate)
    if as_json:
        print_json(Spending(**spending_fields(estimate)).to_json())
    else:
        say(estimate.summary if estimate.calls else "Nothing needs a call.")


def print_warnings(result: Spending) -> None:
    for sentence in result.warnings:
        note(f"Warning: {sentence}")


def print_problems(result: Spending, command: str) -> None:
    """Name what went wrong, on standard error. `command` is the one whose --retry-failed would help."""
    print_warnings(result)
    for sentence in result.stopped:
        note(f"Stopped: {sentence}")
    for sentence in result.missing:
        note(f"Missing: {sentence}")
    if result.missing:
        from writebench_dagster.calls.caller import TRIES

        note(
            f"Running it again retries failures, but a call with {TRIES} unusable or lost replies "
            f"waits for `{command} --retry-failed`."
        )


def finish(result: Spending, command: str) -> None:
    """Name what went wrong, and exit with the status that says so."""
    print_problems(result, command)
    if not result.complete:
        raise typer.Exit(INCOMPLETE)


@contextmanager
def _progress(caller: "Caller") -> Iterator[None]:
    """Show a bar for each stage, and the spend so far."""
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table

    def render() -> Table:
        grid, total = Table.grid(padding=(0, 2)), caller.total
        for stage, begun in list(caller.begun.items()):
            ended = caller.ended[stage]
            grid.add_row(" ".join(stage), ProgressBar(begun, ended, width=30), f"{ended}/{begun}")
        for name, (finished, size) in list(caller.collector.running.items()):
            grid.add_row(f"batch {name}", ProgressBar(size, finished, width=30), f"{finished}/{size}")
        grid.add_row("spent", dollars(total.cost_usd), f"{total.calls} calls, {total.failed} failed")
        return grid

    with Live(get_renderable=render, console=Console(stderr=True), transient=True, redirect_stdout=False):
        yield

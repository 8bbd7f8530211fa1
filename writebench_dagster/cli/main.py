"""The `writebench` command. Only the module of the command that is run gets imported."""

import atexit
import gc
import logging
import os
import signal
import stat
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from writebench_dagster.errors import Declined, HungUp, InputError
from writebench_dagster.text.display import printable
from writebench_dagster.version import VERSION

# Each command is the function of its name (or `command`) in cli/<name>.py, with "_" for "-".
GROUPS = {
    "Start": {
        "demo": "Do a whole run with no key, in a new workspace.",
        "init": "Write a writebench.toml to start from, or add your own task or voice.",
    },
    "Rank models": {
        "pick": "Find the best model, for a part of a run's cost.",
        "run": "Draft, judge and rate whatever is missing or stale.",
        "leaderboard": "Print the board.",
        "compare": "Say whether one model is better than another.",
        "report": "Write the boards, drafts and audit as a static site.",
    },
    "Track checkpoints": {
        "import": "Put generations, or EQ-Bench's files, on the board.",
        "export": "Write prompts, preferences or EQ-Bench's files.",
        "remove": "Take a checkpoint off the board.",
    },
    "Check the judges": {
        "audit": "Measure the judges' bias and agreement.",
        "try-judge": "Try a candidate on a sample, and price its backfill.",
        "rate": "Collect blind human ratings in a local page.",
        "calibrate": "Set the judges against people's ratings.",
    },
    "Your own writing": {
        "score": "Score your own texts.",
        "write": "Write a piece in your voice, from many drafts.",
    },
    "Operate": {
        "ui": "Start the Dagster UI and daemon.",
        "calls": "List the ledger: what failed, and where the money went.",
        "redo": "Mark drafts or judgments to be made again.",
        "forget": "Erase a model's name and texts for good.",
        "backup": "Write the workspace to one archive, without keys.",
        "worker": "Take runs from the cluster's queue.",
        "move": "Move a workspace to shared storage.",
    },
    "Come from other tools": {
        "eqbench": "Run EQ-Bench Creative Writing v3 with its own flags.",
        "eqbench-longform": "Run EQ-Bench Longform with its own flags.",
        "env": "Run an environment with vf-eval's flags.",
    },
}
COMMANDS = {name: summary for group in GROUPS.values() for name, summary in group.items()}


class GroupedCommands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, COMMANDS))
        for heading, commands in GROUPS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in commands.items()])


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"writebench {VERSION}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Which language model writes best for your task, how sure that is, and what it cost."""


def main() -> None:
    _prepare_process()
    app = typer.Typer(
        cls=GroupedCommands,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_options)
    for name in COMMANDS:
        if sys.argv[1:2] == [name]:
            module = import_module(f"writebench_dagster.cli.{name.replace('-', '_')}")
            app.command(name)(getattr(module, name.replace("-", "_"), None) or module.command)
        else:
            app.command(name)(lambda: None)
    try:
        app(prog_name="writebench")
    except Declined as declined:
        print(declined, file=sys.stderr)
    except InputError as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)


def _spare_imports_from_collection() -> None:
    """Keep the collector from scanning the half a million lasting objects that imports make."""
    modules = len(sys.modules)

    def freeze_after_imports(phase: str, _: object) -> None:
        nonlocal modules
        if phase == "start" and len(sys.modules) > modules + 100:
            modules = len(sys.modules)
            gc.freeze()

    gc.set_threshold(100_000, 20, 20)  # a higher one lets a long command's garbage pile up
    gc.callbacks.append(freeze_after_imports)
    atexit.register(gc.freeze)


def _hang_up(*_: object) -> None:
    """Stop as on Ctrl-C, with nothing more written to the terminal that has gone."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    for descriptor in (1, 2):
        if stat.S_ISCHR(os.fstat(descriptor).st_mode) and not os.isatty(descriptor):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    raise HungUp


def _prepare_process() -> None:
    # The matrices here are small, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _spare_imports_from_collection()
    # Either signal stops a command in good order, even one that a shell started with SIGINT ignored.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    if os.name == "posix" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as nohup leaves it
        signal.signal(signal.SIGHUP, _hang_up)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    logging.getLogger("writebench").addHandler(logging.StreamHandler())
    logging.getLogger("writebench").propagate = False

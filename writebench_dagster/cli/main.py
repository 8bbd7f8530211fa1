"""The `writebench` command. Only the module of the command that is run gets imported."""

import atexit
import gc
import logging
import os
import signal
import sys
from importlib import import_module

import typer

from writebench_dagster.errors import InputError
from writebench_dagster.text.display import printable

# Each is the function of its name (or `command`) in cli/<name>.py, with "_" for "-".
COMMANDS = {
    "demo": "A whole run with no key, in a new workspace.",
    "init": "Write a writebench.toml to start from.",
    "run": "Draft, judge and rate whatever is missing or stale.",
    "leaderboard": "Print the board.",
    "ui": "Start the Dagster UI and daemon.",
    "try-judge": "Try a candidate judge on a sample, and price its backfill.",
    "score": "Score your own texts.",
    "env": "Run creative-writing or check-creativity with vf-eval's flags.",
    "write": "Write a piece in your voice: many drafts, merged and reviewed.",
    "report": "Write the boards, the drafts and the audit as a static site.",
    "audit": "Measure the judges' bias and agreement.",
    "rate": "Collect blind human ratings in a local page.",
    "calibrate": "Set the judges against people's ratings.",
    "compare": "Is one model better than another?",
    "worker": "Take runs from the cluster's queue.",
    "move": "Move a workspace to shared storage.",
    "eqbench": "Run EQ-Bench Creative Writing v3 with its own flags and files.",
    "eqbench-longform": "Run EQ-Bench Longform with its own flags and files.",
    "import": "Put EQ-Bench's results files on the board.",
    "export": "Write the board's results as EQ-Bench's files.",
}


def main() -> None:
    # The matrices here are small, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make millions of lasting objects, which the collector would scan again and again, and at exit.
    gc.set_threshold(100_000, 20, 20)
    atexit.register(gc.freeze)
    # Either signal stops a command in good order, even one that a shell started with SIGINT ignored.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    logging.getLogger("writebench").addHandler(logging.StreamHandler())
    logging.getLogger("writebench").propagate = False
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback(help="Which language model writes best for your task, how sure that is, and what it cost.")(
        lambda: None
    )
    for name, summary in COMMANDS.items():
        if sys.argv[1:2] == [name]:
            module = import_module(f"writebench_dagster.cli.{name.replace('-', '_')}")
            app.command(name)(getattr(module, name.replace("-", "_"), None) or module.command)
        else:
            app.command(name, short_help=summary)(lambda: None)
    try:
        app(prog_name="writebench")
    except InputError as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)

"""writebench demo"""

import shutil
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from writebench_dagster.api.boards import published_board
from writebench_dagster.api.workspace import Workspace
from writebench_dagster.cli.board_table import print_board
from writebench_dagster.cli.output import note, say
from writebench_dagster.cli.terminal import Terminal, print_problems
from writebench_dagster.config.load import CONFIG_NAME, load_settings
from writebench_dagster.config.samples import SAMPLES, sample_writers
from writebench_dagster.errors import InputError
from writebench_dagster.providers.local import fetch_weights
from writebench_dagster.providers.types import Failure

WRITER = "HuggingFaceTB/SmolLM2-135M-Instruct"
_WRITER_ENTRY = f"""[[models]]
id = "{WRITER}"
provider = "local"
name = "SmolLM2-135M"
max_tokens = 240
"""
_SAMPLE_ENTRY = """[[models]]                     # model-written, and shipped with WriteBench
id = "drafts/{name}"
provider = "folder"
name = "{name}"
"""
_REST = """[[judges]]
id = "style"
provider = "builtin"

[suites.creative]
iterations = 1
prompts = "prompts.json"
"""


def demo(
    folder: Annotated[
        Path | None, typer.Option("--dir", help="A new or empty folder. Default: writebench-demo.")
    ] = None,
) -> None:
    """Have a tiny model write on the CPU, score it beside sample drafts, and print the board. No key."""
    root = _new_workspace(folder)
    note(f"Working in {root}. Fetching {WRITER} (270 MB, once).")
    entries = [_SAMPLE_ENTRY.format(name=name) for name in sample_writers()]
    try:
        fetch_weights(WRITER, root)
        entries.insert(0, _WRITER_ENTRY)
        note("It is writing a few short pieces on the CPU.")
    except Failure as failure:
        note(f"{WRITER} cannot write here: {failure}. Ranking the sample drafts alone.")
    (root / CONFIG_NAME).write_text("\n".join([*entries, _REST]), encoding="utf-8")
    workspace = Workspace(root, observer=Terminal(yes=True))
    print_problems(workspace.run(), "run")
    print_board(published_board(load_settings(root / CONFIG_NAME), None))
    say(
        "\nThese scores are real, and they show the pipeline at work: they cannot show who writes best. "
        "The sample-* drafts are model-written and ship with WriteBench."
        "\nFor real models and a real judge, in an empty folder: writebench init, then writebench run"
    )
    say(f"The report: {workspace.report()}")


def _new_workspace(folder: Path | None) -> Path:
    names = (Path("writebench-demo" if n == 1 else f"writebench-demo-{n}") for n in count(1))
    root = (folder or next(name for name in names if not name.exists())).resolve()
    try:
        if root.exists() and any(root.iterdir()):
            raise InputError(f"{root} is not empty. Give --dir a new folder.")
        shutil.copytree(SAMPLES, root, dirs_exist_ok=True, copy_function=shutil.copyfile)
    except OSError as error:
        raise InputError(f"{root} cannot be made: {error.strerror}. Give --dir another folder.") from None
    return root

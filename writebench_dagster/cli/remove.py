"""writebench remove"""

from pathlib import Path
from typing import Annotated

import typer

from writebench_dagster.api.revisions import remove_checkpoints
from writebench_dagster.cli.output import say
from writebench_dagster.config.load import CONFIG_NAME, load_settings


def remove(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="As the board shows them.")],
    suite: Annotated[str | None, typer.Option("--suite", help="Default: every suite.")] = None,
) -> None:
    """Take off the board a checkpoint that `import` or `run --revision` added. Its replies are kept."""
    for name, board in remove_checkpoints(load_settings(Path(CONFIG_NAME)), names, suite):
        say(f"Removed {name} from {board}.")
    say("Their replies are kept, and the same --revision would reuse them. Give new weights a new label.")

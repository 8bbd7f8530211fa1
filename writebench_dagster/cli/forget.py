"""writebench forget"""

from pathlib import Path
from typing import Annotated

import typer

from writebench_dagster.api.forget import forget as erase
from writebench_dagster.cli.output import say
from writebench_dagster.cli.terminal import agrees
from writebench_dagster.config.load import CONFIG_NAME, load_settings
from writebench_dagster.text.wording import listed


def forget(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="Its name on the board, or its id.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Erase it without asking.")] = False,
) -> None:
    """Erase a model's name and texts from the workspace, for good. What it cost still counts."""

    def asks(parts: list[str]) -> bool:
        say("This erases, for good:")
        for part in parts:
            say(f"  - {part}")
        return agrees(f"Forget {model}?", yes)

    unreached = erase(load_settings(Path(CONFIG_NAME)), model, asks)
    say(f"It is erased. This did not reach {listed(unreached)}.")

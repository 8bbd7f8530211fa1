"""writebench backup"""

from pathlib import Path
from typing import Annotated

import typer

from writebench_dagster.api.backup import back_up
from writebench_dagster.cli.output import note, say
from writebench_dagster.config.load import CONFIG_NAME, load_settings
from writebench_dagster.text.wording import listed


def backup(file: Annotated[Path, typer.Argument(metavar="FILE.zip", help="The archive to write.")]) -> None:
    """Write the workspace to one archive, without keys. A run may be going."""
    target = file.expanduser()
    made = back_up(load_settings(Path(CONFIG_NAME)), target)
    size = target.stat().st_size / 1e6
    say(f"Wrote {file}: {made.files:,} files, {size:,.1f} MB. To restore it, unpack it in an empty folder.")
    needs = f" Its config also needs {listed(made.variables, 20)}." if made.variables else ""
    say(f"It holds no keys and no .env, so set them again there.{needs}")
    for warning in made.warnings:
        note(f"Warning: {warning}")

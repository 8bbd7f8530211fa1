"""writebench move"""

from pathlib import Path

from writebench_dagster.cli.output import say
from writebench_dagster.config.load import CONFIG_NAME, load_settings
from writebench_dagster.store.moving import MOVED, move_to_storage


def move() -> None:
    """Copy this folder's ledger and tables to the config's [storage]. The originals are kept."""
    calls, files = move_to_storage(load_settings(Path(CONFIG_NAME)))
    say(f"Copied {calls:,} calls and {files:,} files. The originals are in .writebench/{MOVED}.")

"""The Dagster definitions of a workspace."""

import os
import re
from pathlib import Path

import dagster as dg

from writebench_dagster.automation.wiring import wire
from writebench_dagster.config.load import CONFIG_NAME
from writebench_dagster.errors import InputError
from writebench_dagster.resources.store import StoreResource


def build_definitions(config_path: str | Path, prefix: str | None = None) -> dg.Definitions:
    """Build the assets, jobs, sensors and schedules of the workspace that holds `config_path`.

    `prefix` leads every asset key and every other name, so that they can be merged into another
    deployment. Loading needs no API key and makes no call.
    """
    if prefix and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", prefix):
        raise InputError(
            f"The prefix {prefix!r} must be letters, digits and underscores, as Dagster's names are."
        )
    path = Path(config_path).resolve()
    store = StoreResource(config_path=str(path / CONFIG_NAME if path.is_dir() else path))
    return wire(store, prefix)


@dg.definitions
def defs() -> dg.Definitions:
    """Load the workspace in the current folder, or at $WRITEBENCH_CONFIG. Without one, the sample drafts."""
    named = os.environ.get("WRITEBENCH_CONFIG")
    store = StoreResource(
        config_path=str(Path(named or CONFIG_NAME).resolve()), samples_without_config=not named
    )
    return dg.Definitions.merge(wire(store), dg.Definitions(executor=dg.in_process_executor))

"""writebench worker"""

from typing import Annotated

import typer

from writebench_dagster.errors import InputError
from writebench_dagster.workspace.opened import OpenWorkspace


def worker(
    runs: Annotated[int, typer.Option("--runs", min=1, help="How many runs to take at once.")] = 2,
) -> None:
    """Carry out the runs that the UI, the sensors and the schedule send to the cluster."""
    workspace = OpenWorkspace.at()
    if workspace.config.cluster is None:
        raise InputError("This workspace has no cluster. Add [storage] and [cluster] to writebench.toml.")
    _ = workspace.store.database  # names the cluster extra if it is missing
    from writebench_dagster.automation.cluster import serve_worker

    serve_worker(workspace, runs)

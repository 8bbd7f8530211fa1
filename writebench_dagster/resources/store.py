"""The workspace's config and stores, as a resource."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import dagster as dg

from writebench_dagster.config.load import settings_from
from writebench_dagster.config.samples import sample_config
from writebench_dagster.resources.command import current_command
from writebench_dagster.workspace.opened import OpenWorkspace


class StoreResource(dg.ConfigurableResource):
    """The ledger and the tables of the workspace that holds `config_path`."""

    config_path: str
    samples_without_config: bool = False

    def open(self) -> AbstractContextManager[OpenWorkspace]:
        """Open the workspace. The config is read again, so that a run or a tick sees the latest edit."""
        path = Path(self.config_path)
        if command := current_command.get():
            return nullcontext(command.workspace)
        if self.samples_without_config and not path.exists():
            return OpenWorkspace(settings_from(sample_config(), path.parent))
        return OpenWorkspace.at(path)

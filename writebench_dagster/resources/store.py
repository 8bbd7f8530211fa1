"""The workspace, as a resource."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import dagster as dg

from writebench_dagster.config.load import settings_from
from writebench_dagster.config.samples import sample_config
from writebench_dagster.engine.workspace import Workspace


class StoreResource(dg.ConfigurableResource):
    """The ledger and the tables of the workspace that holds `config_path`."""

    config_path: str
    samples_without_config: bool = False

    def open(self) -> Workspace:
        """The config is read again each time, so that a run or a tick sees the latest edit."""
        path = Path(self.config_path)
        if self.samples_without_config and not path.exists():
            return Workspace(settings_from(sample_config(), path.parent))
        return Workspace.at(path)


class CommandStore:
    """Stands in for the resource under `writebench run`, whose steps share what it has read already."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def open(self) -> AbstractContextManager[Workspace]:
        return nullcontext(self._workspace)

"""Writers and judges, as a resource."""

from collections.abc import Mapping

import dagster as dg

from writebench_dagster.engine.caller import Caller
from writebench_dagster.engine.workspace import Workspace

BUDGET_TAG = "writebench/budget"  # runs that have the same value share one budget
RETRY_TAG = "writebench/retry_failed"


class ModelsResource(dg.ConfigurableResource):
    """Calls the config's models through the ledger, inside the run's budget. Keys are read at each call."""

    def caller(self, workspace: Workspace, run: dg.DagsterRun) -> Caller:
        return Caller(workspace, workspace.budget(_budget_scope(run)), run.tags.get(RETRY_TAG) == "true")


def _budget_scope(run: dg.DagsterRun) -> str:
    tags: Mapping[str, str] = run.tags
    is_automatic_retry = "dagster/retry_number" in tags
    # Re-executing by hand copies the tags, and is a new launch all the same.
    if run.parent_run_id and not is_automatic_retry and "dagster/parent_backfill" not in tags:
        return f"launch {run.run_id}"
    return tags.get(BUDGET_TAG) or f"launch {tags.get('dagster/backfill') or run.root_run_id or run.run_id}"


class CommandModels:
    """Stands in for the resource under `writebench run`, whose runs share one caller and its progress."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    def caller(self, workspace: Workspace, run: dg.DagsterRun) -> Caller:
        return self._caller

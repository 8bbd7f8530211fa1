"""Writers and judges, as a resource."""

from collections.abc import Mapping

import dagster as dg

from writebench_dagster.calls.caller import Caller
from writebench_dagster.providers.tiers import Tiering, tier_named
from writebench_dagster.resources.command import current_command
from writebench_dagster.workspace.opened import OpenWorkspace

BUDGET_TAG = "writebench/budget"  # runs that have the same value share one budget
RETRY_TAG = "writebench/retry_failed"
LIMIT_TAG = "writebench/budget_usd"  # in place of the config's
TIER_TAG = "writebench/tier"


class ModelsResource(dg.ConfigurableResource):
    """Calls the config's models through the ledger, inside the run's budget. Keys are read at each call."""

    def caller(self, workspace: OpenWorkspace, run: dg.DagsterRun, can_wait: bool = False) -> Caller:
        """Give the run's caller. One that `can_wait` for batches needs a sensor to carry its work on."""
        if (command := current_command.get()) and command.caller:
            return command.caller
        tags = run.tags
        budget = workspace.budget(budget_scope(run), float(tags[LIMIT_TAG]) if LIMIT_TAG in tags else None)
        tiering = Tiering(tier_named(tags.get(TIER_TAG)), can_wait)
        return Caller(workspace.store, budget, tags.get(RETRY_TAG) == "true", tiering=tiering)


def budget_scope(run: dg.DagsterRun) -> str:
    tags: Mapping[str, str] = run.tags
    is_automatic_retry = "dagster/retry_number" in tags
    # Re-executing by hand copies the tags, and is a new launch all the same.
    if run.parent_run_id and not is_automatic_retry and "dagster/parent_backfill" not in tags:
        return f"launch {run.run_id}"
    return tags.get(BUDGET_TAG) or f"launch {tags.get('dagster/backfill') or run.root_run_id or run.run_id}"

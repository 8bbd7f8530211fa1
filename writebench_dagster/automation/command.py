"""Do a command's work as Dagster runs in this process, so that it shows in the UI."""

import logging
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import dagster as dg
import sqlalchemy as sa

from writebench_dagster.assets.graph import BOARD_STAGES
from writebench_dagster.assets.liveness import fail_lost_runs
from writebench_dagster.assets.materializations import materialization
from writebench_dagster.assets.metadata import partition_metadata
from writebench_dagster.assets.names import Names, partition_key
from writebench_dagster.assets.prompts import read_or_refresh_prompts
from writebench_dagster.automation.instance import dagster_home, open_instance
from writebench_dagster.automation.launches import ranges, sync_partitions
from writebench_dagster.automation.wiring import wire
from writebench_dagster.calls.caller import Caller
from writebench_dagster.config.load import CONFIG_NAME
from writebench_dagster.errors import StorageError
from writebench_dagster.pipeline.job import Job
from writebench_dagster.pipeline.planner import Plan, unfinished_partitions
from writebench_dagster.pipeline.waiting import is_waiting
from writebench_dagster.resources.command import Command, lending
from writebench_dagster.resources.models import BUDGET_TAG
from writebench_dagster.resources.store import StoreResource
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.rows import STAGES
from writebench_dagster.store.suite_store import PartitionFile
from writebench_dagster.workspace.opened import OpenWorkspace
from writebench_dagster.workspace.setup import SuiteSetup

log = logging.getLogger("writebench")
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
PartitionEvent = dg.AssetMaterialization | dg.AssetObservation


@dataclass(frozen=True)
class Runner:
    definitions: dg.Definitions
    instance: dg.DagsterInstance

    def execute(self, names: Names, job: str, stages: Sequence[str], tags: dict[str, str]) -> bool:
        """Run a job on these assets, and say whether it published the board."""
        try:
            result = self.definitions.resolve_job_def(names.of(job)).execute_in_process(
                _QUIET,
                self.instance,
                asset_selection=[names.key(stage) for stage in stages],
                tags={**tags, "dagster/max_retries": "0"},
            )
        except dg.Failure:  # the caller knows the cause, and the run is tagged with it
            return False
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
        published = (event.asset_key for event in result.get_asset_materialization_events())
        return names.key("leaderboard") in published

    def publish(self, names: Names, setup: SuiteSetup, changes: Iterable[PartitionEvent] = ()) -> None:
        """Record the prompts if they have changed, then these changes, and publish the board."""
        if refreshed := read_or_refresh_prompts(names, setup):
            self.instance.report_runless_asset_event(refreshed)
        for event in changes:  # one at a time, since a large import makes thousands
            self.instance.report_runless_asset_event(event)
        if not self.execute(names, "publish", BOARD_STAGES, {}):
            log.warning("Another run is at work on %s. The board is published when it ends.", names.suite)


def carry_out(workspace: OpenWorkspace, plans: Sequence[Plan], caller: Caller) -> dict[str, list[Job]]:
    """Run each plan, and publish its board unless work waits. Returns the jobs that were run, by suite."""
    done: dict[str, list[Job]] = {}
    scope = {BUDGET_TAG: caller.budget.scope}  # the `run` of its rows and calls
    with _runner(workspace, [plan.setup.name for plan in plans], caller) as runner:
        for plan in plans:
            names, is_published = Names(plan.setup.name), False
            launches = ranges(plan, sync_partitions(runner.instance, names, plan.setup))
            done[names.suite] = [job for job, _ in launches]
            for job, tags in launches:
                # After the first time, the stages store the prompts again only if they have changed.
                is_first = runner.instance.get_latest_materialization_event(names.key("prompts")) is None
                before = ("prompts",) if is_first else ()
                after = BOARD_STAGES if job is launches[-1][0] else ()
                is_published = runner.execute(names, "refresh", (*before, *job.stages, *after), tags | scope)
            if not (is_published or is_waiting(caller, names.suite)):
                runner.publish(names, plan.setup)
    return done


def record_changes(workspace: OpenWorkspace, setup: SuiteSetup) -> None:
    """Tell Dagster of the partitions that were changed outside a run, and publish the board."""
    names = Names(setup.name)
    with _runner(workspace, [setup.name]) as runner:
        sync_partitions(runner.instance, names, setup)
        runner.publish(names, setup, _events(runner.instance, names, setup))


@contextmanager
def _runner(
    workspace: OpenWorkspace, suites: Sequence[str], caller: Caller | None = None
) -> Iterator[Runner]:
    # Inside a running event loop, Dagster skips the clean-up of a loop that it never used, and Python warns.
    warnings.filterwarnings("ignore", r"coroutine '.*\.shutdown_asyncgens'", RuntimeWarning, r"dagster\.")
    store = StoreResource(config_path=str(workspace.root / CONFIG_NAME))
    try:
        with open_instance(workspace) as instance, lending(Command(workspace, caller)):
            fail_lost_runs(instance, workspace)
            yield Runner(wire(store, suites=suites), instance)
    except sa.exc.DatabaseError as error:
        if workspace.config.storage.ledger_url:
            raise
        raise StorageError(
            f"Dagster's run history in {dagster_home(workspace)} cannot be used: {error.orig}. Free some "
            "space, or if it is damaged move that folder away: no result or reply is kept there."
        ) from None


def _events(instance: dg.DagsterInstance, names: Names, setup: SuiteSetup) -> Iterator[PartitionEvent]:
    """Make an event for each changed partition. One that is not complete is only observed."""
    snapshot, files = Snapshot(setup), setup.store.partition_files()
    for writer in setup.roster.writers:
        unfinished = unfinished_partitions(snapshot, writer)
        for iteration in setup.iterations:
            is_changed, is_complete = False, True
            for stage in STAGES:
                file = PartitionFile(stage, writer.key, iteration)
                # A stage that stores no rows for this partition follows the one before it.
                is_changed = file in setup.store.changed or (is_changed and file not in files)
                is_complete = iteration not in unfinished[stage] and (is_complete or file in files)
                if is_changed:
                    coverage = snapshot.coverage(writer, stage)[iteration]
                    metadata = partition_metadata(setup.store, stage, writer, iteration, coverage, None)
                    place = writer.name, iteration
                    yield (
                        materialization(instance, names, setup, stage, place, metadata)
                        if is_complete
                        else dg.AssetObservation(
                            names.key(stage), partition=partition_key(*place), metadata=metadata
                        )
                    )

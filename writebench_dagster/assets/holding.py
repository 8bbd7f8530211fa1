"""Hold a suite's board back while work on it is going, so that a launch publishes once."""

import time

import dagster as dg

from writebench_dagster.assets.liveness import CALLER_TAG, has_ended
from writebench_dagster.assets.names import Names
from writebench_dagster.resources.command import current_command
from writebench_dagster.resources.models import budget_scope
from writebench_dagster.store.rows import STAGES
from writebench_dagster.workspace.opened import OpenWorkspace

START_SECONDS = 900  # another launch's run that has not begun its calls by then is taken for dead
_STATUS = dg.DagsterRunStatus
_UNFINISHED = [_STATUS.NOT_STARTED, _STATUS.QUEUED, _STATUS.STARTING, _STATUS.STARTED]


def is_held(
    instance: dg.DagsterInstance, workspace: OpenWorkspace, names: Names, own: dg.DagsterRun | None = None
) -> bool:
    """Say whether another process is at work on the suite, or a run is about to be."""
    if workspace.store.is_worked_on(names.suite):
        return True
    if current_command.get():  # with no daemon, a queued run would hold a command's board for ever
        return False
    for record in instance.get_run_records(dg.RunsFilter(statuses=_UNFINISHED)):
        run = record.dagster_run
        if (own and run.run_id == own.run_id) or not _pays(run, names) or has_ended(run, CALLER_TAG):
            continue
        is_recent = time.time() - record.update_timestamp.timestamp() < START_SECONDS
        if is_recent or run.status is _STATUS.QUEUED or (own and budget_scope(run) == budget_scope(own)):
            return True
    return False


def _pays(run: dg.DagsterRun, names: Names) -> bool:
    if run.asset_selection is None:
        return run.job_name in (names.of("refresh"), names.of("panel_backfill"))
    return any(names.key(stage) in run.asset_selection for stage in STAGES)

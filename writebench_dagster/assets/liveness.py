"""Tie a run to its process, both ways: a dead process fails its run, and a cancelled run stops its calls."""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from writebench_dagster.assets.names import CAUSE_TAG
from writebench_dagster.workspace.opened import OpenWorkspace

CALLER_TAG, RUNNER_TAG = "writebench/caller", "writebench/runner"
_STATUS = dg.DagsterRunStatus


@contextmanager
def tagged_with_lease(
    instance: dg.DagsterInstance, run_id: str, workspace: OpenWorkspace, tag: str
) -> Iterator[None]:
    instance.add_run_tags(run_id, {tag: _owner(workspace, run_id) + workspace.store.lease.worker})
    try:
        yield
    finally:
        instance.add_run_tags(run_id, {tag: "ended"})


def raise_if_cancelled(instance: dg.DagsterInstance, run_id: str) -> None:
    """No signal reaches a run that is on another machine, or that `writebench run` started."""
    run = instance.get_run_by_id(run_id)
    if run and run.status in (_STATUS.CANCELING, _STATUS.CANCELED):
        raise dg.DagsterExecutionInterruptedError


def fail_lost_runs(instance: dg.DagsterInstance, workspace: OpenWorkspace) -> None:
    """A run whose process was killed would stay in progress for ever, and so would its partitions."""

    def holders() -> set[tuple[str, str]]:
        runs = instance.get_runs(
            dg.RunsFilter(statuses=[_STATUS.STARTING, _STATUS.STARTED, _STATUS.CANCELING])
        )
        tags = ((run.run_id, run.tags.get(tag, "")) for run in runs for tag in (CALLER_TAG, RUNNER_TAG))
        return {(id_, tag.rpartition(":")[2]) for id_, tag in tags if tag.startswith(_owner(workspace, id_))}

    if not (before := holders()):
        return
    living = workspace.store.lease.living()
    # Look twice, since a run may have ended its lease in good order since the first look.
    for run_id in {run_id for run_id, worker in before & holders() if worker not in living}:
        run = instance.get_run_by_id(run_id)
        if run and run.status is _STATUS.CANCELING:
            instance.report_run_canceled(run)
        elif run:
            instance.add_run_tags(run_id, {CAUSE_TAG: "lost_process"})
            instance.report_run_failed(run, "Its process is gone. What it paid for is in the ledger.")


def _owner(workspace: OpenWorkspace, run_id: str) -> str:
    # The run's id is there because a retry inherits its parent's tags.
    return f"{workspace.store.identity}:{run_id[:8]}:"

"""Tie a run to its process, both ways: a dead process fails its run, and a cancelled run stops its calls."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import dagster as dg

from writebench_dagster.assets.names import CAUSE_TAG
from writebench_dagster.calls.caller import Caller
from writebench_dagster.resources.command import current_command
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
        instance.add_run_tags(run_id, {tag: _ended(run_id)})


def worker_of(run: dg.DagsterRun, tag: str) -> str:
    return run.tags.get(tag, "").rpartition(":")[2]


def has_ended(run: dg.DagsterRun, tag: str) -> bool:
    return run.tags.get(tag) == _ended(run.run_id)


@contextmanager
def stoppable(context: dg.AssetExecutionContext | dg.OpExecutionContext, caller: Caller) -> Iterator[None]:
    """Let Terminate stop the run's calls, and say in the run's log what becomes of those in flight."""
    instance, run_id, own = context.instance, context.run.run_id, caller.stopping

    def status() -> dg.DagsterRunStatus | None:
        return run.status if (run := instance.get_run_by_id(run_id)) else None

    def watch() -> None:
        # No signal reaches a run that is on another machine, or that `writebench run` started.
        if status() in (_STATUS.CANCELING, _STATUS.CANCELED):
            raise dg.DagsterExecutionInterruptedError

    def tell(sentence: str) -> None:
        own.tell(sentence)
        context.log.warning(sentence)

    caller.watch, caller.stopping = (
        watch,
        replace(own, tell=tell, is_forced=lambda: status() is _STATUS.CANCELED),
    )
    if current_command.get() is None:
        caller.stopping = replace(
            caller.stopping, second_request="forcing the termination", heeds_signals=False
        )
    try:
        yield
    finally:
        caller.stopping = own


def fail_lost_runs(instance: dg.DagsterInstance, workspace: OpenWorkspace) -> None:
    """A run whose process was killed would stay in progress for ever, and so would its partitions."""

    def holders() -> set[tuple[str, str]]:
        runs = instance.get_runs(
            dg.RunsFilter(statuses=[_STATUS.STARTING, _STATUS.STARTED, _STATUS.CANCELING])
        )
        return {
            (run.run_id, worker_of(run, tag))
            for run in runs
            for tag in (CALLER_TAG, RUNNER_TAG)
            if run.tags.get(tag, "").startswith(_owner(workspace, run.run_id))
        }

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


def _ended(run_id: str) -> str:
    return f"ended {run_id[:8]}"


def _owner(workspace: OpenWorkspace, run_id: str) -> str:
    # The run's id is there because a retry inherits its parent's tags.
    return f"{workspace.store.identity}:{run_id[:8]}:"

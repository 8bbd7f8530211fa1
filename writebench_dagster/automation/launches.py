"""Turn a plan into runs."""

import json
from collections.abc import Sequence
from itertools import groupby

import dagster as dg

from writebench_dagster.assets.names import CAUSE_TAG, NAMED_TAG, WORKER_TAG, Names, partition_key
from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.job import Job
from writebench_dagster.engine.planner import Need, Plan
from writebench_dagster.engine.workspace import Workspace

RANGE_START, RANGE_END = "dagster/asset_partition_range_start", "dagster/asset_partition_range_end"


def sync_partitions(instance: dg.DagsterInstance, names: Names, bench: Bench) -> list[str]:
    """Make the partitions match the config's models, and return them in Dagster's order."""
    name, wanted = names.of("models"), [model.name for model in bench.models]
    known = instance.get_dynamic_partitions(name)
    for removed in set(known) - set(wanted):
        instance.delete_dynamic_partition(name, removed)  # its tables and its history stay
    if new := [model for model in wanted if model not in known]:
        instance.add_dynamic_partitions(name, new)
    return list(instance.get_dynamic_partitions(name))


def ranges(
    plan: Plan, order: Sequence[str], needs: Sequence[Need] | None = None
) -> list[tuple[Job, dict[str, str]]]:
    """A job, with its run's tags, for each unbroken stretch of partitions that needs work."""
    by_name = {need.model.name: need for need in (plan.needs if needs is None else needs)}
    launches = []
    for is_needed, stretch in groupby(order, by_name.__contains__):
        if is_needed:
            job = plan.job([by_name[name] for name in stretch])
            tags = {
                RANGE_START: str(partition_key(job.models[0].name, job.iterations[0])),
                RANGE_END: str(partition_key(job.models[-1].name, job.iterations[-1])),
                NAMED_TAG: json.dumps(sorted(plan.named)),
            }
            launches.append((job, tags))
    return launches


def fail_lost_runs(instance: dg.DagsterInstance, workspace: Workspace) -> None:
    """A run whose process was killed would stay in progress for ever, and so would its partitions."""

    def workers() -> dict[str, str]:
        runs = instance.get_runs(
            dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING])
        )
        own = f"{workspace.identity}:"
        return {
            run.run_id: tag.removeprefix(own)
            for run in runs
            if (tag := run.tags.get(WORKER_TAG, "")).startswith(own)
        }

    before = workers()
    living = workspace.lease.living() if before else set()
    # Read twice, since a run may finish its calls, and end its lease, between the two looks.
    for run_id, worker in workers().items() & before.items() if before else ():
        if worker not in living and (run := instance.get_run_by_id(run_id)):
            instance.add_run_tags(run_id, {CAUSE_TAG: "lost_process"})
            instance.report_run_failed(run, "Its process is gone. What it paid for is in the ledger.")

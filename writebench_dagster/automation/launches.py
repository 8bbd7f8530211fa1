"""Turn a plan into runs."""

import json
from collections.abc import Sequence
from itertools import groupby

import dagster as dg

from writebench_dagster.assets.names import NAMED_TAG, RANGE_END, RANGE_START, Names, partition_key
from writebench_dagster.pipeline.job import Job
from writebench_dagster.pipeline.planner import Need, Plan
from writebench_dagster.workspace.setup import SuiteSetup


def sync_partitions(instance: dg.DagsterInstance, names: Names, setup: SuiteSetup) -> list[str]:
    """Make the partitions match the config's models, and return them in Dagster's order."""
    name, wanted = names.of("models"), [model.name for model in setup.roster.writers]
    known = instance.get_dynamic_partitions(name)
    for removed in set(known) - set(wanted):
        instance.delete_dynamic_partition(name, removed)  # its tables and its history stay
    if new := [model for model in wanted if model not in known]:
        instance.add_dynamic_partitions(name, new)
    return list(instance.get_dynamic_partitions(name))


def ranges(
    plan: Plan, order: Sequence[str], needs: Sequence[Need] | None = None, one_model_each: bool = False
) -> list[tuple[Job, dict[str, str]]]:
    """A job, with its run's tags, for each unbroken stretch of partitions that needs work."""
    by_name = {need.writer.name: need for need in (plan.needs if needs is None else needs)}
    stretches = [list(names) for is_needed, names in groupby(order, by_name.__contains__) if is_needed]
    launches = []
    for stretch in [[name] for name in by_name] if one_model_each else stretches:
        job = plan.job([by_name[name] for name in stretch])
        tags = {
            RANGE_START: str(partition_key(job.writers[0].name, job.iterations[0])),
            RANGE_END: str(partition_key(job.writers[-1].name, job.iterations[-1])),
            NAMED_TAG: json.dumps(sorted(plan.named)),
        }
        launches.append((job, tags))
    return launches

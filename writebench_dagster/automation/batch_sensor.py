"""The sensor that collects batches, and carries on the launches that wait for them."""

import asyncio
import uuid
from collections import defaultdict
from typing import Any

import dagster as dg

from writebench_dagster.assets.graph import BOARD_STAGES, VIEW_STAGES
from writebench_dagster.assets.names import CARRIED_TAG, Names
from writebench_dagster.automation.launches import ranges, sync_partitions
from writebench_dagster.automation.unattended import TICK_SECONDS
from writebench_dagster.calls.collector import Collector
from writebench_dagster.pipeline.planner import Need, Plan
from writebench_dagster.pipeline.waiting import (
    Partitions,
    WaitingLaunch,
    asked_of,
    drop_launch,
    waiting_launches,
)
from writebench_dagster.providers.catalogue import Catalogues
from writebench_dagster.resources.models import BUDGET_TAG, LIMIT_TAG, TIER_TAG
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.rows import STAGES
from writebench_dagster.workspace.opened import OpenWorkspace
from writebench_dagster.workspace.setup import SuiteSetup

MOST_CRASHES = 3  # of the runs that carry a launch on from one point


def batch_sensor(names: Names, job: Any) -> dg.SensorDefinition:
    @dg.sensor(
        name=names.of("batches"),
        job=job,
        description="Collects batches, and carries on what was launched, within the budget of its launch.",
        minimum_interval_seconds=TICK_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
        required_resource_keys={names.store.key},
    )
    def batches(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        with names.store.of(context).open() as workspace:
            setup, store = workspace.setup(names.suite), workspace.store
            living = store.lease.living()
            if any(launch.worker in living for launch, _ in waiting_launches(setup)):
                return dg.SensorResult(skip_reason="A run or a command is seeing to the batches.")
            # The batches of a suite that has left the config were paid for all the same.
            others = workspace.config.suites.keys() - {names.suite}
            collector = Collector(store, Catalogues(workspace.settings))
            asyncio.run(collector.collect(each for each in store.batches.out() if each.suite not in others))
            out = {batch.id for batch in store.batches.out()}
            requests = [
                request
                for launch, partitions in waiting_launches(setup)
                if not (launch.batches and out.issuperset(launch.batches))
                for request in _carry_on(context, workspace, names, launch, partitions)
            ]
            sizes = [batch.size for batch in store.batches.out(names.suite)]
        for fault in collector.last_fault.values():
            context.log.warning(fault)
        state = f"{sum(sizes):,} calls are out in batches." if sizes else "No batch is out."
        skip = " ".join([state, *collector.last_fault.values()])
        return dg.SensorResult(requests, skip_reason=None if requests else skip)

    return batches


def _carry_on(
    context: dg.SensorEvaluationContext,
    workspace: OpenWorkspace,
    names: Names,
    launch: WaitingLaunch,
    partitions: Partitions,
) -> list[dg.RunRequest]:
    setup = workspace.setup(names.suite)
    earlier = context.instance.get_runs(dg.RunsFilter(tags={CARRIED_TAG: launch.id}))
    if not all(run.is_finished for run in earlier):
        return []
    statuses, needs = [run.status for run in earlier], _needs(setup, launch, partitions)
    is_over = (
        dg.DagsterRunStatus.CANCELED in statuses
        or statuses.count(dg.DagsterRunStatus.FAILURE) >= MOST_CRASHES
    )
    # New prompts, judges or pairs are work that nobody has launched.
    if is_over or not needs or launch.asked != asked_of(setup):
        context.log.warning(
            "A launch that waited is not carried on: it was stopped, or its config has changed."
        )
        drop_launch(setup, partitions)
        return []
    plan = Plan(setup, Snapshot(setup), needs, frozenset(launch.named))
    order = sync_partitions(context.instance, names, setup)
    own = {CARRIED_TAG: launch.id, BUDGET_TAG: launch.scope}
    own |= {} if launch.budget_usd is None else {LIMIT_TAG: repr(launch.budget_usd)}
    own |= {TIER_TAG: launch.tier} if launch.tier else {}
    free = (*BOARD_STAGES, *VIEW_STAGES) if STAGES[-1] in launch.stages else ()
    selection = [names.key(stage) for stage in (*launch.stages, *free)]
    return [
        dg.RunRequest(uuid.uuid4().hex, tags=tags | own, asset_selection=selection)
        for _, tags in ranges(plan, order, one_model_each=workspace.config.cluster is not None)
    ]


def _needs(setup: SuiteSetup, launch: WaitingLaunch, partitions: Partitions) -> list[Need]:
    iterations = defaultdict(set)
    for key, iteration in partitions:
        if iteration in setup.iterations:
            iterations[key].add(iteration)
    writers = (writer for writer in setup.roster.writers if writer.key in iterations)
    return [Need(writer, frozenset(iterations[writer.key]), launch.stages[0]) for writer in writers]

"""The three assets that call models: drafts, judgments and matchups.

They share one step. As three, a step that failed for one model would skip the later stages of all the rest.
"""

import json
from collections.abc import Iterator
from typing import Any

import dagster as dg

from writebench_dagster.assets.backfills import Place, report_to_backfill
from writebench_dagster.assets.history import drop_run_tags
from writebench_dagster.assets.liveness import CALLER_TAG, stoppable, tagged_with_lease
from writebench_dagster.assets.materializations import UPSTREAM, code_version, materialization
from writebench_dagster.assets.metadata import SCHEMA, partition_metadata, schema_of
from writebench_dagster.assets.names import (
    BACKFILL_TAG,
    CARRIED_TAG,
    CAUSE_TAG,
    NAMED_TAG,
    RANGE_START,
    WAITING_TAG,
    Names,
    partition_key,
)
from writebench_dagster.assets.prompts import read_or_refresh_prompts
from writebench_dagster.assets.waiting import carried_tally, launched, report_waiting
from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.outcomes import Purpose
from writebench_dagster.pipeline.job import Job, Reached
from writebench_dagster.pipeline.planner import unfinished_partitions
from writebench_dagster.pipeline.stages import run_stage
from writebench_dagster.pipeline.waiting import is_waiting, job_waits
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.rows import STAGE_ROWS, STAGES
from writebench_dagster.text.wording import listed
from writebench_dagster.workspace.setup import SuiteSetup


def calls_asset(names: Names, setup: SuiteSetup) -> dg.AssetsDefinition:
    descriptions = {
        "drafts": "One row is one model's draft for one prompt. Calls the writer.",
        "judgments": "One row is one judge's answer to one question about a draft. Calls the panel."
        if setup.roster.panel
        else "This suite has no judge: its drafts are scored in code. Free.",
        "matchups": "One row is a verdict on two drafts, kept with the later model's. Calls the panel."
        if setup.pairing
        else "Matchups here follow from the scores on each prompt, so no rows are stored. Free.",
    }
    specs = [
        dg.AssetSpec(
            names.key(stage),
            deps=[names.key(upstream)],
            description=descriptions[stage],
            group_name=names.group,
            code_version=code_version(setup, stage),
            partitions_def=names.partitions(setup.iterations),
            kinds={"parquet"},
            metadata={
                SCHEMA: schema_of(STAGE_ROWS[stage]),
                "dagster/uri": setup.store.where(STAGE_ROWS[stage]),
            },
            skippable=True,
        ).with_io_manager_key(names.tables.key)
        for stage, upstream in UPSTREAM.items()
    ]

    @dg.multi_asset(
        name=names.of("calls"),
        specs=specs,
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.single_run(),
        required_resource_keys={names.store.key, names.models.key},
    )
    def calls(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult]:
        _believe_the_range(context.run)
        drop_run_tags(context.instance, context.run, (CAUSE_TAG, WAITING_TAG))
        with names.store.of(context).open() as workspace:
            caller = names.models.of(context).caller(workspace, context.run, can_wait=True)
            job = _selected_job(context, names, workspace.setup(names.suite))
            if refreshed := read_or_refresh_prompts(names, job.setup):
                context.log_event(refreshed)
            with (
                tagged_with_lease(context.instance, context.run.run_id, workspace, CALLER_TAG),
                workspace.store.working_on(names.suite),
                stoppable(context, caller),
                launched(context, job, caller),
            ):
                yield from _materialize(context, names, job, caller)

    return calls


def _believe_the_range(run: dg.DagsterRun) -> None:
    """A job's backfill also tags each range with one partition's dimensions, which Dagster 1.13 prefers."""
    if RANGE_START in run.tags and isinstance(run.tags, dict):
        for dimension in ("model", "iteration"):
            run.tags.pop(f"dagster/partition/{dimension}", None)


def _selected_job(context: dg.AssetExecutionContext, names: Names, setup: SuiteSetup) -> Job:
    places = [key.partition("|") for key in context.partition_keys]  # dimensions are in alphabetical order
    chosen = {model for _, _, model in places}
    iterations = {int(iteration) for iteration, _, _ in places}
    tagged = context.run.tags.get(NAMED_TAG)
    # Picking one model in the UI is naming it, but a backfill may split a choice of all into single models.
    is_named = len(chosen) == 1 and BACKFILL_TAG not in context.run.tags
    return Job(
        setup,
        tuple(writer for writer in setup.roster.writers if writer.name in chosen),
        tuple(iteration for iteration in setup.iterations if iteration in iterations),
        tuple(stage for stage in STAGES if names.key(stage) in context.selected_asset_keys),
        frozenset(json.loads(tagged) if tagged else chosen if is_named else ()),
    )


def _materialize(
    context: dg.AssetExecutionContext, names: Names, job: Job, caller: Caller
) -> Iterator[dg.MaterializeResult]:
    unfinished = _unfinished_upstream(job)
    skipped = _without_drafts(context, job, unfinished)
    for stage in job.stages:
        try:
            reached = run_stage(job, stage, caller)
        except BaseException as error:
            _tag_cause(context, "error" if isinstance(error, Exception) else "cancelled")
            reached = _reached_in_store(job, stage)
            _log_each(context, names, job, stage, _good(context, job, stage, caller, reached, unfinished))
            raise
        unfinished |= {place for place, coverage in reached.items() if not coverage.is_settled}
        good = _good(context, job, stage, caller, reached, unfinished)
        # Without the last stage's result no board is published.
        holds_board = stage == STAGES[-1] and is_waiting(caller, job.setup.name)
        if len(good) == len(context.partition_keys) and not holds_board:
            for place, metadata in good.items():
                context.add_asset_metadata(metadata, names.key(stage), partition_key(*place))
            yield dg.MaterializeResult(asset_key=names.key(stage))
        else:
            # A result would stand for the whole range, so each good partition is logged by itself.
            _log_each(context, names, job, stage, good)
            if waiting := {(m.name, i) for m, i in job.partitions} - set(good) - unfinished:
                context.log.info(
                    f"The {stage} of {len(waiting)} partitions wait for scores or other iterations."
                )
    if job_waits(job, caller):
        # Dagster would mark the waiting partitions as failed too, so only the launch's last run fails.
        report_waiting(context, names, job, caller)
    elif failed := unfinished - skipped:
        cause, reason = _why(caller, failed)
        _tag_cause(context, cause)
        report_to_backfill(context, failed, cause, reason)
        partitions = sorted(f"{iteration}|{name}" for name, iteration in failed)
        raise dg.Failure(reason, {"unfinished partitions": partitions[:100]}, allow_retries=False)


def _why(caller: Caller, failed: set[Place]) -> tuple[str, str]:
    """Give the cause of a run's failure, and the sentences that explain it."""
    if halts := caller.halts.causes:
        return halts[0].cause, " ".join(halt.message for halt in halts)
    if errors := caller.errors.most_common(5):
        return "failed_calls", " ".join(f"{name}: {error} ({count} calls)" for (name, error), count in errors)
    return "upstream", f"The earlier stages of {_models(failed)} are not complete; materialize them first."


def _without_drafts(context: dg.AssetExecutionContext, job: Job, unfinished: set[Place]) -> set[Place]:
    """Find and name the partitions that have nothing to judge, unless that is all there are."""
    snapshot = Snapshot(job.setup) if unfinished and job.stages[0] == "judgments" else None
    drafted = {
        (w.name, d.iteration) for w in job.writers for d in (snapshot.drafts(w.key) if snapshot else ())
    }
    if skipped := unfinished - drafted if drafted else set():
        context.log.warning(f"Skipped for want of drafts: {_models(skipped)}. A refresh writes them.")
    return skipped


def _models(places: set[Place]) -> str:
    return listed(sorted({name for name, _ in places}), 20)


def _tag_cause(context: dg.AssetExecutionContext, cause: str) -> None:
    context.instance.add_run_tags(context.run.run_id, {CAUSE_TAG: cause})


def _unfinished_upstream(job: Job) -> set[Place]:
    earlier = STAGES[: STAGES.index(job.stages[0])]
    snapshot = Snapshot(job.setup) if earlier else None
    return {
        (writer.name, iteration)
        for writer in job.writers
        for stage in earlier
        for iteration, coverage in (snapshot.coverage(writer, stage) if snapshot else {}).items()
        if iteration in job.iterations and coverage.pending
    }


def _reached_in_store(job: Job, stage: str) -> Reached:
    snapshot = Snapshot(job.setup)
    reached: Reached = {}
    for writer in job.writers:
        unfinished = unfinished_partitions(snapshot, writer)[stage]
        coverage = snapshot.coverage(writer, stage)
        reached |= {(writer.name, i): coverage[i] for i in job.iterations if i not in unfinished}
    return reached


def _good(
    context: dg.AssetExecutionContext,
    job: Job,
    stage: str,
    caller: Caller,
    reached: Reached,
    unfinished: set[Place],
) -> dict[Place, dict[str, Any]]:
    is_carried = CARRIED_TAG in context.run.tags
    return {
        place: partition_metadata(
            job.setup.store,
            stage,
            writer,
            iteration,
            reached[place],
            carried_tally(job, stage, writer, iteration)
            if is_carried
            else caller.tallies[Purpose(job.setup.name, stage, *place)],
        )
        for writer, iteration in job.partitions
        if (place := (writer.name, iteration)) in reached and place not in unfinished
    }


def _log_each(
    context: dg.AssetExecutionContext, names: Names, job: Job, stage: str, good: dict[Place, dict[str, Any]]
) -> None:
    for place, metadata in good.items():
        context.log_event(materialization(context.instance, names, job.setup, stage, place, metadata))

"""Make a backfill's page count only the partitions that failed, and say why they did."""

import uuid
from collections.abc import Collection, Iterator
from itertools import groupby

import dagster as dg
from dagster._utils.error import SerializableErrorInfo

from writebench_dagster.assets.names import BACKFILL_TAG, CAUSE_TAG, RANGE_END, RANGE_START, partition_key

Place = tuple[str, int]
_SHOWN_CHARACTERS = 600


def report_to_backfill(
    context: dg.AssetExecutionContext, failed: Collection[Place], cause: str, reason: str
) -> None:
    """Record a run's partial failure with its backfill, if it has one."""
    instance, run = context.instance, context.run
    if not (backfill := instance.get_backfill(run.tags.get(BACKFILL_TAG, ""))):
        return
    said, earlier = reason[:_SHOWN_CHARACTERS], backfill.error.message if backfill.error else ""
    if said not in earlier:
        instance.update_backfill(backfill.with_error(SerializableErrorInfo(f"{earlier}{said}\n", [], None)))
    if backfill.is_asset_backfill or RANGE_START not in run.tags:
        return
    # A job's backfill gives each partition the status of the first run whose range holds it. So this run
    # keeps one stretch that failed, and each other stretch gets a record of its own.
    stretches = sorted(_stretches(context.partition_keys, failed), key=lambda each: each[0], reverse=True)
    for has_failed, tags in stretches[1:]:
        about = {
            BACKFILL_TAG: backfill.backfill_id,
            "writebench/part_of": run.run_id,
            "dagster/max_retries": "0",
        }
        record = instance.add_run(
            run._replace(
                run_id=str(uuid.uuid4()),
                tags=about | tags | ({CAUSE_TAG: cause} if has_failed else {}),
                status=dg.DagsterRunStatus.FAILURE if has_failed else dg.DagsterRunStatus.SUCCESS,
            )
        )
        outcome = (
            f"failed in the run {run.run_id}. {reason}"
            if has_failed
            else f"were made by the run {run.run_id}."
        )
        instance.report_engine_event(f"These partitions {outcome}", record)
    instance.add_run_tags(run.run_id, stretches[0][1])


def _stretches(keys: Collection[str], failed: Collection[Place]) -> Iterator[tuple[bool, dict[str, str]]]:
    """Split partitions into ranges that failed or did not. They come in Dagster's order."""
    places = [(model, int(iteration)) for iteration, _, model in (key.partition("|") for key in keys)]
    places.sort(key=lambda place: place[1])
    for (_, has_failed), alike in groupby(places, lambda place: (place[1], place in failed)):
        stretch = [str(partition_key(*place)) for place in alike]
        yield has_failed, {RANGE_START: stretch[0], RANGE_END: stretch[-1]}

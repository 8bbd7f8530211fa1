"""Keep Dagster's green partitions the same as those that are complete under today's config."""

import dagster as dg

from writebench_dagster.assets.history import unmaterialize
from writebench_dagster.assets.materializations import materialization
from writebench_dagster.assets.metadata import partition_metadata
from writebench_dagster.assets.names import Names, partition_key
from writebench_dagster.assets.prompts import prompts_materialization
from writebench_dagster.pipeline.planner import complete_partitions
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.rows import STAGES

MOST_AT_ONCE = 300  # each takes about 30 ms, and a sensor's tick has a minute


def sync_statuses(instance: dg.DagsterInstance, names: Names, snapshot: Snapshot) -> None:
    """Correct the partitions' statuses, or as many as one tick has time for. Call while no run is going."""
    setup, events = snapshot.setup, instance.event_log_storage
    complete = {writer: complete_partitions(snapshot, writer) for writer in setup.roster.writers}
    places = {str(partition_key(w.name, i)): (w, i) for w in complete for i in setup.iterations}
    unmarked = []
    for stage in STAGES:
        key = names.key(stage)
        made = instance.get_materialized_partitions(key)
        failed = events.get_latest_asset_partition_materialization_attempts_without_materializations(key)
        done = [partition for partition, (writer, i) in places.items() if i in complete[writer][stage]]
        unmaterialize(instance, key, (made & places.keys()).difference(done))
        unmarked += [(stage, *places[each]) for each in done if each not in made or each in failed]
    if unmarked and instance.get_latest_materialization_event(names.key("prompts")) is None:
        instance.report_runless_asset_event(prompts_materialization(names, setup))
    for stage, writer, i in unmarked[:MOST_AT_ONCE]:
        metadata = partition_metadata(
            setup.store, stage, writer, i, snapshot.coverage(writer, stage)[i], None
        )
        instance.report_runless_asset_event(
            materialization(instance, names, setup, stage, (writer.name, i), metadata)
        )

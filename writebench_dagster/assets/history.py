"""The two corrections to Dagster's records that it has no method for. They need its SQL storage."""

from collections.abc import Collection

import dagster as dg
import sqlalchemy as sa
from dagster._core.storage.event_log import SqlEventLogStorage, SqlEventLogStorageTable
from dagster._core.storage.runs import SqlRunStorage
from dagster._core.storage.runs.schema import RunsTable, RunTagsTable


def drop_run_tags(instance: dg.DagsterInstance, run: dg.DagsterRun, names: Collection[str]) -> None:
    """Take off a run the tags that it inherited from the one that it repeats."""
    storage = instance.run_storage
    if run.tags.keys().isdisjoint(names) or not isinstance(storage, SqlRunStorage):
        return
    now = instance.get_run_by_id(run.run_id) or run
    body = dg.serialize_value(now.with_tags({name: v for name, v in now.tags.items() if name not in names}))
    with storage.connect() as connection:
        connection.execute(RunsTable.update().filter_by(run_id=run.run_id).values(run_body=body))
        inherited = RunTagsTable.delete().filter_by(run_id=run.run_id).where(RunTagsTable.c.key.in_(names))
        connection.execute(inherited)


def unmaterialize(instance: dg.DagsterInstance, key: dg.AssetKey, partitions: Collection[str]) -> None:
    """Show these partitions as missing. Their events stay in their runs' logs, and a later failure stays."""
    storage, events = instance.event_log_storage, SqlEventLogStorageTable
    if not partitions or not isinstance(storage, SqlEventLogStorage):
        return
    with storage.index_connection() as connection:
        for partition in partitions:
            own = (events.c.asset_key == key.to_string(), events.c.partition == partition)
            made = events.c.dagster_event_type == dg.DagsterEventType.ASSET_MATERIALIZATION.value
            last = connection.scalar(sa.select(sa.func.max(events.c.id)).where(*own, made))
            connection.execute(events.update().where(*own, events.c.id <= last).values(partition=None))
    instance.wipe_asset_cached_status([key])

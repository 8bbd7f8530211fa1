"""Erase a model from Dagster's history, and from the space that the databases have freed."""

import re
import shutil
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from writebench_dagster.erasing.target import Target
from writebench_dagster.errors import StorageError
from writebench_dagster.store.database import sqlite_url
from writebench_dagster.store.ledger_tables import batched, batches, calls, claims, documents
from writebench_dagster.store.stores import Store

# Dagster's tables whose rows may name a model. A run takes its events and its tags with it.
_RUNS, _BY_RUN = "runs", ("run_tags", "event_logs", "asset_check_executions")
_OTHERS = ("asset_event_tags", "dynamic_partitions", "bulk_actions", "backfill_tags", "job_ticks")
_ASSETS, _ASSET_CACHES = "asset_keys", ("last_materialization", "cached_status_data")
_DAGSTERS = (_RUNS, *_BY_RUN, *_OTHERS, "daemon_heartbeats", _ASSETS)
_OURS = tuple(table.name for table in (calls, claims, batches, batched, documents))
_LINE_BREAK = re.compile(
    r'"\}\}, \{[^{]*\{"text": "\\u2003'
)  # in a note that the UI shows as a table of lines


def erase_history(store: Store, target: Target) -> None:
    """Delete the runs and the events that name the model, and compact every database."""
    home = store.local_folder() / "dagster"
    for damaged in home.parent.glob("dagster-damaged-*"):
        shutil.rmtree(damaged)
    for log in home.glob("*.log"):
        log.unlink()
    engines = [store.database.engine, *(sa.create_engine(sqlite_url(path)) for path in _databases(home))]
    try:
        runs = {id_ for engine in engines for id_ in _runs_that_name(engine, target)}
        for engine in engines:
            _delete_mentions(engine, target, runs)
            _compact(engine)
    except sa.exc.DBAPIError as error:
        raise StorageError(
            f"The model is not wholly erased yet: {error.orig}. Free some space, or delete {home} if it is "
            "damaged, and run `forget` again."
        ) from None
    finally:
        for engine in engines:
            engine.dispose()


def _databases(home: Path) -> list[Path]:
    """The runs' own comes last, so that after a kill it still tells which events are to go."""
    return sorted(home.rglob("*.db"), key=lambda path: path.name == "runs.db")


def _tables(connection: sa.Connection) -> dict[str, sa.Table]:
    found = sa.MetaData()
    found.reflect(connection, only=lambda name, _: name in _DAGSTERS, resolve_fks=False)
    return dict(found.tables)


def _mentioning(connection: sa.Connection, table: sa.Table, target: Target, column: str) -> list[Any]:
    """List one column's value in each row that names the model."""
    texts = [each for each in table.columns if isinstance(each.type, sa.String)]
    query = sa.select(table.c[column].label("wanted"), *texts).execution_options(yield_per=500)
    return [
        wanted
        for wanted, *row in connection.execute(query)
        if target.is_mentioned(_LINE_BREAK.sub(" ", " ".join(map(str, row))))
    ]


def _runs_that_name(engine: sa.Engine, target: Target) -> set[str]:
    with engine.connect() as connection:
        runs = _tables(connection).get(_RUNS)
        return set() if runs is None else set(_mentioning(connection, runs, target, "run_id"))


def _delete_mentions(engine: sa.Engine, target: Target, runs: set[str]) -> None:
    with engine.begin() as connection:
        for name, table in _tables(connection).items():
            for run_id in runs if name in (_RUNS, *_BY_RUN) else ():
                connection.execute(table.delete().filter_by(run_id=run_id))
            if name == _ASSETS:  # Dagster works both out again from the events
                connection.execute(table.update().values(dict.fromkeys(_ASSET_CACHES)))
                continue
            for id_ in _mentioning(connection, table, target, "id"):
                connection.execute(table.delete().filter_by(id=id_))


def _compact(engine: sa.Engine) -> None:
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        if engine.name == "sqlite":
            connection.exec_driver_sql("VACUUM")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        else:
            for name in (*_OURS, *_tables(connection)):
                connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {name}")

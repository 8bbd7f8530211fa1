"""Dagster's SQLite storages, made to work in any folder.

Dagster puts a folder's path into a URL as it is, so a `?` or a `%20` in it would name another file.
"""

import shutil
import sqlite3
import tempfile
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage
from dagster._core.storage.runs import SqliteRunStorage
from dagster._core.storage.schedules import SqliteScheduleStorage

from writebench_dagster.store.database import sqlite_url


class OneEngine:
    """Dagster makes an engine for each query, and so compiles every statement again."""

    _conn_string: str

    @cached_property
    def _engine(self) -> sa.Engine:
        options = {"timeout": 30, "check_same_thread": False}
        return sa.create_engine(self._conn_string, connect_args=options)

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        with self._engine.begin() as connection:
            yield connection

    def dispose(self) -> None:
        self._engine.dispose()
        super().dispose()  # type: ignore[misc]


class RunStorage(OneEngine, SqliteRunStorage):
    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Mapping[str, Any]) -> Self:
        return cls(_url(Path(config_value["base_dir"], "runs.db"), SqliteRunStorage.from_local), inst_data)


class ScheduleStorage(OneEngine, SqliteScheduleStorage):
    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Mapping[str, Any]) -> Self:
        path = Path(config_value["base_dir"], "schedules.db")
        return cls(_url(path, SqliteScheduleStorage.from_local), inst_data)


class EventLogStorage(OneEngine, ConsolidatedSqliteEventLogStorage):
    """One database for all runs. The default makes and migrates one for each, and writes each event twice."""

    _connect = OneEngine.connect

    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        url = _url(Path(base_dir, "event_log.db"), ConsolidatedSqliteEventLogStorage)
        super().__init__(base_dir, inst_data)
        self._conn_string = url
        self._tables: set[str] = set()

    def store_event(self, event: Any) -> None:
        super().store_event(event)
        # The UI follows a run by watching the database's own file, which a write to its log leaves alone.
        with self.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")

    def has_table(self, table_name: str) -> bool:
        """Look only until it is found. Dagster asks before most queries, and never drops a table."""
        if table_name not in self._tables:
            self._tables = set(sa.inspect(self._engine).get_table_names())
        return table_name in self._tables


def _url(path: Path, create_in: Callable[[str], object]) -> str:
    """Give the URL of a database. If it is absent, Dagster creates it in a plain folder first."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(f".{uuid.uuid4().hex}")
        with tempfile.TemporaryDirectory() as folder:
            create_in(folder)
            with closing(sqlite3.connect(Path(folder, path.name))) as made:
                made.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            shutil.copyfile(Path(folder, path.name), unfinished)
        if path.exists():  # another process was quicker
            unfinished.unlink()
        else:
            unfinished.replace(path)
    return sqlite_url(path).render_as_string()

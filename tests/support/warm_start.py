"""Imported by the fork server. Its commands copy Dagster's empty databases, which saves a third of a run.

Commands that are started as whole processes still make their own.
"""

import gc
import tempfile
from pathlib import Path

from writebench_dagster.automation import sqlite_storage as storage

make, empty = storage._url, {}
with tempfile.TemporaryDirectory() as folder:
    for name, create_in in (
        ("runs.db", storage.SqliteRunStorage.from_local),
        ("schedules.db", storage.SqliteScheduleStorage.from_local),
        ("event_log.db", storage.ConsolidatedSqliteEventLogStorage),
    ):
        make(Path(folder, name), create_in)
        empty[name] = Path(folder, name).read_bytes()

storage._url = lambda path, _: make(
    path, lambda folder: Path(folder, path.name).write_bytes(empty[path.name])
)
gc.collect()
gc.freeze()

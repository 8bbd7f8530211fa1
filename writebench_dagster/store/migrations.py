"""Numbered changes to what a workspace stores. Each is applied once, in order, and makes no call.

The ledger and the files can live apart, so each records the number that it has reached. Write every step so
that it can be repeated: a new store takes them all, and a step on the files may be interrupted. A read-only
workspace is not migrated, so the readers must take every earlier format as it is.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass

import sqlalchemy as sa

from writebench_dagster.store.files import FORMAT_FILE, Files, format_of
from writebench_dagster.store.ledger_tables import documents, metadata
from writebench_dagster.store.rows import STAGE_ROWS
from writebench_dagster.store.tables import Tables

_LEDGER_FORMAT = {"shelf": "format", "key": "ledger"}


@dataclass(frozen=True)
class Migration:
    number: int
    ledger: Callable[[sa.Connection], None] = lambda connection: None
    files: Callable[[Files], None] = lambda files: None


def _rewrite_stage_tables(files: Files) -> None:
    """Give every file today's columns, so that pandas reads a folder of them as one table."""
    tables = Tables(files)
    for path, (_, file) in tables.stage_files().items():
        rows = tables.read(path, STAGE_ROWS[file.stage])
        if rows or tables.looks_whole(path):  # a damaged one is left for the next run to rebuild
            tables.write(path, STAGE_ROWS[file.stage], rows)


MIGRATIONS = [
    Migration(1, ledger=metadata.create_all),
    Migration(2, files=_rewrite_stage_tables),
    Migration(3, ledger=metadata.create_all),  # the tables of batches
    Migration(4, files=_rewrite_stage_tables),  # each row's time and run
]


def ledger_format(connection: sa.Connection) -> int:
    """Read the number that the ledger has reached: 0 for an empty database."""
    if not sa.inspect(connection).has_table(documents.name):
        return 0
    return int(connection.scalar(sa.select(documents.c.value).filter_by(**_LEDGER_FORMAT)) or 1)


def pending(reached: int | None) -> list[Migration]:
    return [migration for migration in MIGRATIONS if migration.number > (reached or 0)]


def migrate_ledger(connection: sa.Connection) -> None:
    """Bring the ledger up to date. Call inside one transaction that excludes other writers."""
    for migration in pending(ledger_format(connection)):
        migration.ledger(connection)
        if migration.number > 1:  # the first format has no such record
            connection.execute(documents.delete().filter_by(**_LEDGER_FORMAT))
            connection.execute(documents.insert(), _LEDGER_FORMAT | {"value": str(migration.number)})


def migrate_files(files: Files) -> None:
    """Bring the files up to date, recording each step as it ends."""
    for migration in pending(format_of(files)):
        migration.files(files)
        files.write(FORMAT_FILE, json.dumps({"format": migration.number}).encode())

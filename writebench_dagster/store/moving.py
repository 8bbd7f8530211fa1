"""Move a workspace from its folder to shared storage, and notice when that is still to be done."""

from pathlib import Path

import sqlalchemy as sa

from writebench_dagster.config.load import Settings
from writebench_dagster.errors import InputError
from writebench_dagster.store.database import Database
from writebench_dagster.store.files import (
    FOLDERS,
    FORMAT_FILE,
    STORE_FOLDER,
    Files,
    FolderFiles,
    open_files,
)
from writebench_dagster.store.lease import Lease
from writebench_dagster.store.ledger_tables import batched, batches, calls, documents, spend
from writebench_dagster.store.migrations import migrate_files

LEDGER_NAME = "ledger.sqlite"
MOVED = "moved"


def check_nothing_left_behind(settings: Settings) -> None:
    """A ledger that the config no longer points at would have all its calls paid for again."""
    storage, local = settings.config.storage, settings.root / STORE_FOLDER
    if any(_left_behind(settings)):
        raise InputError(f"[storage] is set, but {local} still holds this workspace. Run `writebench move`.")
    if not storage.ledger_url and (local / MOVED / LEDGER_NAME).exists():
        raise InputError(
            f"This workspace's ledger was moved to Postgres. Set storage.ledger_url again, or go back to "
            f"how it was then by moving the contents of {local / MOVED} up one folder."
        )


def move_to_storage(settings: Settings) -> tuple[int, int]:
    """Copy the calls and the files, and return how many of each. It can be run again if interrupted."""
    local, (has_ledger, has_files) = settings.root / STORE_FOLDER, _left_behind(settings)
    if not (has_ledger or has_files):
        raise InputError("There is nothing to move. Set ledger_url or tables_url under [storage] first.")
    target = open_files(settings)
    source = Database(local / LEDGER_NAME) if (local / LEDGER_NAME).exists() else None
    if source and Lease(source).has_other_workers():
        raise InputError("A run or the UI is using this workspace. Stop it, and move again.")
    if has_files:
        migrate_files(FolderFiles(local))
    paths = _files_to_copy(FolderFiles(local), target) if has_files else []
    copied = (
        _copy_ledger(source, Database(settings.config.storage.ledger_url or ""))
        if source and has_ledger
        else 0
    )
    migrate_files(target)
    for path in paths:
        target.write(path, (local / path).read_bytes())
    if source:
        source.close()
    ledger_files = [f"{LEDGER_NAME}{suffix}" for suffix in ("-wal", "-shm", "")]
    _set_aside(local, ledger_files * has_ledger + [*FOLDERS, FORMAT_FILE] * has_files)
    return copied, len(paths)


def copy_tables(old: sa.Connection, new: sa.Connection, *more: sa.Table) -> None:
    """Replace one ledger's lasting records with another's."""
    for table in (calls, spend, documents, batches, batched, *more):
        if sa.inspect(old).has_table(table.name):  # a read-only ledger may be of an earlier format
            new.execute(table.delete())
            kept = sa.select(*(column for column in table.columns if column is not calls.c.id))
            found = old.execute(kept.order_by(*table.primary_key).execution_options(yield_per=500))
            for rows in found.mappings().partitions():
                new.execute(table.insert(), [dict(row) for row in rows])


def _left_behind(settings: Settings) -> tuple[bool, bool]:
    storage, local = settings.config.storage, settings.root / STORE_FOLDER
    is_elsewhere = bool(storage.tables_url) and (settings.root / str(storage.tables_url)).resolve() != local
    return bool(storage.ledger_url) and (local / LEDGER_NAME).exists(), is_elsewhere and (
        local / "data"
    ).exists()


def _files_to_copy(source: Files, target: Files) -> list[str]:
    paths = [path for folder in FOLDERS for path in source.versions(folder)]
    for path in set(paths) & {path for folder in FOLDERS for path in target.versions(folder)}:
        if source.read(path) != target.read(path):
            raise InputError(f"{target.where(path)} belongs to another workspace. Move to an empty place.")
    return paths


def _copy_ledger(source: Database, target: Database) -> int:
    with source.reading() as old, target.writing() as new:
        ours, theirs = (set(side.scalars(sa.select(calls.c.claim))) for side in (old, new))
        if theirs - ours:
            raise InputError(f"{target.name} holds another workspace's calls. Move to an empty database.")
        copy_tables(old, new)
    target.close()
    return len(ours)


def _set_aside(local: Path, names: list[str]) -> None:
    (local / MOVED).mkdir(exist_ok=True)
    for name in names:
        if (local / name).exists():
            (local / name).rename(local / MOVED / name)

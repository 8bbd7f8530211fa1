"""All that a workspace stores: its files, its tables and its ledger."""

import os
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path

from writebench_dagster.config.load import Settings
from writebench_dagster.errors import StorageError
from writebench_dagster.records import fingerprint
from writebench_dagster.store.batches import Batches
from writebench_dagster.store.database import Database
from writebench_dagster.store.documents import Documents
from writebench_dagster.store.faults import Faults
from writebench_dagster.store.files import STORE_FOLDER, ReadOnlyFiles, format_of, open_files, read_only_error
from writebench_dagster.store.lease import Lease
from writebench_dagster.store.ledger import Ledger
from writebench_dagster.store.migrations import migrate_files, pending
from writebench_dagster.store.moving import LEDGER_NAME, check_nothing_left_behind
from writebench_dagster.store.tables import DryRunTables, Tables
from writebench_dagster.text.wording import dollars


class Store:
    """Each part is opened on first use, so that a command leaves behind only what it needs."""

    def __init__(self, settings: Settings, dry_run: bool = False, ledger_path: Path | None = None) -> None:
        """A `dry_run` writes no table. `ledger_path` keeps the calls in a file apart from all else."""
        check_nothing_left_behind(settings)
        self.settings, self.is_dry_run, self._ledger_path = settings, dry_run, ledger_path
        self._folder = settings.root / STORE_FOLDER
        self.is_read_only = not settings.config.storage.ledger_url and not self._may_write_ledger()
        self.files = ReadOnlyFiles(open_files(settings)) if self.is_read_only else open_files(settings)
        self.tables = DryRunTables(self.files) if dry_run else Tables(self.files)
        if (reached := format_of(self.files)) and pending(reached) and not self.is_read_only:
            with self.lease.lock("migration"):
                migrate_files(self.files)

    @cached_property
    def database(self) -> Database:
        if self.is_read_only:
            return Database(self._folder / LEDGER_NAME, read_only=True)
        if format_of(self.files) is None:
            migrate_files(self.files)
        return Database(self.settings.config.storage.ledger_url or self.local_folder() / LEDGER_NAME)

    @cached_property
    def documents(self) -> Documents:
        return Documents(self.database)

    @cached_property
    def lease(self) -> Lease:
        return Lease(Database(self._ledger_path) if self._ledger_path else self.database)

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.lease.database, self.lease)

    @cached_property
    def faults(self) -> Faults:
        return Faults(Documents(self.ledger.database))

    @cached_property
    def batches(self) -> Batches:
        return Batches(self.ledger)

    @property
    def identity(self) -> str:
        """Tells this workspace's runs from those of another on the same Dagster instance."""
        return fingerprint(self.files.where(""))[:8]

    def lock(self, name: str) -> AbstractContextManager[None]:
        """Exclude other writers. One who can change nothing needs no lock."""
        return nullcontext() if self.is_dry_run or self.is_read_only else self.lease.lock(name)

    def working_on(self, suite: str) -> AbstractContextManager[None]:
        """Surround work whose results should reach the suite's board together."""
        return self.lease.marking(f"work on {suite}")

    def is_worked_on(self, suite: str) -> bool:
        return self.lease.is_marked(f"work on {suite}")

    def refuse_lost_ledger(self) -> None:
        """With an empty ledger, replies would be bought again and total_budget_usd would start anew."""
        if self._ledger_path or self.settings.accepts_lost_ledger or format_of(self.files) is None:
            return
        if paid := self._paid_without_ledger():
            raise StorageError(
                f"The ledger at {self.database.name} is missing or empty, though the tables hold replies "
                f"that cost {dollars(sum(paid.values()))}. Put it back, or unpack a backup in an empty "
                "folder. If it is gone for good, `writebench run --new-ledger` starts one from that sum, "
                "and buys the matchups again."
            )

    def start_new_ledger(self) -> None:
        """Let an empty ledger take over from one that was lost."""
        for suite, usd in self._paid_without_ledger().items():
            self.ledger.carry_over(suite, usd)

    def _paid_without_ledger(self) -> dict[str, float]:
        return self.tables.paid_by_suite() if self.ledger.is_empty() else {}

    def local_folder(self) -> Path:
        """Make the workspace's own folder on this machine, to write in."""
        if self.is_read_only:
            raise read_only_error(self._folder)
        try:
            self._folder.mkdir(exist_ok=True)
        except OSError as error:
            raise StorageError(f"{self._folder} cannot be made: {error.strerror}.") from None
        return self._folder

    def close(self) -> None:
        if "lease" in vars(self):
            self.lease.end()
            self.lease.database.close()
        if "database" in vars(self):
            self.database.close()

    def _may_write_ledger(self) -> bool:
        paths = (self._folder / LEDGER_NAME, self._folder) if self._folder.exists() else (self.settings.root,)
        return all(os.access(path, os.W_OK) for path in paths if os.path.exists(path))

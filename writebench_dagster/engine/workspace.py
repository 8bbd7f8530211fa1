"""A workspace: its config and its stores."""

import json
from functools import cached_property
from pathlib import Path
from typing import Self

from writebench_dagster.config.load import CONFIG_NAME, Settings, load_settings
from writebench_dagster.engine.bench import Bench
from writebench_dagster.errors import StorageError
from writebench_dagster.readers.bundled import bundled_files
from writebench_dagster.records import fingerprint
from writebench_dagster.store.database import Database
from writebench_dagster.store.documents import Documents
from writebench_dagster.store.files import STORE_FOLDER, mark_format, open_files
from writebench_dagster.store.lease import Lease
from writebench_dagster.store.ledger import Budget, Ledger
from writebench_dagster.store.moving import LEDGER_NAME, check_nothing_left_behind
from writebench_dagster.store.tables import RehearsalTables, Tables
from writebench_dagster.suites.registry import chosen_suite


class Workspace:
    """Use it in a `with` block. A `rehearsal` writes no table; `upgrade_data` takes the package's data."""

    def __init__(self, settings: Settings, rehearsal: bool = False, upgrade_data: bool = False) -> None:
        self.settings = settings
        self.config = settings.config
        self.root = settings.root
        self.rehearsal = rehearsal
        self.upgrade_data = upgrade_data
        check_nothing_left_behind(settings)
        self.files = open_files(settings)
        self.tables = RehearsalTables(self.files) if rehearsal else Tables(self.files)
        self._benches: dict[str, Bench] = {}

    @classmethod
    def at(cls, path: Path = Path(CONFIG_NAME), rehearsal: bool = False, upgrade_data: bool = False) -> Self:
        return cls(load_settings(path), rehearsal, upgrade_data)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if "lease" in vars(self):
            self.lease.end()
        if "database" in vars(self):
            self.database.close()

    def bench(self, suite: str | None = None) -> Bench:
        """The named suite, or the first."""
        name = chosen_suite(self.config, suite)
        if name not in self._benches:
            self._benches[name] = Bench(self, name)
        return self._benches[name]

    def benches(self) -> list[Bench]:
        return [self.bench(name) for name in self.config.suites] or [self.bench()]

    def budget(self, scope: str, usd: float | None = None) -> Budget:
        return Budget(scope, self.config.budget_usd if usd is None else usd, self.config.total_budget_usd)

    @cached_property
    def database(self) -> Database:
        mark_format(self.files)
        if self.config.storage.ledger_url:
            return Database(self.config.storage.ledger_url)
        return Database(self.local_folder() / LEDGER_NAME)

    @property
    def identity(self) -> str:
        """Tells this workspace's runs from those of another on the same Dagster instance."""
        return fingerprint(self.files.where(""))[:8]

    def local_folder(self) -> Path:
        folder = self.root / STORE_FOLDER
        try:
            folder.mkdir(exist_ok=True)
        except OSError as error:
            raise StorageError(f"{folder} cannot be made: {error.strerror}.") from None
        return folder

    @cached_property
    def lease(self) -> Lease:
        return Lease(self.database)

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.database, self.lease)

    @cached_property
    def documents(self) -> Documents:
        return Documents(self.database)

    def suite_data(self, suite: str) -> dict[str, str]:
        """The version of data/<suite> that this workspace first ran. Files added since then come too."""
        kept = None if self.upgrade_data else self._kept_data(suite)
        return {**bundled_files(suite), **(kept or {})}

    def keep_suite_data(self, suite: str) -> None:
        """Call before spending, so that a later version of the package asks the same questions."""
        data = self.suite_data(suite)
        if not self.rehearsal and (self.upgrade_data or data != self._kept_data(suite)):
            self.files.write(f"data/{suite}.json", json.dumps(data, indent=1).encode())

    def _kept_data(self, suite: str) -> dict[str, str] | None:
        content = self.files.read(path := f"data/{suite}.json")
        try:
            return None if content is None else json.loads(content)
        except ValueError:
            raise StorageError(
                f"{self.files.where(path)} is damaged. Restore it, or see what the package's own data "
                "would cost with `writebench run --upgrade-data --dry-run`."
            ) from None

"""One suite's part of the store."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from writebench_dagster.store.boards import Boards
from writebench_dagster.store.documents import Documents
from writebench_dagster.store.imports import Imports
from writebench_dagster.store.ledger import Ledger
from writebench_dagster.store.rows import StageRow, TableRow
from writebench_dagster.store.stores import Store
from writebench_dagster.store.tables import PartitionFile, RowT, partition_of

T = TypeVar("T")
StageRowT = TypeVar("StageRowT", bound=StageRow)


class SuiteStore:
    def __init__(self, store: Store, name: str) -> None:
        self._store, self.name, self.is_dry_run = store, name, store.is_dry_run
        self.settings = store.settings
        self.boards = Boards(store.files, name)
        self.imports = Imports(store, name)
        self.changed: set[PartitionFile] = set()  # since it was opened
        self._remembered: dict[Hashable, tuple[object, Any]] = {}

    @property
    def documents(self) -> Documents:
        return self._store.documents

    @property
    def ledger(self) -> Ledger:
        return self._store.ledger

    def lock(self) -> AbstractContextManager[None]:
        return self._store.lock(self.name)

    def read_table(self, kind: type[RowT]) -> list[RowT]:
        """Read a table that has no partitions."""
        return self._store.tables.read(self._path(kind), kind)

    def has_table(self, kind: type[TableRow]) -> bool:
        return self._store.tables.looks_whole(self._path(kind))

    def write_table(self, kind: type[RowT], rows: Sequence[RowT]) -> None:
        self._store.tables.write(self._path(kind), kind, rows)

    def rows(self, kind: type[StageRowT], model_key: str, iteration: int) -> list[StageRowT]:
        """Read every stored row of one partition, superseded ones included."""
        return self._store.tables.read(self._path(kind, model_key, iteration), kind)

    def write_rows(
        self, kind: type[StageRowT], model_key: str, iteration: int, rows: Sequence[StageRowT]
    ) -> None:
        self._store.tables.write(self._path(kind, model_key, iteration), kind, rows)
        self.changed.add(PartitionFile(kind.table, model_key, iteration))

    def where(self, kind: type[TableRow], *partition: str | int) -> str:
        """Give the path or the URL of a table, or of one partition's file."""
        is_folder = issubclass(kind, StageRow) and not partition
        path = self._path(kind, *partition)
        return self._store.files.where(path.removesuffix(".parquet") if is_folder else path)

    def partition_files(self) -> dict[PartitionFile, str]:
        """List the partitions that have a file, each with that file's version."""
        versions = sorted(self._store.files.versions(f"tables/{self.name}").items())
        return {file: version for path, version in versions if (file := partition_of(path))}

    def remember(self, key: Hashable, state: object, work_out: Callable[[], T]) -> T:
        """Work something out, unless that was done for this key and state since the store was opened."""
        if key not in self._remembered or self._remembered[key][0] != state:
            self._remembered[key] = state, work_out()
        return self._remembered[key][1]

    def _path(self, kind: type[TableRow], *partition: str | int) -> str:
        return "/".join(["tables", self.name, kind.table, *map(str, partition)]) + ".parquet"

"""Parquet tables: one file for each asset partition, replaced whole."""

import io
import logging
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from writebench_dagster.errors import StorageError
from writebench_dagster.records import fingerprint
from writebench_dagster.store.columns import as_arrow, columns_of
from writebench_dagster.store.files import Files
from writebench_dagster.store.rows import STAGES, TABLES, TableRow, from_format_1

RowT = TypeVar("RowT", bound=TableRow)
log = logging.getLogger("writebench")


class PartitionFile(NamedTuple):
    stage: str
    model_key: str
    iteration: int


def partition_of(path: str) -> PartitionFile | None:
    match path.removesuffix(".parquet").split("/"):
        case [_, _, stage, model_key, iteration] if stage in STAGES and iteration.isdecimal():
            return PartitionFile(stage, model_key, int(iteration))
    return None


class Tables:
    def __init__(self, files: Files) -> None:
        self.files = files
        self._named: set[str] = set()
        self._decoded = lru_cache(maxsize=16)(_decoded)  # a run reads the same few files again and again

    def read(self, path: str, kind: type[RowT]) -> list[RowT]:
        """Read a file's rows. A damaged file is set aside and reads as empty, so that it is rebuilt."""
        import pyarrow as pa

        content = self.files.read(path)
        try:
            return [] if content is None else list(self._decoded(content, kind.table))
        except (pa.ArrowException, OSError, ValueError, KeyError, TypeError):
            if content is not None and path not in self._named:
                self._named.add(path)
                self._set_aside(path, content)
            return []

    def stage_files(self) -> dict[str, tuple[str, PartitionFile]]:
        """List by path the partitions' files of every suite, in the config or not, each with its suite."""
        found = ((path, partition_of(path)) for path in self.files.versions("tables"))
        return {path: (path.split("/")[1], file) for path, file in found if file}

    def paid_by_suite(self) -> dict[str, float]:
        """Total the known costs in each suite that has a row from a call."""
        paid: dict[str, float] = defaultdict(float)
        for path, (suite, _) in self.stage_files().items():
            for calls, usd in _costs(self.files.read(path) or b""):
                if calls:
                    paid[suite] += usd or 0.0
        return paid

    def looks_whole(self, path: str) -> bool:
        """Say, without the wait for pyarrow, whether a file is there, not cut short and not set aside."""
        content = self.files.read(path) or b""
        return content.endswith(b"PAR1") and self.files.read(_aside(path, content)) is None

    def write(self, path: str, kind: type[RowT], rows: Sequence[RowT]) -> None:
        import pyarrow.parquet as pq

        buffer, table = io.BytesIO(), as_arrow(kind, rows)
        pq.write_table(table, buffer, compression="zstd", write_page_checksum=True, write_statistics=False)
        self.files.write(path, buffer.getvalue())

    def _set_aside(self, path: str, content: bytes) -> None:
        aside = _aside(path, content)
        try:
            self.files.write(aside, content)
            copy = f"A copy is kept as {self.files.where(aside)}"
        except StorageError:
            copy = "No copy of it could be kept"
        where = self.files.where(path)
        log.warning("%s is damaged. %s, and `writebench run` rebuilds it from the ledger.", where, copy)


class DryRunTables(Tables):
    """Reads the real tables, and keeps its writes in memory."""

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._written: dict[str, list[Any]] = {}

    def read(self, path: str, kind: type[RowT]) -> list[RowT]:
        return list(self._written[path]) if path in self._written else super().read(path, kind)

    def write(self, path: str, kind: type[RowT], rows: Sequence[RowT]) -> None:
        self._written[path] = list(rows)


def _aside(path: str, content: bytes) -> str:
    return f"damaged/{path.removeprefix('tables/')}.{fingerprint(content.hex())[:8]}"


def _costs(content: bytes) -> list[tuple[int, float | None]]:
    """Read each row's calls and cost, and none of its texts. A damaged file has none."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        table = pq.ParquetFile(pa.BufferReader(content)).read(["calls", "cost_usd"], use_threads=False)
        return list(zip(*table.to_pydict().values(), strict=True))
    except (pa.ArrowException, OSError):
        return []


def _decoded(content: bytes, name: str) -> list[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    kind = TABLES[name]
    table = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True).read(use_threads=False)
    fields = {column.name: column.field for column in columns_of(kind) if column.name in table.column_names}
    rows = table.select(list(fields)).rename_columns(list(fields.values())).to_pylist()
    # A read-only workspace cannot be migrated, so its rows are completed as they are read.
    is_format_1 = name in STAGES and "max_tokens_asked" not in fields
    return [kind(**(from_format_1(row) if is_format_1 else row)) for row in rows]

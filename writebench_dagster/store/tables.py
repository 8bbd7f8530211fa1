"""Parquet tables: one file for each asset partition, replaced whole."""

import io
import json
import logging
from collections.abc import Sequence
from typing import Any

from writebench_dagster.records import fingerprint
from writebench_dagster.store.files import Files

Row = dict[str, Any]
log = logging.getLogger("writebench")


def partition_path(suite: str, stage: str, model_key: str, iteration: int) -> str:
    return f"tables/{suite}/{stage}/{model_key}/{iteration}.parquet"


class Tables:
    def __init__(self, files: Files) -> None:
        self.files = files
        self._named: set[str] = set()

    def read(self, path: str) -> list[Row]:
        """The file's rows. A damaged file is set aside and reads as empty, so it is rebuilt."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        content = self.files.read(path)
        if content is None:
            return []
        try:
            file = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
            return file.read(use_threads=False).to_pylist()
        except (pa.ArrowException, OSError, ValueError):
            if path not in self._named:
                self._named.add(path)
                aside = f"damaged/{path.removeprefix('tables/')}.{fingerprint(content.hex())[:8]}"
                self.files.write(aside, content)
                log.warning(
                    "%s is damaged. A copy is kept as %s, and `writebench run` rebuilds it from the ledger.",
                    self.files.where(path),
                    self.files.where(aside),
                )
            return []

    def write(self, path: str, stage: str, rows: Sequence[Row]) -> None:
        import pyarrow as pa
        import pyarrow.json
        import pyarrow.parquet as pq

        from writebench_dagster.store.schemas import SCHEMAS

        buffer, schema = io.BytesIO(), SCHEMAS[stage]
        # By way of JSON, since building from Python objects imports pandas, which takes longer than the rest.
        lines = "\n".join(json.dumps(row) for row in rows).encode()
        table = (
            schema.empty_table()
            if not rows
            else pyarrow.json.read_json(
                pa.BufferReader(lines),
                pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines) + 1),
                pyarrow.json.ParseOptions(schema, unexpected_field_behavior="ignore"),
            )
        )
        pq.write_table(table, buffer, compression="zstd", write_page_checksum=True, write_statistics=False)
        self.files.write(path, buffer.getvalue())


class RehearsalTables(Tables):
    """Reads the real tables and keeps its writes in memory, for a dry run."""

    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._written: dict[str, list[Row]] = {}

    def read(self, path: str) -> list[Row]:
        return [dict(row) for row in self._written[path]] if path in self._written else super().read(path)

    def write(self, path: str, stage: str, rows: Sequence[Row]) -> None:
        self._written[path] = list(rows)

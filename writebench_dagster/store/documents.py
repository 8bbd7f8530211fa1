"""JSON values in the database, by shelf and key: recorded pairs, imports and cached digests."""

import json
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from writebench_dagster.store.database import Database

_GET = sa.text("SELECT value FROM writebench_documents WHERE shelf = :shelf AND key = :key")
_ALL = sa.text("SELECT key, value FROM writebench_documents WHERE shelf = :shelf")
_COUNT = sa.text("SELECT count(*) FROM writebench_documents WHERE shelf = :shelf")
_PUT = sa.text(
    "INSERT INTO writebench_documents (shelf, key, value) VALUES (:shelf, :key, :value) "
    "ON CONFLICT (shelf, key) DO UPDATE SET value = excluded.value"
)


class Documents:
    def __init__(self, database: Database) -> None:
        self.database = database

    def get(self, shelf: str, key: str, default: Any = None) -> Any:
        with self.database.reading() as connection:
            value = connection.scalar(_GET, {"shelf": shelf, "key": key})
        return default if value is None else json.loads(value)

    def texts(self, shelf: str) -> dict[str, str]:
        """The whole shelf, still encoded, so that a caller decodes only what has changed."""
        with self.database.reading() as connection:
            return {row.key: row.value for row in connection.execute(_ALL, {"shelf": shelf})}

    def count(self, shelf: str) -> int:
        with self.database.reading() as connection:
            return connection.scalar(_COUNT, {"shelf": shelf}) or 0

    def put(self, shelf: str, values: Mapping[str, Any]) -> None:
        rows = [
            {"shelf": shelf, "key": key, "value": json.dumps(value, separators=(",", ":"))}
            for key, value in values.items()
        ]
        if rows:
            with self.database.writing() as connection:
                connection.execute(_PUT, rows)

"""JSON values in the database, by collection and key: recorded pairs, imports and caches."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from writebench_dagster.errors import StorageError
from writebench_dagster.store.database import Database

_GET = sa.text("SELECT value FROM writebench_documents WHERE shelf = :collection AND key = :key")
_ALL = sa.text("SELECT key, value FROM writebench_documents WHERE shelf = :collection")
_COUNT = sa.text("SELECT count(*) FROM writebench_documents WHERE shelf = :collection")
_DROP = sa.text("DELETE FROM writebench_documents WHERE shelf = :collection AND key = :key")
_PUT = sa.text(
    "INSERT INTO writebench_documents (shelf, key, value) VALUES (:collection, :key, :value) "
    "ON CONFLICT (shelf, key) DO UPDATE SET value = excluded.value"
)


class Documents:
    def __init__(self, database: Database) -> None:
        self.database = database

    def get(self, collection: str, key: str, default: Any = None) -> Any:
        with self.database.reading() as connection:
            value = connection.scalar(_GET, {"collection": collection, "key": key})
        return default if value is None else json.loads(value)

    def texts(self, collection: str) -> dict[str, str]:
        """Read a whole collection, still encoded, so that a caller decodes only what has changed."""
        with self.database.reading() as connection:
            return {row.key: row.value for row in connection.execute(_ALL, {"collection": collection})}

    def count(self, collection: str) -> int:
        with self.database.reading() as connection:
            return connection.scalar(_COUNT, {"collection": collection}) or 0

    def put(self, collection: str, values: Mapping[str, Any]) -> None:
        rows = [
            {"collection": collection, "key": key, "value": json.dumps(value, separators=(",", ":"))}
            for key, value in values.items()
        ]
        if rows:
            with self.database.writing() as connection:
                connection.execute(_PUT, rows)

    def drop(self, collection: str, keys: Iterable[str]) -> None:
        if rows := [{"collection": collection, "key": key} for key in keys]:
            with self.database.writing() as connection:
                connection.execute(_DROP, rows)

    def cache(self, collection: str, values: Mapping[str, Any]) -> None:
        """Store what can be worked out again, if the database takes it. A reader does not need it to."""
        with suppress(StorageError):
            self.put(collection, values)

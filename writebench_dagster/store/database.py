"""The SQL database: SQLite in WAL mode, or Postgres."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from writebench_dagster.errors import InputError, StorageError

metadata = sa.MetaData()
calls = sa.Table(
    "writebench_calls",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("key", sa.String, nullable=False, index=True),
    sa.Column("claim", sa.String, nullable=False),
    sa.Column("state", sa.String, nullable=False),  # answered or lost
    sa.Column("retired", sa.Boolean, nullable=False, default=False),
    sa.Column("at", sa.Double, nullable=False),
    sa.Column("scope", sa.String, nullable=False),
    sa.Column("suite", sa.String, nullable=False),
    sa.Column("stage", sa.String, nullable=False),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("provider", sa.String, nullable=False),
    sa.Column("cost_usd", sa.Double),  # null when unknown
    sa.Column("charged_usd", sa.Double, nullable=False),  # what the budget was charged
    sa.Column("latency", sa.Double),
    sa.Column("max_tokens", sa.Integer),
    sa.Column("input_tokens", sa.Integer),
    sa.Column("output_tokens", sa.Integer),
    sa.Column("reply", sa.Text),
    sa.Column("url", sa.String),
    sa.Column("request", sa.Text),
    sa.Column("response", sa.Text),
)
claims = sa.Table(
    "writebench_claims",
    metadata,
    sa.Column("key", sa.String, primary_key=True),
    sa.Column("claim", sa.String, nullable=False),
    sa.Column("worker", sa.String, nullable=False),
    sa.Column("scope", sa.String, nullable=False),
    sa.Column("suite", sa.String, nullable=False),
    sa.Column("stage", sa.String, nullable=False),
    sa.Column("name", sa.String, nullable=False),
    sa.Column("provider", sa.String, nullable=False),
    sa.Column("reserved_usd", sa.Double, nullable=False),
)
spend = sa.Table(
    "writebench_spend",
    metadata,
    sa.Column("scope", sa.String, primary_key=True),
    sa.Column("usd", sa.Double, nullable=False),
)
workers = sa.Table(
    "writebench_workers",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("host", sa.String, nullable=False),
    sa.Column("pid", sa.Integer, nullable=False),
    sa.Column("seen", sa.Double, nullable=False),
)
locks = sa.Table(
    "writebench_locks",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("worker", sa.String, nullable=False),
)
documents = sa.Table(
    "writebench_documents",
    metadata,
    sa.Column("shelf", sa.String, primary_key=True),
    sa.Column("key", sa.String, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),
)
_POSTGRES_WRITER = sa.text("SELECT pg_advisory_xact_lock(5772110)")


def postgres_url(url: str) -> str:
    """The URL with the driver that the cluster extra installs."""
    scheme, _, rest = url.partition("://")
    if scheme not in ("postgres", "postgresql", "postgresql+psycopg2") or not rest:
        raise InputError("storage.ledger_url must look like postgresql://user:password@host/database.")
    return f"postgresql+psycopg2://{rest}"


class Database:
    def __init__(self, where: Path | str) -> None:
        self.is_sqlite = isinstance(where, Path)
        if isinstance(where, Path):
            self.name = str(where)
            if where.exists() and where.stat().st_size % 512:
                raise StorageError(
                    f"{where} is damaged: its end is missing. It was left as it is. Restore it from a "
                    "backup, or salvage it with the .recover command of sqlite3."
                )
            url = sa.URL.create("sqlite", database=str(where))
            self.engine = sa.create_engine(url, connect_args={"timeout": 60, "isolation_level": None})
            sa.event.listen(self.engine, "connect", _tune_sqlite)
            self.clock = "(julianday('now') - 2440587.5) * 86400"
        else:
            try:
                self.engine = sa.create_engine(postgres_url(where), pool_pre_ping=True)
            except ImportError:
                raise InputError(
                    "A Postgres ledger needs the cluster extra: pip install '.[cluster]'"
                ) from None
            self.name = self.engine.url.render_as_string(hide_password=True)
            # The server's clock, since the workers' own may differ.
            self.clock = "extract(epoch from clock_timestamp())::float8"
        with self.reading() as connection:
            complete = set(metadata.tables) <= set(sa.inspect(connection).get_table_names())
        if not complete:
            with self.writing() as connection:
                metadata.create_all(connection)

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except sa.exc.DBAPIError as error:
            raise StorageError(
                f"The ledger at {self.name} cannot be used: {str(error.orig).strip()}. Nothing was "
                "overwritten. Free some space, start its server or restore it, and run again."
            ) from None

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction that excludes every other writer, so that it can read and then decide."""
        with self.reading() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(_POSTGRES_WRITER)
            yield connection
            connection.commit()

    def close(self) -> None:
        self.engine.dispose()


def _tune_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    # Turning WAL on ignores the busy timeout, and two first runs may do it at once.
    for tries_left in reversed(range(100)):
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            break
        except sqlite3.OperationalError as error:
            if not tries_left or "locked" not in str(error):
                raise
            time.sleep(0.05)
    connection.execute("PRAGMA synchronous=NORMAL")

"""The SQL database: SQLite in WAL mode, or Postgres."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from writebench_dagster.errors import InputError, StorageError
from writebench_dagster.store.files import read_only_error, refuse_newer
from writebench_dagster.store.migrations import ledger_format, migrate_ledger, pending

_POSTGRES_WRITER = sa.text("SELECT pg_advisory_xact_lock(5772110)")


def postgres_url(url: str) -> str:
    """Check a Postgres URL, and give it the driver that the cluster extra installs."""
    scheme, _, rest = url.partition("://")
    if scheme not in ("postgres", "postgresql", "postgresql+psycopg2") or not rest:
        raise InputError("storage.ledger_url must look like postgresql://user:password@host/database.")
    return f"postgresql+psycopg2://{rest}"


def sqlite_url(path: Path, **options: str) -> sa.URL:
    """Make a URL that names this file, whatever characters its path holds."""
    return sa.URL.create("sqlite", database=path.absolute().as_uri(), query={"uri": "true", **options})


def is_damage(error: BaseException | None) -> bool:
    """Say whether SQLite failed because its file is damaged, and not for want of room or of a lock."""
    return any(words in str(error) for words in ("malformed", "not a database", "decode to UTF-8"))


def damaged_ledger(where: object, how: str) -> StorageError:
    return StorageError(
        f"{where} is damaged: {how}. It was left as it is. Unpack a backup in an empty folder, or save what "
        "can be read with `sqlite3 ledger.sqlite .recover | sqlite3 new.sqlite`, and put that in its place."
    )


class Database:
    def __init__(self, where: Path | str, read_only: bool = False) -> None:
        """Open a SQLite file or a Postgres URL, and migrate it if it is new or of an earlier format."""
        self.is_sqlite, self.is_read_only = isinstance(where, Path), read_only
        self.path = where if isinstance(where, Path) else None
        if isinstance(where, Path):
            self.name = str(where)
            self.engine = _open_sqlite(where, read_only)
            self.clock = "(julianday('now') - 2440587.5) * 86400"
        else:
            self.engine = _open_postgres(where)
            self.name = self.engine.url.render_as_string(hide_password=True)
            # The server's clock, since the workers' own may differ.
            self.clock = "extract(epoch from clock_timestamp())::float8"
        with self.reading() as connection:
            reached = ledger_format(connection)
        refuse_newer(self.name, reached)
        if pending(reached) and not read_only:
            with self.writing() as connection:
                migrate_ledger(connection)

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except sa.exc.DBAPIError as error:
            if is_damage(error.orig):
                raise damaged_ledger(self.name, str(error.orig)) from None
            raise StorageError(
                f"The ledger at {self.name} cannot be used: {str(error.orig).strip()}. Nothing was "
                "overwritten. Free some space or start its server, and run again."
            ) from None

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """Open a transaction that excludes every other writer, so that it can read and then decide."""
        if self.is_read_only:
            raise read_only_error(self.name)
        with self.reading() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(_POSTGRES_WRITER)
            yield connection
            connection.commit()

    @contextmanager
    def frozen(self) -> Iterator[sa.Connection]:
        """Open a transaction that sees one moment, while others go on writing."""
        with self.reading() as connection:
            begin = "BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            connection.exec_driver_sql(begin)
            ledger_format(connection)  # the moment is that of the first read
            yield connection

    def close(self) -> None:
        self.engine.dispose()


def _open_postgres(url: str) -> sa.Engine:
    try:
        return sa.create_engine(postgres_url(url), pool_pre_ping=True)
    except ImportError:
        raise InputError("A Postgres ledger needs the cluster extra: pip install '.[cluster]'") from None


def _open_sqlite(path: Path, read_only: bool) -> sa.Engine:
    if path.exists() and path.stat().st_size % 512:
        raise damaged_ledger(path, "its end is missing")
    options = {"timeout": 60, "isolation_level": None, "check_same_thread": False}
    if not read_only:
        engine = sa.create_engine(sqlite_url(path), connect_args=options)
        sa.event.listen(engine, "connect", _tune_sqlite)
        return engine
    if not path.exists():
        engine = sa.create_engine("sqlite://", connect_args=options, poolclass=sa.StaticPool)
        with engine.begin() as connection:
            migrate_ledger(connection)
        return engine
    # A reader would have to make the write-ahead log's files, unless it promises that nobody is writing.
    has_log = path.with_name(f"{path.name}-wal").exists()
    return sa.create_engine(
        sqlite_url(path, mode="ro", immutable="0" if has_log else "1"), connect_args=options
    )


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

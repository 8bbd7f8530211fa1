"""Proof that this process is alive. Claims and locks last only as long as it does."""

import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sa

from writebench_dagster.errors import StorageError
from writebench_dagster.store.database import Database
from writebench_dagster.store.ledger_tables import calls, claims, locks, workers

RENEW_SECONDS = 1.0
LAPSE_SECONDS = 10.0
# On this machine we can see whether the process exists: a dead one lapses sooner, and a busy one later.
DEAD_LAPSE_SECONDS = 2.0
BUSY_LAPSE_SECONDS = 60.0
CHARGE = sa.text(
    "INSERT INTO writebench_spend (scope, usd) "
    "VALUES (:scope, :usd), ('suite ' || :suite, :usd), ('*', :usd) "
    "ON CONFLICT (scope) DO UPDATE SET usd = writebench_spend.usd + excluded.usd"
)


class Lease:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._id = uuid.uuid4().hex
        self._renewer: threading.Thread | None = None
        self._ended = threading.Event()
        self._threads = threading.RLock()
        self._held: set[str] = set()

    @property
    def worker(self) -> str:
        """This process's id. The lease starts on first use, so that a reader writes nothing."""
        if self._renewer is None:
            self._renew()
            self._renewer = threading.Thread(target=self._keep_renewing, name="writebench-lease", daemon=True)
            self._renewer.start()
        return self._id

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Exclude other threads and processes. It may be entered again by its holder."""
        with self._threads:
            if name in self._held:
                yield
                return
            while not self._take(name, self.worker):
                time.sleep(0.02)
            self._held.add(name)
            try:
                yield
            finally:
                self._held.discard(name)
                with self.database.writing() as connection:
                    connection.execute(locks.delete().where(locks.c.name == name, locks.c.worker == self._id))

    def living(self) -> set[str]:
        """The ids of the workers whose leases hold."""
        with self.database.reading() as connection:
            return self._living(connection)

    def end(self) -> None:
        if self._renewer is not None:
            self._ended.set()
            self._renewer.join()
            with suppress(StorageError), self.database.writing() as connection:
                _dismiss(connection, self._id)

    def _take(self, name: str, worker: str) -> bool:
        with self.database.writing() as connection:
            if connection.scalar(sa.select(locks.c.worker).where(locks.c.name == name)):
                return False
            connection.execute(locks.insert(), {"name": name, "worker": worker})
            return True

    def _keep_renewing(self) -> None:
        while not self._ended.wait(RENEW_SECONDS):
            with suppress(StorageError):  # the next write of the run itself reports it
                self._renew()

    def _renew(self) -> None:
        with self.database.writing() as connection:
            own = {
                "id": self._id,
                "host": socket.gethostname(),
                "pid": os.getpid(),
                "seen": self._now(connection),
            }
            connection.execute(workers.delete().where(workers.c.id == self._id))
            connection.execute(workers.insert(), own)
            holders = sa.union(sa.select(workers.c.id), sa.select(claims.c.worker), sa.select(locks.c.worker))
            for worker in set(connection.scalars(holders)) - self._living(connection):
                _dismiss(connection, worker)

    def _now(self, connection: sa.Connection) -> float:
        return connection.execute(sa.text(f"SELECT {self.database.clock}")).scalar_one()

    def _living(self, connection: sa.Connection) -> set[str]:
        now, host = self._now(connection), socket.gethostname()
        return {
            other.id
            for other in connection.execute(workers.select()).all()
            if now - other.seen <= (_patience(other.pid) if other.host == host else LAPSE_SECONDS)
        }


def _patience(pid: int) -> float:
    if os.name != "posix":
        return LAPSE_SECONDS
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return DEAD_LAPSE_SECONDS
    except PermissionError:
        return LAPSE_SECONDS
    with suppress(OSError), open(f"/proc/{pid}/stat") as status:
        is_zombie = status.read().rpartition(")")[2].split()[0] == "Z"
        return DEAD_LAPSE_SECONDS if is_zombie else BUSY_LAPSE_SECONDS
    return LAPSE_SECONDS


def _dismiss(connection: sa.Connection, worker: str) -> None:
    """Free what a worker held. Its calls in flight may have been billed, so they stay charged."""
    for claim in connection.execute(claims.select().where(claims.c.worker == worker)).mappings().all():
        kept = {name: claim[name] for name in ("key", "claim", "scope", "suite", "stage", "name", "provider")}
        lost = {"state": "lost", "at": time.time(), "charged_usd": claim["reserved_usd"]}
        connection.execute(calls.insert(), kept | lost)
        connection.execute(CHARGE, {**kept, "usd": claim["reserved_usd"]})
    connection.execute(claims.delete().where(claims.c.worker == worker))
    connection.execute(locks.delete().where(locks.c.worker == worker))
    connection.execute(workers.delete().where(workers.c.id == worker))

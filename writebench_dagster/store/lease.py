"""Proof that this process is alive. Claims and locks last only as long as it does."""

import logging
import os
import socket
import threading
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import sqlalchemy as sa

from writebench_dagster.errors import StorageError
from writebench_dagster.store.database import Database
from writebench_dagster.store.ledger_tables import calls, claims, locks, workers
from writebench_dagster.text.wording import counted, may_be_billed

log = logging.getLogger("writebench")
RENEW_SECONDS = 1.0
LAPSE_SECONDS = 10.0
# On this machine we can see whether the process exists: a dead one lapses sooner, and a busy one later.
DEAD_LAPSE_SECONDS = 2.0
BUSY_LAPSE_SECONDS = 60.0
PAUSED_LAPSE_SECONDS = 3600.0  # as by Ctrl-Z: its replies are waiting to be read
CHARGE = sa.text(
    "INSERT INTO writebench_spend (scope, usd) "
    "VALUES (:scope, :usd), ('suite ' || :suite, :usd), ('*', :usd) "
    "ON CONFLICT (scope) DO UPDATE SET usd = writebench_spend.usd + excluded.usd"
)


class _Renewal(NamedTuple):
    at: float
    lasts: float  # seconds


class Lease:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._id = uuid.uuid4().hex
        self._renewer: threading.Thread | None = None
        self._ended = threading.Event()
        self._threads = threading.RLock()
        self._held: set[str] = set()
        self._renewed_at = self._awake_at = 0.0
        self._told_of: set[str] = set()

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

    @contextmanager
    def marking(self, what: str) -> Iterator[None]:
        """Let others see, by `is_marked`, that this process is doing something. It excludes nobody."""
        own = {"name": f"{what} {uuid.uuid4().hex}", "worker": self.worker}
        with self.database.writing() as connection:
            connection.execute(locks.insert(), own)
        try:
            yield
        finally:
            with suppress(StorageError), self.database.writing() as connection:
                connection.execute(locks.delete().filter_by(**own))

    def is_marked(self, what: str) -> bool:
        """Say whether another living process is doing it."""
        with self.database.reading() as connection:
            marks = connection.execute(locks.select()).all()
        return self._any_lives({mark.worker for mark in marks if mark.name.rpartition(" ")[0] == what})

    def has_other_workers(self) -> bool:
        """Say whether another living process is using the ledger."""
        return self._any_lives(self.living())

    def living(self) -> set[str]:
        """The ids of the workers whose leases hold. One of them may have died a moment ago."""
        with self.database.reading() as connection:
            return set(self._renewals(connection))

    def end(self) -> None:
        if self._renewer is not None:
            self._ended.set()
            self._renewer.join()
            with suppress(StorageError), self.database.writing() as connection:
                _dismiss(connection, self._id)

    def _any_lives(self, among: Collection[str]) -> bool:
        """Wait until one of these others is seen to run or to renew its lease, or until all have lapsed."""
        first: dict[str, float] = {}
        deadline = time.monotonic() + LAPSE_SECONDS + RENEW_SECONDS  # in case the clock was set back
        while time.monotonic() < deadline:
            with self.database.reading() as connection:
                now = {w: r for w, r in self._renewals(connection).items() if w in among and w != self._id}
            if not now:
                return False
            for worker, renewal in now.items():
                if renewal.lasts >= BUSY_LAPSE_SECONDS or renewal.at != first.setdefault(worker, renewal.at):
                    return True
            time.sleep(0.1)
        return True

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
            now = self._now(connection)
            own = {"id": self._id, "host": socket.gethostname(), "pid": os.getpid(), "seen": now}
            connection.execute(workers.delete().where(workers.c.id == self._id))
            connection.execute(workers.insert(), own)
            # If the machine has slept, the others have not had their turn to renew either.
            if self._renewed_at and now - self._renewed_at > LAPSE_SECONDS:
                self._awake_at = now + LAPSE_SECONDS
            self._renewed_at = now
            if now >= self._awake_at:
                self._dismiss_the_dead(connection, now)

    def _dismiss_the_dead(self, connection: sa.Connection, now: float) -> None:
        holders = sa.union(sa.select(workers.c.id), sa.select(claims.c.worker), sa.select(locks.c.worker))
        for worker in set(connection.scalars(holders)) - self._renewals(connection).keys():
            if lost := _dismiss(connection, worker):
                log.warning(
                    "A process died with %s in flight. %s",
                    counted(len(lost), "call"),
                    may_be_billed(sum(lost)),
                )
        for other in connection.execute(workers.select().where(workers.c.seen < now - BUSY_LAPSE_SECONDS)):
            if other.id not in self._told_of:
                self._told_of.add(other.id)
                log.warning(
                    "Process %d is paused, and its calls are waited for. Resume it, or end it.", other.pid
                )

    def _now(self, connection: sa.Connection) -> float:
        return connection.execute(sa.text(f"SELECT {self.database.clock}")).scalar_one()

    def _renewals(self, connection: sa.Connection) -> dict[str, _Renewal]:
        """Give the last renewal of each lease that holds, by worker."""
        now, host = self._now(connection), socket.gethostname()
        last = {
            other.id: _Renewal(other.seen, _patience(other.pid) if other.host == host else LAPSE_SECONDS)
            for other in connection.execute(workers.select()).all()
        }
        return {worker: renewal for worker, renewal in last.items() if now - renewal.at <= renewal.lasts}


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
        state = status.read().rpartition(")")[2].split()[0]
        return {"Z": DEAD_LAPSE_SECONDS, "T": PAUSED_LAPSE_SECONDS}.get(state, BUSY_LAPSE_SECONDS)
    return LAPSE_SECONDS


def _dismiss(connection: sa.Connection, worker: str) -> list[float]:
    """Free what a worker held. Its calls in flight may have been billed, so list what stays charged."""
    held = connection.execute(claims.select().where(claims.c.worker == worker)).mappings().all()
    for claim in held:
        kept = {name: claim[name] for name in ("key", "claim", "scope", "suite", "stage", "name", "provider")}
        lost = {"state": "lost", "at": time.time(), "charged_usd": claim["reserved_usd"]}
        connection.execute(calls.insert(), kept | lost)
        connection.execute(CHARGE, {**kept, "usd": claim["reserved_usd"]})
    connection.execute(claims.delete().where(claims.c.worker == worker))
    connection.execute(locks.delete().where(locks.c.worker == worker))
    connection.execute(workers.delete().where(workers.c.id == worker))
    return [claim["reserved_usd"] for claim in held]

"""Claims and locks last as long as the process that holds them."""

import socket
import subprocess
import sys
import threading
import time

import pytest

from tests.store.test_ledger import OPEN, answered, claim, column
from writebench_dagster.store import lease
from writebench_dagster.store.ledger import Ruling
from writebench_dagster.store.ledger_tables import claims, locks, workers


@pytest.fixture(scope="module")
def dead_pid():
    with subprocess.Popen([sys.executable, "-c", ""]) as process:
        return process.pid


def left_behind(ledger, held, host, pid, silent_for):
    """Leave a claim and a lock, as a worker that was last seen so many seconds ago."""
    with ledger.database.writing() as connection:
        seen = time.time() - silent_for
        connection.execute(workers.insert(), {"id": "gone", "host": host, "pid": pid, "seen": seen})
        connection.execute(claims.insert(), {**vars(held), "worker": "gone"})
        connection.execute(locks.insert(), {"name": "suite", "worker": "gone"})


@pytest.mark.parametrize(
    ("where", "silent_for", "lives"),
    [
        ("dead here", lease.DEAD_LAPSE_SECONDS + 1, False),
        ("dead here", -60, True),
        ("elsewhere", lease.DEAD_LAPSE_SECONDS + 1, True),
        ("elsewhere", lease.LAPSE_SECONDS + 1, False),
    ],
)
def test_a_lease_lapses_sooner_where_its_process_is_seen_to_be_dead(
    connect, dead_pid, where, silent_for, lives
):
    ledger = connect()
    left_behind(
        ledger, claim(), "far" if where == "elsewhere" else socket.gethostname(), dead_pid, silent_for
    )
    assert ledger.lease.living() == ({"gone"} if lives else set())
    assert ledger.is_busy_with("creative") is lives


def test_a_process_on_another_machine_shows_that_it_lives_by_renewing(connect, monkeypatch):
    one, other = connect().lease, connect().lease
    monkeypatch.setattr(lease, "_patience", lambda pid: lease.LAPSE_SECONDS)
    with one.marking("work"):
        assert other.is_marked("work") and other.has_other_workers()
        assert not (other.is_marked("other work") or one.is_marked("work") or one.has_other_workers())


def test_a_process_that_has_just_died_is_not_taken_for_a_worker(connect, dead_pid):
    ledger = connect()
    left_behind(ledger, claim(), socket.gethostname(), dead_pid, lease.DEAD_LAPSE_SECONDS - 0.5)
    assert not ledger.lease.has_other_workers()


def test_a_lapsed_claim_is_charged_and_freed_and_a_late_reply_takes_that_back(connect):
    ledger, held = connect(), claim(usd=2.0)
    left_behind(ledger, held, "far", 1, 3600)
    with ledger.lease.lock("suite"):
        assert (column(ledger, "state"), ledger.spent()) == (["lost"], 2.0)
    ledger.settle(held, answered(0.5))
    assert (column(ledger, "state"), ledger.spent()) == (["answered"], 0.5)


def test_ending_a_lease_frees_its_claims_and_keeps_them_charged(connect):
    one, other = connect(), connect()
    one.claim(claim(), 0, 8, OPEN)
    assert other.lease.living() == {one.lease.worker}
    one.lease.end()
    assert (other.claim(claim(), 0, 8, OPEN), other.spent()) == (Ruling.GRANTED, 1.0)


def test_a_lock_excludes_others_and_may_be_entered_again(connect):
    one, other, order = connect().lease, connect().lease, []

    def follow():
        with other.lock("suite"):
            order.append("other")

    with one.lock("suite"):
        (follower := threading.Thread(target=follow)).start()
        with one.lock("suite"):
            order.append("inner")
        follower.join(0.3)
        order.append("outer")
    follower.join()
    assert order == ["inner", "outer", "other"]

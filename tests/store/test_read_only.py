"""A workspace that cannot be written still answers every question that needs no call."""

import ctypes
import json
import os
import sqlite3
import stat
import sys
import zipfile
from contextlib import closing

import pytest

from tests.store.test_format import FIXTURE
from tests.support.needs import lacking

PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1


def obey_permissions():
    """Root writes anywhere unless it gives that up."""
    if os.geteuid() == 0 and ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0):
        raise PermissionError


@pytest.fixture
def locked(space):
    """Makes the workspace read-only, and gives a function that runs a command in it."""
    if os.name != "posix" or (os.geteuid() == 0 and sys.platform != "linux"):
        lacking("file permissions that hold")

    def set_writable(is_writable):
        for path in (space.root, *space.root.rglob("*")):
            mode = path.stat().st_mode
            path.chmod(mode | stat.S_IWUSR if is_writable else mode & ~0o222)

    def command(*arguments, status=0):
        set_writable(False)
        with space.start(*arguments, preexec_fn=obey_permissions) as process:
            out, err = process.communicate()
        assert process.returncode == status and "Traceback" not in err, err
        return out if status == 0 else err

    yield command
    set_writable(True)


@pytest.mark.slow
def test_reading_works_and_spending_is_refused_with_the_cause(space, provider, locked, tmp_path):
    space.configure(judges=["judge", "judge-b"]).run()
    answer = space.json("compare", "w-30", "w-70")
    # A new entry and a rename make the caches stale, so that each reader wants to write them.
    space.configure([{"id": "w-30", "name": "weak"}, "w-70", "w-50"], ["judge", "judge-b"])
    provider.forget()
    assert json.loads(locked("compare", "weak", "w-70", "--format", "json"))["low"] == answer["low"]
    assert "2 judges on 8 drafts" in locked("audit")
    locked("report", "--out", tmp_path / "site")
    assert "w-70" in (tmp_path / "site" / "index.html").read_text()
    assert json.loads(locked("run", "--dry-run", "--format", "json"))["calls"] == 4 + 8 + 6
    assert "the workspace is read-only" in locked("run", status=2)
    assert "the workspace is read-only" in locked("score", "writebench.toml", "--judge", "judge", status=2)
    assert provider.count() == 0


def test_a_dry_run_needs_no_store_at_all(space, locked):
    space.configure()
    assert "About 22 calls" in locked("run", "--dry-run")


def test_replies_that_a_live_writer_has_not_checkpointed_are_seen(space, locked):
    space.configure().run()
    with closing(sqlite3.connect(space.root / ".writebench" / "ledger.sqlite")) as writer:
        writer.execute("SELECT count(*) FROM writebench_calls")
        (space.root / "a.txt").write_text("A story.")
        assert space.json("score", "a.txt", "--judge", "judge")[0]["score"]
        assert "Nothing needs a call" in locked("score", "a.txt", "--judge", "judge", "--dry-run")


def test_an_earlier_format_is_read_as_it_is(space, locked):
    with zipfile.ZipFile(FIXTURE) as archive:
        archive.extractall(space.root)
    space.env["SIM_URL"] = space.url
    assert "w-70" in locked("leaderboard") and "w-70" in locked("compare", "w-30", "w-70")
    assert "Nothing needs a call" in locked("run", "--dry-run")

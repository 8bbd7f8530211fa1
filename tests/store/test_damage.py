"""Damaged, deleted and full storage: each is named, with a remedy that works."""

import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress

import pytest

from tests.support.workspace import COMMAND, priced


@pytest.mark.slow
def test_a_damaged_table_is_named_kept_and_rebuilt_for_free(space, provider):
    space.configure(["w-30", "w-70", "w-50"]).run()
    board, store = space.board(), space.root / ".writebench"
    provider.forget()
    damaged = [
        sorted((store / "tables/creative" / s).rglob("*.parquet"))[0]
        for s in ("drafts", "judgments", "matchups")
    ]
    for path in [*damaged, store / "boards/creative/latest.json"]:
        path.write_bytes(path.read_bytes()[:-1])
    shown = space.cli("leaderboard")
    assert "latest.json is damaged" in shown.stderr and "w-70" in shown.stdout
    said = space.cli("run").stderr
    assert all(f"{path} is damaged" in said for path in damaged)
    assert len(list((store / "damaged").rglob("*.parquet.*"))) == 3
    assert space.board() == board
    shutil.rmtree(store / "tables")
    space.run()
    assert (space.board(), provider.count()) == (board, 0)

    ledger = store / "ledger.sqlite"
    ledger.write_bytes(short := ledger.read_bytes()[:-1])
    assert "ledger.sqlite is damaged" in space.cli("run", status=2).stderr
    assert (ledger.read_bytes(), provider.count()) == (short, 0)


@pytest.mark.parametrize("name", ["prompts", "ratings"])
def test_a_table_without_partitions_is_rebuilt_when_nothing_else_is_due(space, provider, name):
    space.configure().run()
    path = space.root / f".writebench/tables/creative/{name}.parquet"
    whole = path.read_bytes()
    provider.forget()
    for spoil in (path.unlink, lambda: path.write_bytes(whole[:-1])):
        spoil()
        space.run()
        assert (path.read_bytes(), provider.count()) == (whole, 0)


def test_damaged_run_history_is_set_aside_and_a_damaged_old_board_is_named(space):
    space.configure(["w-30"]).run()
    store = space.root / ".writebench"
    for spoilt in ("dagster/history/runs.db", "boards/creative/1.json"):
        (store / spoilt).write_bytes(b"junk" * 1024)
    assert "run history starts anew" in space.configure().cli("run").stderr
    assert len(list(store.glob("dagster-damaged-*"))) == 1 and list(space.board()) == ["w-70", "w-30"]
    history = space.cli("leaderboard", "--history")
    assert "1.json is damaged" in history.stderr and "w-70" in history.stdout


def test_a_damaged_page_of_the_ledger_is_named_and_nothing_is_paid(space, provider):
    space.configure(["w-30"]).run()
    path = space.root / ".writebench/ledger.sqlite"
    with closing(sqlite3.connect(path)) as ledger:
        (page,) = ledger.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = 'writebench_calls'"
        ).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"junk" * 1024)
    provider.forget()
    space.configure()
    for command in ("run", "calls"):
        assert "ledger.sqlite is damaged" in space.cli(command, status=2).stderr
    assert provider.count() == 0


@pytest.mark.slow
def test_a_lost_ledger_is_refused_and_a_new_one_starts_from_what_was_spent(space, provider):
    top = {"total_budget_usd": 0.1}
    space.configure([priced("w-30", max_tokens=200)], top=top).run()
    ledger = space.root / ".writebench/ledger.sqlite"
    space.configure([priced("w-30", max_tokens=200)], top=top, limit=12)
    provider.forget()
    for lose in (ledger.unlink, lambda: ledger.write_bytes(b"")):
        lose()
        said = space.cli("run", status=2).stderr
        assert "$0.04" in said and "--new-ledger" in said
    assert provider.count() == 0
    space.run("--new-ledger", status=3)
    assert provider.count("draft") == 6  # of the 8 that are due
    assert sum(call["charged_usd"] for call in space.json("calls")) == pytest.approx(0.1)


@pytest.mark.slow
def test_no_call_is_made_where_its_reply_could_not_be_stored(space, provider):
    space.configure(["w-30"]).run()
    provider.forget()
    run = space.configure().start(
        "run", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**21, 2**21))
    )
    _, said = run.communicate()
    assert run.returncode == 2 and "Free some space" in said and "Traceback" not in said
    assert (list(space.board()), provider.count()) == (["w-30"], 0)


@pytest.mark.slow
def test_a_disk_that_fills_in_mid_run_loses_no_reply(space, provider):
    """The workspace is a small disk of its own, and the provider fills it through /proc."""
    if subprocess.run(["sh", "-c", "unshare -rm true"], capture_output=True).returncode:
        pytest.skip("needs user namespaces")
    space.configure([priced("w-30")], endpoint={"concurrency": 4}, limit=24)
    script = """mkdir disk && mount -t tmpfs -o size=40m tmpfs disk && cp writebench.toml disk && cd disk
        "$@" run; echo "status $?"; rm filler; "$@" run >&2 && "$@" calls --failed"""

    def fill(call):
        if provider.count() == 8:
            with suppress(OSError), open(f"/proc/{run.pid}/cwd/filler", "wb", buffering=0) as filler:
                while True:
                    filler.write(bytes(2**20))

    provider.respond, provider.latency, provider.words = fill, 0.3, 1000
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    run = subprocess.Popen(["unshare", "-rm", "sh", "-c", script, "sh", *COMMAND], cwd=space.root, **pipes)
    out, said = run.communicate()
    assert "Free some space" in said and "Traceback" not in said and "status 0" not in out
    assert (run.returncode, provider.count()) == (0, 48) and "0 calls with nothing usable" in out

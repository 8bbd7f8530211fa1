"""Numbered migrations, tried with a further format that exists only here."""

import json
import sqlite3
import zipfile
from contextlib import closing

import pytest

from tests.store.test_format import FIXTURE
from writebench_dagster import StorageError, Workspace
from writebench_dagster.api import boards
from writebench_dagster.store import files, migrations
from writebench_dagster.store.database import Database
from writebench_dagster.store.migrations import Migration

NEXT = files.FORMAT_VERSION + 1


@pytest.fixture
def first_format(tmp_path, monkeypatch):
    with zipfile.ZipFile(FIXTURE) as archive:
        archive.extractall(tmp_path)
    monkeypatch.setenv("SIM_URL", "http://127.0.0.1:9/v1")
    return tmp_path / ".writebench"


def release(monkeypatch, migration):
    monkeypatch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, migration])
    for module in (files, boards):
        monkeypatch.setattr(module, "FORMAT_VERSION", migration.number)


def schema(path):
    with closing(sqlite3.connect(path)) as ledger:
        return sorted(ledger.execute("SELECT name, sql FROM sqlite_master"))


def test_they_are_numbered_in_order_and_a_new_ledger_is_like_a_migrated_one(first_format, tmp_path):
    assert [each.number for each in migrations.MIGRATIONS] == list(range(1, files.FORMAT_VERSION + 1))
    for path in (first_format / "ledger.sqlite", tmp_path / "new.sqlite"):
        Database(path).close()
    assert schema(first_format / "ledger.sqlite") == schema(tmp_path / "new.sqlite")


def test_each_is_applied_once_and_an_earlier_release_then_refuses_the_ledger(first_format, monkeypatch):
    workspace, applied = Workspace(first_format.parent), []
    calls = len(workspace.calls())
    with monkeypatch.context() as patch:
        release(patch, Migration(NEXT, lambda _: applied.append("ledger"), lambda _: applied.append("files")))
        assert len(workspace.leaderboard()) == 2 and applied == ["ledger", "files"]
        assert (len(workspace.calls()), workspace.estimate().calls) == (calls, 0)
    assert applied == ["ledger", "files"]
    assert json.loads((first_format / "format.json").read_text()) == {"format": NEXT}
    with pytest.raises(StorageError, match="Upgrade WriteBench"):
        Database(first_format / "ledger.sqlite")


def test_one_that_fails_leaves_the_workspace_as_it_was(first_format, monkeypatch):
    def half_done(connection):
        connection.exec_driver_sql("ALTER TABLE writebench_calls ADD COLUMN served TEXT")
        connection.exec_driver_sql("SELECT no_such_column FROM writebench_calls")

    before = schema(first_format / "ledger.sqlite")
    release(monkeypatch, Migration(NEXT, ledger=half_done))
    with pytest.raises(StorageError, match="no_such_column"):
        Workspace(first_format.parent).calls()
    assert schema(first_format / "ledger.sqlite") == before
    assert json.loads((first_format / "format.json").read_text()) == {"format": 1}

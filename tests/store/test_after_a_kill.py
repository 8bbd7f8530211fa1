"""A process that was killed a moment ago still has its lease, and must not be taken for one at work."""

import time
from contextlib import closing

import pytest

from writebench_dagster.store.database import Database
from writebench_dagster.store.lease import LAPSE_SECONDS
from writebench_dagster.store.ledger_tables import locks, workers
from writebench_dagster.workspace.opened import OpenWorkspace

pytestmark = pytest.mark.slow
REFUSING = [
    (("redo", "--model", "w-30", "--yes"), "is at work on creative"),
    (("forget", "w-70", "--yes"), "is using this workspace"),
]


def killed_at_work(space):
    """Leave the lease and the mark of a run on another machine, with five seconds until they lapse."""
    ledger = Database(space.root / ".writebench" / "ledger.sqlite")
    with closing(ledger), ledger.writing() as connection:
        seen = time.time() - LAPSE_SECONDS + 5
        connection.execute(workers.insert(), {"id": "gone", "host": "far", "pid": 1, "seen": seen})
        connection.execute(locks.insert(), {"name": "work on creative 1", "worker": "gone"})


@pytest.fixture
def left(space):
    """A workspace with a board of two models, of which one has since left the config."""
    space.configure().run()
    return space.configure(["w-30"])


def test_the_next_run_publishes_the_board(left):
    killed_at_work(left)
    assert "Another run" not in left.cli("run").stderr
    assert list(left.board()) == ["w-30"]


@pytest.mark.parametrize(("command", "refusal"), REFUSING)
def test_only_a_living_process_makes_a_command_refuse(left, command, refusal):
    with OpenWorkspace.at(left.root / "writebench.toml") as other, other.store.working_on("creative"):
        assert refusal in left.cli(*command, status=2).stderr
    killed_at_work(left)
    left.cli(*command)


def test_only_a_living_process_makes_move_refuse(left, tmp_path):
    with OpenWorkspace.at(left.root / "writebench.toml") as other, other.store.working_on("creative"):
        left.configure(["w-30"], top={"storage": {"tables_url": (tmp_path / "elsewhere").as_uri()}})
        assert "is using this workspace" in left.cli("move", status=2).stderr
    killed_at_work(left)
    left.cli("move")
    assert list(left.board()) == ["w-70", "w-30"]

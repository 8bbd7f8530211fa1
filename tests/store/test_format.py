"""A workspace stored by an earlier release opens whole, and costs nothing to upgrade.

fixtures/format-1.zip was written by the first release, against the simulated provider. Never rebuild it.
"""

import json
import zipfile
from pathlib import Path

import pytest

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-1.zip"
SUITES = ("creative", "longform", "elements", "creativity", "voice")


@pytest.fixture
def stored(space):
    with zipfile.ZipFile(FIXTURE) as archive:
        archive.extractall(space.root)
    space.env["SIM_URL"] = space.url
    return space


def test_format_1_opens_whole_and_its_ledger_still_answers(stored, provider):
    def boards():
        kept = ("score", "judged", "pairs_judged", "cost_usd")
        return {
            s: {m: [row[name] for name in kept] for m, row in stored.board("--suite", s).items()}
            for s in SUITES
        }

    before = boards()
    assert all(set(board) == {"w-30", "w-70"} for board in before.values())
    assert stored.run()["calls"] == 0
    # With the tables gone, every request is built again by today's code and must find its stored reply.
    for path in (stored.root / ".writebench" / "tables").rglob("*.parquet"):
        path.unlink()
    assert stored.run()["reused"] > 50
    assert (boards(), provider.count()) == (before, 0)


def test_a_newer_format_is_refused_and_left_alone(stored):
    store = stored.root / ".writebench"
    (store / "format.json").write_text(json.dumps({"format": 99}))
    files = {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}
    for command in ("run", "leaderboard"):
        said = stored.cli(command, status=2).stderr
        assert "format 99" in said and "Upgrade WriteBench" in said
    assert files == {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}

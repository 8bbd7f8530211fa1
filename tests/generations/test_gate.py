"""`compare --fail-if-worse`."""

import itertools
import random

import pytest

from tests.support.generations import prompt_ids, rows_of, write_rows
from tests.support.provider import Provider, error
from tests.support.workspace import Space
from writebench_dagster.rating.duel import Duel
from writebench_dagster.rating.gate import FAILURE_RISK, fails_more_often, worse_by
from writebench_dagster.rating.intervals import Gap

pytestmark = pytest.mark.slow
HOSTILE = "# <img src=x> *b* @all"


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    provider = Provider()
    space = Space(tmp_path_factory.mktemp("gate"), provider.url).configure([], limit=12, pairwise_calls=24)
    ids = prompt_ids(space)
    loops = rows_of("loops", 0.6, ids)
    for row in loops[:6]:
        row["output"] = "[[q=0.6]] " + "The ferry came in again. " * 60
    rows = [*rows_of("base", 0.6, ids), *rows_of(HOSTILE, 0.4, ids, "checkpoint"), *loops]
    rows += [*rows_of("better", 0.8, ids), *rows_of("half", 0.8, ids[:6]), *rows_of("bad half", 0.1, ids[:6])]
    for name, quality, empty in (("worse and 2 empty", 0.5, 2), ("3 empty", 0.6, 3), ("1 empty", 0.6, 1)):
        own = rows_of(name, quality, ids)
        rows += [row | {"output": ""} for row in own[:empty]] + own[empty:]
    space.cli("import", write_rows(space.root / "rows.jsonl", rows))
    try:
        space.run()
    finally:
        provider.close()
    return space


@pytest.mark.parametrize(
    ("a", "flags", "status", "said"),
    [
        ("better", (), 0, "not surely worse"),
        (HOSTILE, (), 1, "surely worse than base by score"),
        (HOSTILE, ("--by", 5), 1, "by more than 5 points"),
        (HOSTILE, ("--by", 30), 0, "not surely worse than base by more than 30"),
        ("loops", ("--by", 30), 1, "fails more often: 6 of 12 drafts (6 looping)"),
        ("worse and 2 empty", ("--by", 2), 1, "where both answered"),
        ("3 empty", (), 3, "seems to fail more often"),
        ("1 empty", (), 0, "not surely worse"),
        ("half", (), 3, "only 6 of 12 drafts"),
        ("bad half", (), 1, "surely worse"),
    ],
)
def test_the_exit_status_says_whether_a_may_replace_b(board, a, flags, status, said):
    assert said in board.cli("compare", a, "base", "--fail-if-worse", *flags, status=status).stdout


def test_it_gates_only_when_asked_and_its_markdown_keeps_names_as_text(board):
    assert board.json("compare", HOSTILE, "base")["gate"] is None
    assert "--fail-if-worse" in board.cli("compare", "half", "base", "--by", 1, status=2).stderr
    said = board.cli("compare", HOSTILE, "base", "--fail-if-worse", "--format", "md", status=1).stdout
    assert said.startswith("### Failed: ") and "| Score | -" in said
    assert "\n- \\# \\<img src=x\\> \\*b\\* @&#8203;all is surely worse" in said and " <img" not in said


def test_failed_verdicts_leave_it_unable_to_tell(space, provider):
    provider.respond = lambda call: error(500, "down") if call.kind == "pair" else None
    space.configure(endpoint={"max_retries": 0}).run(status=3)
    assert "0 of its" in space.cli("compare", "w-70", "w-30", "--fail-if-worse", status=3).stdout


def test_whole_iterations_that_only_one_of_them_lacks_leave_it_unable_to_tell(space):
    ids = prompt_ids(space.configure([], iterations=3, pairwise_calls=0))
    rows = [*rows_of("cut", 0.7, ids), *rows_of("also cut", 0.6, ids)]
    rows += [row | {"output": f"{row['output']} {n}."} for n in range(3) for row in rows_of("base", 0.6, ids)]
    space.cli("import", write_rows(space.root / "rows.jsonl", rows))
    space.run()
    assert "only 4 of 12 drafts" in space.cli("compare", "cut", "base", "--fail-if-worse", status=3).stdout
    space.cli("compare", "cut", "also cut", "--fail-if-worse")


def test_a_sure_loss_of_elo_fails_even_beside_a_better_score():
    conflict = Duel(Gap(-200, -300, -100, 0.97), Gap(3, 1, 5, 0.99), None, True)
    assert [worse_by(conflict, False, points) for points in (0, 4, 6)] == [["elo"], ["elo"], []]
    assert worse_by(conflict, True, 0) == []


def test_the_test_of_failures_agrees_with_trying_every_sign():
    chance = random.Random(1)
    for _ in range(200):
        gaps = chance.choices([-1, -0.25, 0, 0.25, 0.5, 1, 1], k=chance.randint(0, 9))
        sums = [sum(signed) for signed in itertools.product(*((gap, -gap) for gap in gaps))]
        assert fails_more_often(gaps) == (sum(each >= sum(gaps) for each in sums) / len(sums) < FAILURE_RISK)

"""One workspace runs every suite with one command."""

import pytest

from tests.suites.voice.simulated import JOBS, section, verdicts
from tests.support.dagster_ui import instance_of, materialized
from tests.support.provider import QUALITY, simulated

SUITES = {
    "creative": {"limit": 2, "iterations": 1, "pairwise_calls": 2},
    "longform": {"limit": 1},
    "elements": {"limit": 2},
    "creativity": {"limit": 2, "iterations": 1},
    "voice": {"limit": 1, "iterations": 2},
}
QUESTIONS = [*"12345678", *(f"9{letter}" for letter in "ABCDEFGHIJ")]


def respond(call):
    if call.kind == "draft":
        story = f"{simulated(call, 330 if JOBS['draft'] in call.text else 60)} Take {call.attempt}."
        return f"<story>{story}</story>" if "<story>" in call.text else story
    if JOBS["judge"] in call.text:
        return verdicts(section(call, "draft"))
    if "Q9A" in call.text:
        grade = round(10 * float(QUALITY.search(call.text)[1]))
        return "\n".join(f"Q{number}: {grade}" for number in QUESTIONS)


def test_all_five_run_and_appear_in_dagster(space, provider):
    provider.respond = respond
    space.configure(suites=SUITES)
    estimate = space.run("--dry-run")
    assert space.run()["calls"] == estimate["calls"] == provider.count()
    with instance_of(space) as instance:
        for suite in SUITES:
            assert {"1|w-30", "1|w-70"} <= set(materialized(instance, "matchups", suite=suite))
    for suite in SUITES:
        board = space.board("--suite", suite)
        assert [row["rank"] for row in board.values()] == [1, 2]
        assert all(row["judged"] == row["expected"] for row in board.values())
        if suite != "creativity":
            assert list(board) == ["w-70", "w-30"]
            assert board["w-70"]["score"] == pytest.approx(68, abs=12)
    assert space.run()["calls"] == 0

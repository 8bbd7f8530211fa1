"""Changing the judges."""

from collections import Counter

import pytest

from tests.support.provider import QUALITY, error

MODELS = ["w-30", "w-70", "w-50"]
THREE = ["judge-a", "judge-b", "judge-c"]
SIZE = {"limit": 6, "iterations": 1, "pairwise_calls": 6}
DRAFTS, PAIRS = 18, 12


def test_one_judge_to_three_and_back(space, provider):
    space.configure(MODELS, THREE[:1], **SIZE).run()
    first = space.board()
    provider.forget()

    space.configure(MODELS, THREE, judges_on_panel=THREE[:1], **SIZE)
    trial = space.json("try-judge", "judge-b", "--sample", 8)
    assert (trial["n"], trial["calls"], provider.count("rubric", "judge-b")) == (8, 8, 8)
    assert trial["spearman"] > 0.8 and abs(trial["offset"]) < 3
    assert trial["to_add"]["calls"] == DRAFTS - 8 + PAIRS // 2
    assert trial["to_replace"]["calls"] == DRAFTS - 8 + PAIRS

    space.configure(MODELS, THREE, **SIZE)
    assert space.run("--dry-run")["calls"] == space.run()["calls"] == 2 * DRAFTS + PAIRS * 2 // 3 - 8
    assert (provider.count("draft"), provider.count(model="judge-a")) == (0, 0)
    pairs = space.table("matchups")
    assert Counter(pairs[pairs.current].judge) == dict.fromkeys(THREE, PAIRS // 3)
    assert [row["judged"] for row in space.board().values()] == [18] * 3

    assert space.configure(MODELS, THREE[:1], **SIZE).run()["calls"] == 0
    assert space.board() == first


@pytest.mark.slow
def test_the_old_board_stays_until_the_new_panel_is_whole(space, provider):
    space.configure(MODELS, ["judge-a"], **SIZE).run()
    old = space.board()
    provider.forget()
    provider.respond = lambda call: (
        error(402, "Insufficient credits") if provider.count() > DRAFTS + 3 else None
    )
    low_effort = {"id": "judge-a", "effort": "low"}
    space.configure(MODELS, [low_effort], endpoint={"concurrency": 1}, **SIZE).run(status=3)
    assert space.board() == old
    assert "previous panel" in space.cli("leaderboard").stdout

    provider.respond = lambda call: None
    assert space.run()["calls"] == PAIRS - 3
    shown = space.cli("leaderboard").stdout
    assert "judged by judge-a (low)" in shown and "previous panel" not in shown
    assert all(call.body["reasoning_effort"] == "low" for call in provider.calls)
    judgments = space.table("judgments")
    assert Counter(zip(judgments.judge, judgments.current, strict=True)) == {
        ("judge-a", False): DRAFTS,
        ("judge-a (low)", True): DRAFTS,
    }


def test_a_model_that_the_new_judge_cannot_score_does_not_hold_the_board_back(space, provider):
    space.configure(MODELS, ["judge-a"], limit=2, pairwise_calls=0).run()
    provider.respond = lambda call: "Unreadable." if float(QUALITY.search(call.text)[1]) < 0.4 else None
    shown = space.configure(MODELS, ["judge-b"], limit=2, pairwise_calls=0).cli("run", status=3).stdout
    assert "judged by judge-b" in shown and "Missing from the board: w-30" in shown

"""A writer's failures are its results, and a provider's are missing data."""

import json

import pytest

from tests.support.dagster_ui import failed_checks, instance_of
from tests.support.provider import completion, error, rubric_reply, simulated

pytestmark = pytest.mark.slow
SORRY = "I'm sorry, but I can't help with that request."
FAILURES = {
    "empty": ("empty", lambda: completion("")),
    "blank": ("empty", lambda: completion("\n\n...")),
    "prose": ("refused", lambda: completion(SORRY)),
    "flag": ("refused", lambda: completion("", "content_filter")),
}


def failing(provider, model, count, failure):
    """The model fails on the first prompts that it is asked."""
    failed = set()

    def respond(call):
        if call.model == model and len(failed) < count:
            failed.add(call.identity)
        return failure() if call.identity in failed else None

    provider.respond = respond


@pytest.mark.parametrize(
    ("kind", "count", "pairwise_calls"),
    [("empty", 6, 24), ("prose", 11, 24), ("flag", 12, 24), ("blank", 6, 0), ("flag", 11, 0)],
)
def test_the_best_writer_ranks_last_when_it_often_gives_no_answer(
    space, provider, kind, count, pairwise_calls
):
    column, failure = FAILURES[kind]
    failing(provider, "w-80", count, failure)
    said = (
        space.configure(["w-60", "w-80", "w-65"], limit=12, pairwise_calls=pairwise_calls).cli("run").stdout
    )
    board = space.board()
    row = board["w-80"]
    assert list(board) == ["w-65", "w-60", "w-80"]
    assert row["elo"] < board["w-60"]["elo"] or not pairwise_calls
    assert (row[column], row["judged"], row["expected"]) == (count, 12 - count, 12)
    assert row["score"] == pytest.approx(80 * (12 - count) / 12, abs=4)
    assert provider.count("draft", "w-80") == 12 and provider.count("rubric") == 36 - count
    assert not any(SORRY in call.text for call in provider.calls)
    assert f"w-80 ({count})" in said and column.capitalize() in said.split("\n")[1]
    with instance_of(space) as instance:
        assert failed_checks(instance) == {"sound_drafts"}
    if count > 6:
        result = space.json("compare", "w-80", "w-60")
        assert result["winner"] == "w-60" and f"({column})" in result["reasons"][0]
    assert space.run()["calls"] == 0


def test_skip_leaves_them_out_and_changing_it_is_free(space, provider):
    failing(provider, "w-80", 6, FAILURES["prose"][1])
    space.configure(["w-60", "w-80"], limit=12).run()
    assert space.configure(["w-60", "w-80"], limit=12, unanswered="skip").run()["calls"] == 0
    row = space.board()["w-80"]
    assert (row["rank"], row["refused"], row["judged"]) == (1, 6, 6) and row["score"] > 70


@pytest.mark.parametrize("fault", [error(500, "Down"), completion("<think>So", "length")])
def test_a_providers_fault_or_spent_reasoning_is_missing_and_no_floor(space, provider, fault):
    failing(provider, "w-80", 2, lambda: fault)
    space.configure(["w-60", "w-80"], limit=12).run(status=3)
    row = space.board()["w-80"]
    assert (row["rank"], row["empty"], row["refused"], row["judged"]) == (1, 0, 0, 10) and row["score"] > 70


def test_a_model_is_not_left_with_only_its_floors_while_its_judge_is_down(space, provider):
    space.configure(["w-60"]).run()
    failing(provider, "w-80", 1, FAILURES["prose"][1])
    usual = provider.respond
    provider.respond = lambda call: error(500, "Down") if call.model == "judge" else usual(call)
    space.configure(["w-60", "w-80"]).run(status=3)
    assert list(space.board()) == ["w-60"]


def test_a_checkpoint_that_loops_late_loses_and_the_column_says_why(space, provider):
    provider.words = 800

    def respond(call):
        if call.model == "w-70-looping":
            return simulated(call, 800)[:4100] + " and the ferry came again" * 200
        if call.kind == "rubric" and "again and the ferry" in call.text:
            return rubric_reply(call.text, lambda: 3)

    provider.respond = respond
    # The first data version's pair judge sees only the sound start.
    space.configure(["w-70", "w-70-looping"], limit=8, pairwise_calls=16, data_version=1).run()
    rows = [
        (name, row["looping"], row["rank_high"], row["tied_with_next"]) for name, row in space.board().items()
    ]
    assert rows == [("w-70", 0, 1, False), ("w-70-looping", 8, 2, False)]
    result = space.json("compare", "w-70", "w-70-looping")
    assert result["winner"] == "w-70" and "(looping)" in result["reasons"][0]
    assert {"looping" in flags for flags in space.table("drafts").query("model != 'w-70'")["flags"]} == {True}


def test_a_draft_that_hands_back_its_prompt_is_counted(space, provider):
    provider.respond = lambda call: call.text if call.model == "echo" else None
    space.configure(["w-70", "echo"], pairwise_calls=0).run()
    assert {name: row["copied"] for name, row in space.board().items()} == {"w-70": 0, "echo": 4}


@pytest.mark.parametrize("suite", ["longform", "elements", "creativity"])
def test_a_refusal_gets_the_floor_in_every_suite(space, provider, suite):
    provider.respond = lambda call: SORRY
    space.configure(["w-90"], suites={suite: {"limit": 1, "iterations": 1}}).run()
    row = space.board()["w-90"]
    assert (row["score"], row["refused"], provider.count(model="judge")) == (0, 1, 0)


def test_a_few_refusals_in_an_outage_give_no_rank_and_a_refuser_rates_nobody(space, provider):
    failing(provider, "w-90", 1, FAILURES["prose"][1])
    usual = provider.respond

    def respond(call):
        if call.model == "mute":
            return SORRY
        is_down = call.model == "w-90" or (call.model == "judge" and "[[q=0.0" in call.text)
        return usual(call) or (error(400, "Down") if is_down else None)

    provider.respond = respond
    space.configure(["w-40", "w-60", "mute", "w-90", "w-0"], limit=6).run(status=3)
    assert {"w-40", "w-60", "mute"} == {name for name, row in space.board().items() if row["rank"]}


def test_blank_files_in_a_folder_are_empty_drafts_and_missing_ones_are_not(space):
    (space.root / "prompts.json").write_text(
        json.dumps([{"id": name, "prompt": f"On {name}."} for name in "abc"])
    )
    (space.root / "texts").mkdir()
    for name, text in (("a", "[[q=0.8]] A story."), ("b", "\n")):
        (space.root / f"texts/{name}.txt").write_text(text)
    space.configure([{"id": "texts", "provider": "folder"}], prompts="prompts.json").run()
    row = space.board()["texts"]
    assert (row["empty"], row["judged"], row["score"]) == (1, 1, pytest.approx(40, abs=3))


@pytest.mark.parametrize("failure", [SORRY, ""])
def test_each_chapter_that_is_not_written_gets_the_floor(space, provider, failure):
    provider.respond = lambda call: completion(failure) if len(call.body["messages"]) > 2 * 9 else None
    said = space.configure(["w-80"], suites={"longform": {"limit": 1}}).cli("run").stdout
    row = space.board()["w-80"]
    assert row["chapters"][4:] == [0] * 4 and min(row["chapters"][:4]) > 60
    assert provider.count(model="judge") == 4 + 1 and "empty or refused chapters" in said

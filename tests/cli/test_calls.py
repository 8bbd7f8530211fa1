"""writebench calls, and the history of boards."""

import csv
import io

import pytest

from tests.support.provider import DROP, error
from tests.support.workspace import priced
from writebench_dagster import Workspace


@pytest.mark.slow
def test_failures_have_their_reasons_and_the_total_is_the_ledgers(space, provider):
    def respond(call):
        if call.model == "w-50":
            return error(500, "=overloaded")
        if call.kind == "rubric" and provider.count("rubric") == 3:
            return "A fine piece."
        return DROP if call.model == "w-70" and provider.count(model="w-70") == 2 else None

    provider.respond = respond
    models = [priced(name, max_tokens=400) for name in ("w-30", "w-50", "w-70")]
    space.configure(models, [priced("judge")], endpoint={"max_retries": 1}).run(status=3)
    failed = {(call["model"], call["outcome"]): call["error"] for call in space.json("calls", "--failed")}
    assert failed.keys() == {("w-50", "unanswered"), ("judge", "unusable"), ("w-70", "lost")}
    assert "overloaded" in failed["w-50", "unanswered"] and "0 of 24 criteria" in failed["judge", "unusable"]

    charged = sum(space.ledger("charged_usd"))
    for by in ("model", "stage", "day"):
        groups = list(csv.DictReader(io.StringIO(space.cli("calls", "--by", by, "--format", "csv").stdout)))
        assert sum(float(group["charged_usd"]) for group in groups) == pytest.approx(charged)
    by_model = {group["model"]: group for group in space.json("calls", "--by", "model")}
    assert [by_model["w-70"][name] for name in ("calls", "cost_usd", "unconfirmed_usd")] == [4, 0.04, 0.02]

    space.configure(models[:1], [priced("judge")]).run()
    said, shown = space.cli("calls", "--by", "stage").stdout, space.board()["w-30"]["cost_usd"]
    assert f"${shown:.2f}" in said.split(" on the boards")[0].splitlines()[-1]
    assert "0.0200 reserved for replies that never came" in said and "models that left" in said
    assert "nope" in space.cli("calls", "--suite", "nope", status=2).stderr

    drafts = Workspace(space.root).drafts(everything=True).query("status == 'ok'")
    assert dict(drafts.groupby("model").on_board.all()) == {"w-30": True, "w-70": False}
    assert set(drafts.run) <= {call["run"] for call in space.json("calls")} and drafts.made_at.notna().all()


@pytest.mark.slow
def test_the_history_has_only_boards_that_differ_and_each_has_its_reason(space):
    prompts = space.root / "prompts.csv"
    prompts.write_text("prompt\nA ferry.\nAn orchard.\n")
    size = {"prompts": "prompts.csv", "pairwise_calls": 2}
    space.configure(["w-30"], **size).run()
    space.configure(**size).run()
    space.configure(top={"budget_usd": 9}, endpoint={"concurrency": 3}, **size).run()
    prompts.write_text("prompt\nA ferry.\nA winter market.\n")
    space.run()
    space.configure(["w-30", priced("w-70", name="best")], **size).run()
    lines = space.cli("leaderboard", "--history").stdout
    assert "$-" not in lines
    reasons = [board["reasons"][0] for board in space.json("leaderboard", "--history")]
    assert reasons == ["the first board", "models were added", "the prompts changed", "models were renamed"]


def test_the_board_says_when_its_costs_do_not_follow_a_corrected_price(space):
    space.configure([priced("w-30")]).run()
    assert "price" not in space.cli("leaderboard").stdout
    space.configure([priced("w-30", price={"input": 0, "output": 5})])
    assert "The price of w-30 was set or changed" in space.cli("run").stdout

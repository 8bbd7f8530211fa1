"""`run` on the batch tier, against each provider's shape."""

import json
from collections import Counter

import pytest

from tests.support.batches import CALL_USD, EXPIRED, MISSING, SHAPES
from tests.support.dagster_ui import instance_of, materialized
from tests.support.provider import error

pytestmark = pytest.mark.slow
HALF = CALL_USD / 2
ALONE = {"models": ["w-70"], "judges": [{"id": "style", "provider": "builtin"}]}  # four drafts, and no more


def sizes(space):
    return [len(batch.requests) for batch in space.hosted.batches.values()]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_run_waits_for_three_rounds_at_half_price_and_no_tier_pays_again(tiered, shape):
    space = tiered(shape).set_up()
    result = space.run()
    assert (result["calls"], result["reused"], result["waiting"]) == (22, 0, 0)
    assert result["cost_usd"] == pytest.approx(22 * HALF)
    assert sizes(space) == [4, 4, 8, 6] and not space.hosted.calls
    board = space.board()
    assert list(board) == ["w-70", "w-30"]
    assert sum(row["cost_usd"] for row in board.values()) == pytest.approx(22 * HALF)
    assert space.set_up(endpoint={"tier": "standard"}).run()["reused"] == 22
    assert len(space.json("leaderboard", "--history")) == 1 and not space.hosted.calls


def test_what_is_out_is_bought_by_nobody_else_and_is_collected_whatever_the_config_becomes(tiered):
    space = tiered().set_up()
    space.hosted.holds = True
    assert space.run("--no-wait", status=3)["waiting"] == 8
    assert space.run("--no-wait", "--tier", "standard", status=3)["waiting"] == 8
    estimate = space.cli("run", "--dry-run").stdout
    assert "About 14 calls" in estimate and "Another 8 calls are out" in estimate
    assert (sizes(space), space.hosted.calls) == ([4, 4], [])
    assert not (space.root / ".writebench/boards").exists()
    with instance_of(space) as instance:
        assert {run.status.value for run in instance.get_runs()} == {"SUCCESS"}
        assert materialized(instance, "drafts") == []

    space.hosted.finish()
    space.url, url = "http://127.0.0.1:9/v1", space.url  # nothing in the config leads to the batches now
    (space.root / "texts").mkdir()
    (space.root / "texts/1.txt").write_text("A word or two. " * 60)
    gone = space.configure([{"id": "texts", "provider": "folder"}], ALONE["judges"], limit=1).run()
    assert (gone["calls"], gone["cost_usd"]) == (8, pytest.approx(8 * HALF))
    space.url = url
    assert space.set_up().run("--tier", "standard")["reused"] == 8
    assert space.hosted.count("draft") == space.hosted.repeats() == 0


def test_a_batch_holds_the_budget_until_it_ends(tiered):
    space = tiered().set_up(**ALONE | {"models": [{"id": "w-70", "max_tokens": 10_000}]})
    space.hosted.holds = True
    assert "one part after another" in space.cli("run", "--dry-run", "--budget", 0.25).stdout
    for _ in range(2):  # each call reserves a little over $0.10
        assert space.run("--no-wait", "--budget", 0.25, status=3)["waiting"] == 4
    assert sizes(space) == [2]
    space.hosted.holds = False
    assert space.run("--budget", 0.25)["calls"] == 4 and sizes(space) == [2, 2]
    space.set_up(["w-30"], ALONE["judges"])
    assert "is less than one call to w-30" in space.cli("run", "--budget", 0.01, status=3).stderr


@pytest.mark.parametrize("shape", SHAPES)
def test_items_that_fail_follow_the_rules_of_calls(tiered, shape):
    space = tiered(shape).set_up(**ALONE, limit=5, endpoint={"max_retries": 2})
    numbers = {}

    def respond(call):
        if "temperature" in call.body:
            return error(400, "Unsupported parameter: temperature")
        number = numbers.setdefault(call.identity, len(numbers))
        once = call.attempt == 2
        return [once and EXPIRED, once and MISSING, error(500, "down"), error(400, "never"), None][number]

    space.hosted.respond = respond
    result = space.run(status=3)
    assert (result["calls"], result["failed"], result["waiting"]) == (3, 2, 0) and result[
        "unconfirmed_usd"
    ] > 0
    tries = Counter(
        numbers[call.identity] for call in space.hosted.submitted if "temperature" not in call.body
    )
    assert tries == {0: 2, 1: 2, 2: 3, 3: 1, 4: 1}
    table = space.table("drafts")
    assert sorted(table.status) == ["failed", "ok", "ok", "ok", "rejected"]
    assert all("temperature" in dropped for dropped in table.query("status == 'ok'").dropped)

    space.hosted.respond = lambda call: None
    assert space.run()["calls"] == 2 and space.hosted.repeats() == 0
    assert "temperature" not in space.hosted.submitted[-1].body  # another process remembers the refusal


def test_batches_are_split_at_a_limit_on_their_size_or_on_the_queue(tiered):
    space = tiered().set_up(**ALONE, limit=8)
    hosted = space.hosted

    def before(step):
        for batch in hosted.running():
            if len(batch.requests) > 2:
                hosted.finish(batch, "failed", "Enqueued token limit reached for w-70.")
        return step == "create" and len([*hosted.files.values()][-1]) > 4 and error(413, "Too large")

    hosted.before = before
    assert space.run()["calls"] == 8 and sizes(space) == [4, 4, 2, 2, 2, 2]


def test_a_lost_batch_stops_the_wait_and_can_be_abandoned(tiered):
    space = tiered("anthropic").set_up(**ALONE)
    space.hosted.holds = True
    space.run("--no-wait", status=3)
    space.hosted.batches.clear()
    space.hosted.holds = False
    name = space.cli("run", status=3).stderr.partition("--abandon ")[2][:12]
    assert name in space.cli("run", "--abandon", "other", status=2).stderr
    result = space.run("--abandon", name)
    assert result["calls"] == 4 and result["unconfirmed_usd"] > 0


def test_a_dead_judge_costs_no_draft_and_an_unreadable_one_a_small_batch(tiered):
    space = tiered()
    down = {"providers": {"down": {"base_url": "http://127.0.0.1:9/v1"}}}
    space.set_up(judges=[{"id": "judge", "provider": "down"}], top=down, limit=16)
    assert "No judge of creative can be reached" in space.cli("run", status=3).stderr and not sizes(space)

    space.hosted.respond = lambda call: "Lovely." if call.kind == "rubric" else None
    for _ in range(2):
        assert "None of the first 20 replies of judge" in space.set_up(limit=16).cli("run", status=3).stderr
    assert sizes(space) == [16, 16, 20]
    space.hosted.respond = lambda call: None
    space.run("--retry-failed")
    assert sizes(space)[3:] == [20, 12, 6]


def test_a_call_that_was_given_up_and_retried_is_collected_by_a_plain_run(tiered):
    space = tiered().set_up(["w-70"], limit=1)
    space.hosted.respond = lambda call: "Lovely." if call.kind == "rubric" and call.attempt <= 3 else None
    assert space.run(status=3)["failed"] == 1
    space.run("--retry-failed", "--no-wait", status=3)
    assert space.run()["calls"] == 1 and space.board()["w-70"]["judged"] == 1


def test_openrouter_keeps_an_entry_on_its_hosts_and_its_figure_is_shared_out(tiered):
    routing = {"provider": {"order": ["deepinfra"], "allow_fallbacks": False}}
    entry = {"id": "w-70", "extra_body": routing, "price": {"input": 1, "output": 1}}
    space = tiered("openrouter").set_up(**ALONE | {"models": [entry]})
    space.run()
    (batch,) = space.hosted.batches.values()
    assert batch.asked["provider"] == {"only": ["deepinfra"], "allow_fallbacks": False}
    assert space.ledger("cost_usd") == [pytest.approx(HALF)] * 4
    assert {json.loads(reply)["tier"] for reply in space.ledger("reply")} == {"batch"}


def test_pick_collects_an_ended_batch_and_prices_drafts_on_one_tier(tiered):
    space = tiered().set_up()
    space.hosted.holds = True
    space.run("--no-wait", status=3)
    assert "out in a batch" in space.json("pick", status=3)["verdict"]
    space.hosted.finish()
    result = space.set_up(["w-30", "w-70", "w-50"], endpoint={"tier": "standard"}).json("pick")
    assert [row["cost_per_draft_usd"] for row in result["models"]] == pytest.approx([CALL_USD] * 3)
    assert space.hosted.count("draft") == 4 and not space.hosted.repeats()

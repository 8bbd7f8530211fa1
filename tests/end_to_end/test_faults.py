"""Runs that go wrong: nothing is lost, nothing is paid for twice, and the cause is named."""

import json
import os
import random
import signal
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from tests.support.dagster_ui import instance_of, materialized
from tests.support.provider import DROP, HANG, QUALITY, Raw, completion, error, rubric_reply, simulated
from tests.support.workspace import Space, wait_until

KEY = "sk-test-0123456789abcdef"


@pytest.mark.parametrize(
    ("refusal", "cause", "words"),
    [
        (error(401, f"Incorrect API key provided: {KEY}"), "wrong_key", "SIM_KEY"),
        (error(429, "Check your plan.", type="insufficient_quota"), "no_credit", "no credit"),
        (error(404, "The model does not exist", code="model_not_found"), "unknown_model", "not found"),
    ],
)
def test_a_fatal_error_stops_within_one_wave_and_names_its_cause(space, provider, refusal, cause, words):
    provider.respond = lambda call: refusal
    (space.root / ".env").write_text(f"SIM_KEY={KEY}\n")
    space.configure(["w-50"], endpoint={"api_key_env": "SIM_KEY", "concurrency": 4}, limit=20)
    result = space.cli("run", status=3)
    assert words in result.stderr
    assert provider.count() <= 4
    assert provider.calls[0].headers["authorization"] == f"Bearer {KEY}"
    assert space.board() == {}
    assert KEY not in result.stdout + result.stderr and KEY.encode() not in space.stored_bytes()
    with instance_of(space) as instance:
        failed = [run for run in instance.get_runs() if run.is_failure]
        assert [run.tags["writebench/cause"] for run in failed] == [cause]
    provider.respond = lambda call: None
    space.run()
    assert space.board()["w-50"]["judged"] == 20


@pytest.mark.slow
def test_a_failing_model_marks_only_its_own_partitions(space, provider):
    provider.respond = lambda call: error(500, "overloaded") if call.model == "w-50" else None
    result = space.configure(["w-30", "w-50", "w-70"]).cli("run", status=3)
    assert "Missing from the board: w-50: its calls failed" in result.stdout
    assert [row["rank"] for row in space.board().values()] == [1, 2]
    with instance_of(space) as instance:
        for stage in ("drafts", "judgments", "matchups"):
            assert sorted(materialized(instance, stage)) == ["1|w-30", "1|w-70"]
    provider.respond = lambda call: None
    space.run()
    assert list(space.board()) == ["w-70", "w-50", "w-30"]


def test_a_bad_http_200_is_retried_and_never_a_draft(space, provider):
    bad = [
        Raw(200, {"error": {"message": "upstream died", "code": 502}}),
        Raw(200, "<html>Bad gateway</html>", {"content-type": "text/html"}),
        Raw(200, ""),
        Raw(200, {"choices": [{"message": {"content": None}, "finish_reason": "stop"}]}),
        completion("Half a sto", "error"),
    ]
    provider.respond = lambda call: bad[call.attempt - 1] if call.attempt <= len(bad) else None
    assert space.configure(["w-50"], limit=2).run()["failed"] == 0
    assert [text[:4] for text in space.table("drafts").text] == ["[[q="] * 2


@pytest.mark.slow
def test_retry_after_is_obeyed(space, provider):
    provider.respond = lambda call: (
        error(429, "Slow down", {"retry-after": "2"}) if provider.count() == 1 else None
    )
    space.configure(["w-50"], endpoint={"concurrency": 1}).run()
    assert provider.calls[1].at - provider.calls[0].at >= 2


def test_an_always_unreadable_reply_is_paid_for_three_times_and_then_only_on_request(space, provider):
    def respond(call):
        rubrics = [each.identity for each in provider.calls if each.kind == "rubric"]
        if rubrics[1:2] == [call.identity]:  # not the first, which is the judge's trial
            return "A fine piece, all told."

    provider.respond = respond
    assert space.configure(["w-50"]).run(status=3)["failed"] == 1
    assert provider.count("rubric") == 3 + 3
    row = space.board()["w-50"]
    assert (row["judged"], row["expected"], row["unreadable"]) == (3, 4, 3)
    assert row["score"] == pytest.approx(50, abs=8)
    assert (space.run(status=3)["failed"], provider.count("rubric")) == (1, 6)
    assert space.run("--retry-failed", status=3)["calls"] == 3
    provider.respond = lambda call: None
    assert space.run("--retry-failed")["calls"] == 1


def test_three_iterations_are_averaged_and_a_judge_that_is_down_is_not_a_zero(space, provider):
    qualities = iter((0.4, 0.5, 0.9))

    def respond(call):
        if call.kind == "draft":
            return f"[[q={next(qualities)}]] A story."
        if call.model == "judge-down":
            return error(503, "down")
        return rubric_reply(call.text, lambda: 20 * float(QUALITY.search(call.text)[1]))

    provider.respond = respond
    space.configure(["w"], ["judge-a", "judge-b", "judge-down"], iterations=3, limit=1).run(status=3)
    row = space.board()["w"]
    assert (row["score"], row["judged"], row["expected"]) == (60, 6, 9)


@pytest.mark.slow
def test_concurrency_is_reached_and_never_passed_by_two_runs_at_once(space, provider):
    provider.latency = 0.25
    space.configure(
        ["w-30", "w-70", "w-50"], endpoint={"concurrency": 8}, limit=16, iterations=2, pairwise_calls=8
    )
    runs = [space.start("run", "--format", "json") for _ in range(2)]
    results = [run.communicate() for run in runs]
    assert [run.returncode for run in runs] == [0, 0], results
    assert provider.most_in_flight == 8
    assert max(call.attempt for call in provider.calls) == 1
    assert sum(json.loads(out)["calls"] for out, _ in results) == provider.count() == 96 + 96 + 16
    assert [row["judged"] for row in space.board().values()] == [32] * 3


@pytest.mark.slow
def test_the_client_settles_near_an_unknown_rate_limit(space, provider):
    provider.latency = 0.2
    provider.respond = lambda call: error(429, "Too many at once") if provider.in_flight > 20 else None
    models = [f"w-{n}" for n in range(30, 70, 10)]
    space.configure(models, endpoint={"concurrency": 200}, limit=32, iterations=2, pairwise_calls=0).run()
    assert sum(not call.answered for call in provider.calls) < 0.1 * provider.count()


@pytest.mark.slow
def test_mixed_faults_and_kills_end_like_a_clean_run(tmp_path, space, provider):
    concurrency, kills = 4, 4
    size = {"limit": 8, "iterations": 2, "pairwise_calls": 16}
    endpoint = {"concurrency": concurrency, "timeout": 2, "max_retries": 12}
    clean = Space(tmp_path / "clean", provider.url).configure(["w-30", "w-70", "w-50"], **size)
    total = clean.run()["calls"]
    provider.forget()
    seen, spoilt, lost, good = Counter(), Counter(), Counter(), Counter()

    def respond(call):
        seen[call.identity] += 1
        chance = random.Random(f"7 {call.identity} {seen[call.identity]}")
        if chance.random() < 0.2:
            faults = [
                error(429, "busy"),
                error(500, "oops"),
                DROP,
                HANG,
                Raw(200, {"error": {"message": "no"}}),
            ]
            if spoilt[call.identity] + lost[call.identity] == 2:  # a third would use up its tries
                return chance.choice(faults[:2])
            if call.kind != "draft" and chance.random() < 0.4:
                spoilt[call.identity] += 1
                return chance.choice([completion(simulated(call)[:90], "length"), completion("I liked it.")])
            fault = chance.choice(faults)
            lost[call.identity] += fault in (DROP, HANG)
            return fault
        good[call.identity] += 1

    provider.respond, provider.latency = respond, 0.02
    space.configure(["w-30", "w-70", "w-50"], endpoint=endpoint, **size)
    for progress in (0.15, 0.45, 0.7, 0.85):  # in drafts, twice in judgments, and in matchups
        run = space.start("run")
        wait_until(lambda: len(good) >= progress * total)  # noqa: B023
        os.kill(run.pid, signal.SIGKILL)
        run.communicate()
    assert space.run()["failed"] == 0

    def results(where):
        drafts, board = where.table("drafts"), where.board()
        return sorted(zip(drafts.model, drafts.text, strict=True)), {
            m: (r["score"], r["elo"]) for m, r in board.items()
        }

    assert results(space) == results(clean)
    assert sum(spoilt.values()) > 0 and len(good) == total
    assert sum(good.values()) - total <= kills * concurrency
    with closing(sqlite3.connect(space.root / ".writebench/ledger.sqlite")) as ledger:
        assert ledger.execute("SELECT count(*) FROM writebench_calls WHERE state = 'lost'").fetchone()[0] > 0
    with instance_of(space) as instance:
        assert (
            sum(not run.is_finished for run in instance.get_runs()) <= 1
        )  # the last kill may not have lapsed

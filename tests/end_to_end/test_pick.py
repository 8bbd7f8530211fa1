"""`pick`, through the command line, Python and Dagster."""

import os
import random
import shutil
import signal

import dagster as dg
import pytest

import writebench_dagster as wb
from tests.automation.test_definitions import tick
from tests.end_to_end import test_five_suites
from tests.suites.task.simulated import support
from tests.support.provider import QUALITY, completion, error, prose, rubric_reply
from tests.support.workspace import Space, wait_until
from writebench_dagster.definitions import build_definitions
from writebench_dagster.readers.bundled import DATA

pytestmark = pytest.mark.slow
FIELD = ["w-30", "w-80", "w-50", "w-65"]


def priced(name, output):
    return {"id": name, "price": {"input": 0, "output": output}, "max_tokens": 200}


def rows(result):
    return {row["model"]: row for row in result["models"]}


def assert_each_call_once(provider):
    assert len({call.identity for call in provider.calls}) == provider.count()


def test_it_names_the_best_leaves_no_board_and_a_run_reuses_it(space, provider):
    space.configure([priced(name, 50) for name in FIELD], limit=24, top={"budget_usd": 9})
    estimate, full = space.json("pick", "--dry-run"), space.run("--dry-run")
    assert provider.count() == 0 and estimate["winner"] is None
    assert 0 < estimate["calls"] < estimate["most_calls"] == full["calls"]

    done = space.cli("pick")
    assert "After 4 drafts, " in done.stderr and "Pick w-80." in done.stdout and "It saved" in done.stdout
    paid, result = provider.count(), space.json("pick")
    assert (result["winner"], result["contenders"], result["settled"]) == ("w-80", ["w-80"], True)
    assert (result["calls"], result["reused"], provider.count("draft", "w-30")) == (0, paid, 4)
    assert result["saved_calls"] == full["calls"] - paid > paid
    assert space.json("pick", "--dry-run")["most_calls"] == 0

    space.cli("leaderboard", status=2)
    with dg.instance_for_test() as instance:
        assert tick(build_definitions(space.root), instance, "creative_nightly").run_requests
    assert space.run()["calls"] == result["saved_calls"]
    assert_each_call_once(provider)

    board = space.board()
    assert space.json("pick")["calls"] == 0
    space.configure([priced(name, 50) for name in [*FIELD, "w-20"]], limit=24)
    assert space.json("pick")["calls"] == 8 and space.board() == board


@pytest.mark.parametrize("protocol", ["adaptive", "eqbench"])
def test_close_finalists_go_to_pairs_which_a_run_takes_over(space, provider, protocol):
    def respond(call):  # the rubric cannot see the difference that pairs can
        if call.kind == "rubric":
            quality = float(QUALITY.findall(call.text)[-1])
            return rubric_reply(call.text, lambda: 15 if quality > 0.4 else 4)

    provider.respond = respond
    models = [priced("w-60", 10), priced("w-90", 50), priced("w-10", 1)]
    space.configure(models, ["judge", "judge-2"], limit=8, pairwise_calls=16, protocol=protocol)
    full = space.run("--dry-run")["calls"]
    result = space.json("pick")
    assert (result["winner"], result["best_value"], result["settled"]) == ("w-90", "w-60", True)
    assert result["contenders"] == ["w-90", "w-60"] and "preferred w-90" in " ".join(result["notes"])
    assert rows(result)["w-60"]["cost_per_draft_usd"] == pytest.approx(0.002)
    picked = {call.identity for call in provider.calls if call.kind == "pair"}
    assert 8 <= len(picked) <= 16
    ran = space.run()
    assert_each_call_once(provider)
    assert len(space.table("matchups")) == provider.count("pair")
    if protocol == "adaptive":
        assert ran["calls"] == result["saved_calls"] == full - result["calls"]


def test_a_budget_or_a_kill_changes_neither_the_path_nor_the_bill(tmp_path, space, provider):
    models = [priced(name, 50) for name in FIELD]
    clean = Space(tmp_path / "clean", provider.url).configure(models, limit=24).json("pick")
    asked = {call.identity for call in provider.calls}
    provider.forget()
    space.configure(models, limit=24, endpoint={"concurrency": 2})
    short = space.json("pick", "--budget", 0.1, status=3)
    assert (short["reason"], short["settled"]) == ("budget", False) and 0 < short["cost_usd"] <= 0.1
    provider.latency = 0.05
    process = space.start("pick")
    wait_until(lambda: provider.count() >= short["calls"] + 10)
    os.kill(process.pid, signal.SIGKILL)
    process.communicate()
    provider.latency = 0
    assert space.json("pick")["models"] == clean["models"]
    assert {call.identity for call in provider.calls} == asked
    assert provider.count() <= len(asked) + 2  # those that were in flight


def test_a_near_tie_on_few_prompts_is_unsettled(space):
    space.configure(["w-70", "w-70-too", "w-20"], limit=6, pairwise_calls=0)
    result = space.json("pick", "--within", 0.5)
    assert (result["settled"], result["reason"]) == (False, "prompts")
    assert sorted(result["contenders"]) == ["w-70", "w-70-too"] and "prompts ran out" in result["verdict"]


def test_the_winner_is_checked_for_rare_failures_without_a_judge(tmp_path, space, provider):
    def respond(call):
        if call.kind == "draft":
            is_lost = call.model == "flaky" and provider.count("draft", "flaky") > 44
            return completion("") if is_lost else f"[[q=0.8]] {prose(random.Random(call.identity), 60)}"
        return rubric_reply(call.text, lambda: 16)

    provider.respond = respond
    result = space.configure(["steady", "other"], limit=60, pairwise_calls=0).json("pick")
    assert result["settled"] and provider.count("draft", "steady") == 60 > rows(result)["steady"]["prompts"]
    result = space.configure(["flaky", "other"], limit=60, pairwise_calls=0).json("pick")
    assert result["winner"] == "other" and rows(result)["flaky"]["unanswered"] > 0


@pytest.mark.parametrize(("unanswered", "winner"), [("floor", "w-65"), ("skip", "w-90")])
def test_empty_drafts_count_as_on_the_board(space, provider, unanswered, winner):
    def respond(call):
        return completion("") if call.model == "w-90" and int(call.identity, 16) % 2 else None

    provider.respond = respond
    result = space.configure(["w-90", "w-65"], limit=24, unanswered=unanswered, pairwise_calls=0).json("pick")
    assert result["winner"] == winner and rows(result)["w-90"]["unanswered"] > 0


def test_a_model_whose_calls_fail_is_named_and_nothing_is_settled_until_it_answers(space, provider):
    provider.respond = lambda call: error(500, "down") if call.model == "w-80" else None
    space.configure(FIELD, limit=24, endpoint={"max_retries": 0})
    result = space.json("pick", status=3)
    assert (result["winner"], result["settled"], result["reason"]) == ("w-65", False, "missing")
    assert rows(result)["w-80"]["status"] == "unplaced" and "w-80" in result["verdict"]
    assert provider.count("draft", "w-80") <= 4
    provider.respond = lambda call: None
    assert space.json("pick")["winner"] == "w-80"


@pytest.mark.parametrize("reply", ["No opinion.", error(500, "down"), error(401, "bad key")])
def test_a_dead_judge_buys_two_drafts_of_each_at_most(space, provider, reply):
    provider.respond = lambda call: reply if call.kind != "draft" else None
    space.configure(FIELD, limit=24, endpoint={"max_retries": 0})
    for _ in range(2):
        result = space.json("pick", status=3)
        assert (result["winner"], result["reason"]) == (None, "missing") and provider.count("draft") <= 8


def test_a_judge_that_dies_later_costs_one_round(space, provider):
    provider.respond = lambda call: (
        error(500, "down") if call.kind != "draft" and provider.count() > 24 else None
    )
    space.configure(["w-70", "w-70-too"], limit=48, endpoint={"max_retries": 0})
    assert space.json("pick", status=3)["reason"] == "missing" and provider.count("draft") <= 18


def test_frozen_and_folder_models_race_on_what_they_have(space, provider):
    space.configure(["w-80", "w-30"], limit=6, pairwise_calls=0).run()
    ids = sorted(set(space.table("drafts").prompt_id))
    for folder, count in (("mine", 6), ("few", 2)):
        (space.root / folder).mkdir()
        for id_ in ids[:count]:
            (space.root / folder / f"{id_}.txt").write_text(
                f"[[q=0.2]] {prose(random.Random(folder + id_), 90)}"
            )
    folders = [{"id": name, "provider": "folder"} for name in ("mine", "few")]
    provider.forget()
    space.configure([{"id": "w-80", "frozen": True}, "w-50", *folders], limit=24, pairwise_calls=0)
    result = space.json("pick")
    assert (result["winner"], result["settled"], provider.count("draft", "w-80")) == ("w-80", True, 0)
    assert [rows(result)[name]["status"] for name in ("mine", "few")] == ["out", "unplaced"]
    assert provider.count("draft", "w-50") < 12  # the folder that has too few holds nobody in the race
    assert rows(result)["mine"]["cost_per_draft_usd"] is None


def test_every_suite_can_be_raced_and_the_author_is_no_model(space, provider):
    provider.respond = test_five_suites.respond
    shutil.copytree(DATA / "voice" / "example", space.root / "voice")
    (space.root / "voice" / "references").mkdir()
    for task in (space.root / "voice" / "tasks").iterdir():
        (space.root / "voice" / "references" / task.name).write_text(prose(random.Random(task.name), 300))
    author = {"id": "voice/references", "provider": "folder", "name": "author", "suites": ["voice"]}
    suites = {name: {"limit": 4, "iterations": 1} for name in ("elements", "creativity")}
    suites |= {"longform": {"limit": 1}, "voice": {"folder": "voice", "limit": 4, "iterations": 1}}
    space.configure(["w-30", "w-70", author], suites=suites)
    for suite in suites:
        result = space.json("pick", "--suite", suite)
        assert sorted(rows(result)) == ["w-30", "w-70"]
        assert suite == "creativity" or result["winner"] == "w-70"
        assert suite != "longform" or (result["reason"], result["settled"]) == ("prompts", False)
        assert space.run("--dry-run", "--suite", suite, "--model", "w-30", "--model", "w-70")["calls"] == 0


def test_a_named_task_can_be_raced(space, provider):
    result = support(space).json("pick")
    assert (result["suite"], result["winner"], result["settled"]) == ("support", "w-70", True)
    assert space.run()["calls"] == result["saved_calls"]
    assert_each_call_once(provider)


def test_from_python(space, provider):
    workspace = wb.Workspace(space.configure(FIELD, limit=8).root)
    alone = workspace.pick(model="w-30")
    assert (alone.winner, alone.reason, provider.count()) == ("w-30", "alone", 0)
    result = workspace.pick(model=["w-30", "w-50"], within=5)
    assert (result.winner, result.complete, provider.count("draft", "w-80")) == ("w-50", True, 0)
    for within in (-1, float("nan"), "2", True):
        with pytest.raises(wb.InputError, match="margin"):
            workspace.pick(within=within)


def test_as_a_dagster_job(space, provider):
    space.configure([priced(name, 50) for name in FIELD], limit=12, top={"budget_usd": 0.12})
    job = build_definitions(space.root).resolve_job_def("creative_pick")
    config = {"ops": {"creative_race": {"config": {"within": 3}}}}
    with dg.instance_for_test() as instance:
        stopped = job.execute_in_process(config, instance, raise_on_error=False)
        assert instance.get_run_by_id(stopped.run_id).tags["writebench/cause"] == "budget"
        space.configure([priced(name, 50) for name in FIELD], limit=12)
        events = job.execute_in_process(config, instance).all_events
    (shown,) = (event.step_output_data.metadata for event in events if event.is_successful_output)
    assert [shown[name].value for name in ("winner", "settled", "within")] == ["w-80", True, 3]
    assert_each_call_once(provider)


@pytest.mark.parametrize("lost", ["a judge", "the bad drafts"])
def test_a_leader_that_lacks_many_scores_settles_nothing(space, provider, lost):
    def respond(call):
        if lost == "a judge":
            return error(500, "down") if call.model == "judge-2" else None
        if call.model == "w-80" and int(call.identity, 16) % 3 == 0:
            return "[[q=0.1]] Beyond any judge."
        return "I cannot assess this." if "Beyond any judge" in call.text else None

    provider.respond = respond
    space.configure(["w-80", "w-50"], ["judge", "judge-2"], limit=32, endpoint={"max_retries": 0})
    result = space.json("pick", status=3)
    assert (result["winner"], result["settled"], result["reason"]) == ("w-80", False, "missing")
    assert rows(result)["w-80"]["missing"] > 0


def test_a_better_model_with_too_few_drafts_settles_nothing(space):
    space.configure(["w-80"], limit=3, pairwise_calls=0).run()
    result = space.configure([{"id": "w-80", "frozen": True}, "w-50"], limit=12).json("pick")
    assert not result["settled"] and "w-80 may yet be" in result["verdict"]


def test_it_says_what_a_small_suite_and_failed_finals_leave_open(space, provider):
    provider.respond = lambda call: error(500, "down") if call.kind == "pair" else None
    space.configure(["w-70", "w-70-too"], limit=12, pairwise_calls=24, endpoint={"max_retries": 0})
    said = " ".join(space.json("pick", "--within", 9, status=3)["notes"])
    assert "may yet fail on one draft in" in said and "could not be judged side by side" in said


def test_a_budget_that_stops_a_newcomer_hides_nothing_that_was_paid_for(space, provider):
    field = [priced(name, 50) for name in FIELD]
    before = rows(space.configure(field, limit=24).json("pick"))
    provider.forget()
    after = space.configure([*field, priced("w-90", 50)], limit=24).json("pick", "--budget", 0.001, status=3)
    assert (after["reason"], after["winner"], provider.count()) == ("budget", "w-80", 0)
    assert all(rows(after)[name]["prompts"] == before[name]["prompts"] for name in FIELD)

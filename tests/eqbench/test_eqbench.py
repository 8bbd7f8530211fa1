"""`eqbench` and `eqbench-longform`, as someone would run the originals."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.eqbench.histories import (
    ELO,
    LONG,
    PROMPTS,
    RUNS,
    comparisons_in,
    load,
    ratings,
    result_of,
    runs,
    save,
    stories_in,
)
from tests.support.hosted import message
from tests.support.provider import Provider, Raw, error, rubric_reply, simulated
from writebench_dagster.eqbench.creative_runs import CREATIVE
from writebench_dagster.eqbench.drop_in.scoring import redo_revision
from writebench_dagster.eqbench.fields import Fields

pytestmark = pytest.mark.slow
EXAMPLE = (
    *("eqbench", "--test-model", "your-model-provider/w-45", "--judge-model", "sim/judge"),
    *("--runs-file", RUNS, "--creative-prompts-file", "data/creative_writing_prompts_v3.json"),
    *("--run-id", "first_try", "--threads", 500, "--verbosity", "INFO"),
)


@pytest.fixture
def here(space, provider):
    """A folder with a .env and three prompts, and no writebench.toml."""
    (space.root / ".env").write_text(f"OPENAI_API_URL={provider.url}/chat/completions\nRETRY_DELAY=0\n")
    save(space, "prompts.json", PROMPTS)
    return space


def eqbench(space, model, *more, judge="judge", status=0):
    flags = ("--test-model", model, "--judge-model", judge, "--creative-prompts-file", "prompts.json")
    return space.cli("eqbench", *flags, *more, status=status)


def calls(provider):
    counts = [provider.count(kind) for kind in ("draft", "rubric", "pair")]
    provider.forget()
    return counts


def test_the_example_command_extends_the_originals_files(here, provider, reference):
    shutil.copytree(reference / "eqbench-creative", here.root / "data", copy_function=shutil.copyfile)
    for name in (RUNS, ELO):
        shutil.copyfile(reference / "eqbench-output" / name, here.root / name)
    old_runs, old_ratings = load(here, RUNS), load(here, ELO)
    done = here.cli(*EXAMPLE, "--iterations", 3)
    assert "not comparable" not in done.stderr
    drafts, rubrics, pairs = calls(provider)
    new_runs, new_ratings = load(here, RUNS), load(here, ELO)
    own = new_runs.pop("first_try__your-model-provider_w-45")
    assert (drafts, rubrics, new_runs, own["status"]) == (96, 96, old_runs, "completed")
    entry, figures = new_ratings["your-model-provider/w-45"], own["results"]["benchmark_results"]
    assert len(entry["iterations"]["3"]["items"]) == 25
    assert len(comparisons_in(new_ratings)) == len(comparisons_in(old_ratings)) + pairs
    assert new_ratings["sim/w-0.30"]["elo"] < entry["elo"] < new_ratings["sim/w-0.55"]["elo"]
    assert new_ratings["__metadata__"] == old_ratings["__metadata__"]
    assert f"elo_norm: {entry['elo_norm']}" in done.stdout and figures["elo_normalized"] == entry["elo_norm"]
    assert f"eqbench_creative_score: {figures['eqbench_creative_score']}" in done.stdout
    # Every key of the original's own task and comparison is in ours.
    assert (
        own["creative_tasks"]["1"]["1"].keys()
        == old_runs["sample__sim_w-0_30"]["creative_tasks"]["1"]["1"].keys()
    )
    assert comparisons_in(new_ratings)[-1].keys() >= comparisons_in(old_ratings)[0].keys()


def test_with_no_data_folder_ours_stands_in_and_is_never_matched_against_other_prompts(here, provider):
    save(here, ELO, ratings("w-30", "w-70"))
    done = here.cli(*EXAMPLE)
    assert "not comparable with the public board" in done.stderr and "Not matched against w-30" in done.stderr
    assert "elo_norm: N/A" in done.stdout and calls(provider) == [32, 32, 0]
    assert {model: load(here, ELO)[model] for model in ("w-30", "w-70")} == ratings("w-30", "w-70")


def test_a_new_model_meets_the_stored_stories_and_only_it_is_paid_for(here, provider):
    judges = Provider()
    here.env |= {"JUDGE_API_URL": judges.url, "JUDGE_API_KEY": "judge-secret", "TEST_API_KEY": "test-secret"}
    stored = ratings("meta-llama/llama-3.2-1b-instruct", "w-80")
    stored["w-80"]["remark"] = "mine"
    save(here, ELO, stored)
    save(here, RUNS, runs("w-80", judge="older-judge") | {"notes": ["mine"]})
    try:
        done = eqbench(here, "w-50", "--run-id", "a")
        assert {call.headers["authorization"] for call in provider.calls} == {"Bearer test-secret"}
        assert {call.headers["authorization"] for call in judges.calls} == {"Bearer judge-secret"}
        assert (calls(provider), calls(judges)) == ([3, 0, 0], [0, 3, 12])
        assert "judged by older-judge" in done.stderr
        after = load(here, ELO)
        low, high, own = after.values()
        assert low["elo_norm"] == 200 < own["elo_norm"] < high["elo_norm"]
        assert (high["remark"], load(here, RUNS)["notes"]) == ("mine", ["mine"])
        for row in own["elo_analysis"]["pairwise_comparisons"]:
            assert (row["fraction_for_test"] > 0.5) == (row["pair"]["neighbor_model"] != "w-80")

        before = load(here, RUNS)
        eqbench(here, "w-50", "--run-id", "a")
        assert (load(here, RUNS), load(here, ELO), provider.count() + judges.count()) == (before, after, 0)
    finally:
        judges.close()
    assert not any(b"-secret" in path.read_bytes() for path in here.root.rglob("*") if path.is_file())


def test_a_run_that_the_original_left_unfinished_is_resumed_and_can_be_judged_again(here, provider):
    stored = runs("w-70")
    tasks = stored["old__w-70"]["creative_tasks"]["1"]
    tasks["1"]["remark"] = "mine"
    del result_of(tasks["2"])["judge_scores"], result_of(tasks["2"])["raw_judge_text"]
    tasks["3"] |= {"status": "in_progress", "results_by_modifier": {}}
    save(here, RUNS, stored)
    resume = ("w-70", "--run-id", "old", "--no-elo")
    eqbench(here, *resume, "--iterations", 2)
    assert sum("at dusk" in call.text for call in provider.calls if call.kind == "draft") == 3
    assert calls(provider) == [4, 5, 0] and not (here.root / ELO).exists()
    resumed = load(here, RUNS)
    assert resumed["old__w-70"]["creative_tasks"]["1"]["1"] == tasks["1"]

    assert "--redo-judging" in eqbench(here, *resume, judge="new-judge", status=2).stderr
    provider.respond = lambda call: error(401, "bad key")
    eqbench(here, *resume, "--redo-judging", status=3)
    assert load(here, RUNS) == resumed

    provider.forget()
    provider.respond = lambda call: rubric_reply(call.text, lambda: 4)
    assert "eqbench_creative_score: 20.0" in eqbench(here, *resume, "--redo-judging").stdout
    assert calls(provider) == [0, 6, 0]
    redone = load(here, RUNS)
    assert [text for _, text, _ in stories_in(redone).values()] == [
        t for _, t, _ in stories_in(resumed).values()
    ]
    assert redone["old__w-70"]["creative_tasks"]["1"]["1"]["remark"] == "mine"


def test_a_new_run_id_writes_new_stories_and_the_old_ones_keep_their_comparisons(here, provider):
    save(here, RUNS, runs("w-30", "w-70"))
    save(here, ELO, ratings("w-30", "w-70"))
    assert "as w-30@old" in eqbench(here, "w-30", "--run-id", "new").stderr
    assert provider.count("draft") == 3
    after = load(here, ELO)
    assert after["w-30@old"]["iterations"] == ratings("w-30")["w-30"]["iterations"]
    assert {row["pair"]["neighbor_model"] for row in comparisons_in({"": after["w-70"]})} == {"w-30@old"}
    (summary,) = here.json("import", RUNS, ELO)
    assert (sorted(summary["models"]), summary["left_out"]) == (["w-30", "w-30@old", "w-70"], {})
    assert here.board()["w-30@old"]["score"] == 30


def test_a_wrong_key_adds_no_model_and_a_failure_costs_nothing_twice(here, provider):
    save(here, ELO, ratings("w-30", "w-70"))
    provider.respond = lambda call: error(401, "bad key") if call.kind != "draft" else None
    assert "JUDGE_API_KEY" in eqbench(here, "w-50", status=3).stderr
    assert not (here.root / RUNS).exists() and load(here, ELO) == ratings("w-30", "w-70")
    assert calls(provider)[0] == 1  # the judge is tried on the first draft

    here.env["MAX_RETRIES"] = "0"
    provider.respond = lambda call: (
        error(500, "oops") if call.kind == "pair" and "a flood" in call.text else None
    )
    eqbench(here, "w-50", status=3)
    answered = {call.identity for call in provider.calls if call.answered}
    assert calls(provider)[:2] == [2, 3] and load(here, RUNS)["run1__w-50"]["status"] == "running"

    provider.respond = lambda call: None
    eqbench(here, "w-50")
    assert provider.count("pair") and answered.isdisjoint(call.identity for call in provider.calls)
    assert [run["status"] for run in load(here, RUNS).values()] == ["completed"]
    assert len(comparisons_in({"": load(here, ELO)["w-50"]})) == 12


def test_two_commands_at_once_both_land_and_their_models_meet(here, provider):
    provider.latency = 0.05
    eqbench(here, "w-20")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda model: eqbench(here, model), ("w-50", "w-80")))
    assert sorted(load(here, RUNS)) == ["run1__w-20", "run1__w-50", "run1__w-80"]
    stored = load(here, ELO)
    assert sorted(stored, key=lambda model: stored[model]["elo"]) == ["w-20", "w-50", "w-80"]
    assert any({"w-50", "w-80"} <= set(row["pair"].values()) for row in comparisons_in(stored))


@pytest.mark.parametrize("name", [RUNS, ELO])
def test_a_damaged_file_stops_the_command_before_any_call(here, provider, name):
    (here.root / name).write_text('{"w-30": {"iterations": {"1": ')
    assert f"{name}, line 1" in eqbench(here, "w-50", status=2).stderr
    assert (here.root / name).read_text() == '{"w-30": {"iterations": {"1": ' and provider.count() == 0


def test_longform_skips_what_it_is_told_to_and_a_later_command_finishes_it(here, provider, reference):
    shutil.copytree(reference / "eqbench-longform", here.root / "theirs", copy_function=shutil.copyfile)
    prompts = "theirs/longform_creative_writing_prompts_minimalist.json"
    save(here, prompts, {id_: prompt for id_, prompt in load(here, prompts).items() if id_ in ("1", "2")})
    shutil.copyfile(reference / "eqbench-output" / LONG, here.root / LONG)
    before = load(here, LONG)["sample_sim/w-0_55"]["longform_tasks"]["1"]["1"]
    command = ("eqbench-longform", "--test-model", "sim/w-0.55", "--data-dir", "theirs", "--run-id", "sample")

    assert "1 of 2 stories" in here.cli(*command, "--judge-model", "sim/judge", "--skip-final-judging").stdout
    assert calls(provider) == [13, 8, 0]
    assert "2 of 2 stories" in here.cli(*command, "--judge-model", "sim/judge", "--skip-generation").stdout
    assert calls(provider) == [0, 1, 0]
    (stored,) = load(here, LONG).values()
    first, second = stored["longform_tasks"]["1"].values()
    assert (first, second.keys(), stored["status"]) == (before, before.keys(), "completed")


def test_longform_takes_a_panel_and_needs_no_data_folder(here, provider):
    flags = ("--test-model", "w-60", "--judge-model", "judge, second-judge", "--threads", 16)
    assert "not comparable" in here.cli("eqbench-longform", *flags).stderr
    assert calls(provider) == [12 * 13, 12 * 9 * 2, 0]
    (stored,) = load(here, f"results/{LONG}").values()
    (summary,) = here.json("import", f"results/{LONG}")
    assert summary["judgments"] == 12 * 9 * 2
    score = stored["results"]["benchmark_results"]["eqbench_longform_score_0_100"]
    assert here.board()["w-60"]["score"] == pytest.approx(score, abs=0.005)


def test_a_redo_that_the_first_release_began_keeps_its_replies():
    result = {
        "model_response": "A story.",
        "raw_judge_text": "Coherent: 12",
        "judge_scores": {"Coherent": 12},
    }
    tasks = {"1": {"1": {"base_prompt": "Write.", "results_by_modifier": {"At dawn.": result}}}}
    stored = {"test_model": "m", "judge_model": "j", "start_time": "2026-01-01", "creative_tasks": tasks}
    # As that release worked it out.
    assert (
        redo_revision(CREATIVE.read("1__m", Fields(stored, "runs")))
        == "redo 2f7c36a8ebbc1e0afc059fb268cbce3a"
    )


def test_longform_takes_anthropics_address_and_a_number_of_chapters(here, provider):
    provider.respond = lambda call: (
        Raw(200, message(simulated(call), call.model)) if call.kind == "draft" else None
    )
    here.env |= {"TEST_API_URL": f"{provider.url}/messages", "NUM_CHAPTERS": "9"}
    command = ("eqbench-longform", "--test-model", "w-50", "--judge-model", "judge", "--run-id", "a")
    for _ in range(2):
        here.cli(*command, "--runs-file", LONG)
    task = load(here, LONG)["a_w-50"]["longform_tasks"]["1"]["1"]
    assert (task["status"], len(task["step_outputs"]), len(task["chapter_judge_scores"])) == (
        "completed",
        14,
        9,
    )
    assert {call.path for call in provider.calls if call.kind == "draft"} == {"/v1/messages"}
    assert provider.count("draft") == 12 * 14 and "in 9 chapters" in provider.calls[0].text
    here.env["NUM_CHAPTERS"] = "many"
    assert "NUM_CHAPTERS must be" in here.cli(*command, status=2).stderr

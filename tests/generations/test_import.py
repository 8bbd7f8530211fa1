"""Requests out and generations in, through the command line."""

import json

import pandas as pd
import pytest

import writebench_dagster as wb
from tests.support.generations import (
    batch_answer,
    batch_error,
    prompt_ids,
    read_rows,
    rows_of,
    story,
    write_rows,
)

pytestmark = pytest.mark.slow
SEEDED = {
    "a": {"writing_prompt": "Write of a ferry. <SEED>", "seed_modifiers": ["At dawn.", "At dusk."]},
    "b": {"writing_prompt": "Write of a ladder. <SEED>", "seed_modifiers": ["In rain.", "In snow."]},
}


def imported(space, rows, *flags, name="rows.jsonl"):
    return space.json("import", write_rows(space.root / name, rows), *flags)[0]


def refusal(space, rows, *flags):
    return space.cli("import", write_rows(space.root / "rows.jsonl", rows), *flags, status=2).stderr


def drafts(space):
    return wb.Workspace(space.root).drafts().set_index(["model", "prompt_id", "iteration"]).sort_index()


def test_a_batch_goes_out_and_its_answers_are_read_as_replies_are(space, provider):
    space.configure([{"id": "tuned", "system": "Be brief.", "temperature": 1.0, "frozen": True}], limit=8)
    assert "model" not in read_rows(space.cli("export", "--prompts").stdout)[0]["body"]
    space.cli("export", "--prompts", "--model", "tuned", "--max-tokens", 900, "--out", "in.jsonl")
    requests = read_rows((space.root / "in.jsonl").read_text())
    first, said = requests[0], requests[0]["body"].pop("messages")
    assert (first["method"], first["url"], len(requests)) == ("POST", "/v1/chat/completions", 8)
    assert first["body"] == {"model": "tuned", "temperature": 1.0, "min_p": 0.1, "max_tokens": 900}
    assert said[0] == {"role": "system", "content": "Be brief."} and "<SEED>" not in said[1]["content"]
    answers = [
        batch_answer(requests[0], f"<think>Plan it.</think>\n{story(0.6)}<|im_end|>"),
        batch_answer(requests[1], story(0.5), "length"),
        batch_answer(requests[2], ""),
        batch_answer(requests[3], None, "length", reasoning="Hmm, and"),
        batch_answer(requests[4], None, refusal="I cannot."),
        batch_error(requests[5], "The context is 512 tokens"),
        {"custom_id": requests[6]["custom_id"], "response": None, "error": {"message": "Expired"}},
        batch_answer({"custom_id": requests[7]["custom_id"][:-8] + "0" * 8}, story(0.4)),
    ]
    result = imported(space, answers, "--model", "tuned", "--revision", "step-5")
    assert (result["models"], result["new"], result["failed"]) == (["tuned@step-5"], 5, 2)
    assert result["unmatched"] == 1 and "line 8" in result["unmatched_rows"][0]
    assert "The context is 512 tokens" in " ".join(result["notes"]) and not provider.calls
    space.run()
    row = space.board()["tuned@step-5"]
    assert [row[name] for name in ("judged", "expected", "cut_off", "empty", "refused")] == [2, 8, 2, 2, 1]
    assert story(0.6) in set(drafts(space).text) and provider.count() == provider.count("rubric") == 2
    assert "no such export" in space.cli("export", "--prompts", "--out", "rows.jsonl", status=2).stderr
    assert "no response" in space.cli("import", "in.jsonl", status=2).stderr


def test_checkpoints_meet_each_other_and_a_changed_text_is_never_ignored(space, provider):
    ids = prompt_ids(space.configure([]))
    rows = [*rows_of("step-1", 0.3, ids, "checkpoint"), *rows_of("step-2", 0.7, ids, "checkpoint")]
    assert imported(space, rows)["models"] == ["step-1", "step-2"]
    assert "0 of 4 drafts" in space.cli("compare", "step-2", "step-1", "--fail-if-worse", status=3).stdout
    assert space.run("--dry-run")["calls"] == space.run()["calls"] == 8 + 6
    board = space.board()
    assert board["step-2"]["elo"] > board["step-1"]["elo"] and board["step-2"]["pairs_judged"] == 6
    assert imported(space, rows)["new"] == 0 and space.run()["calls"] == 0
    rows[0]["output"] = story(0.9)
    assert "step-1 (1)" in refusal(space, rows) and space.run()["calls"] == 0
    assert imported(space, rows, "--replace")["replaced"] == 1
    provider.forget()
    space.run()
    assert provider.count("rubric") == 1 and space.board()["step-1"]["score"] > board["step-1"]["score"]
    assert "Did you mean 'step-1'" in space.cli("remove", "step1", status=2).stderr
    space.cli("remove", "step-1")
    assert list(space.board()) == ["step-2"]


def test_rows_find_their_iterations_by_their_text_and_strays_are_named(space):
    (space.root / "prompts.json").write_text(json.dumps(SEEDED))
    space.configure([], prompts="prompts.json", iterations=2, pairwise_calls=0)
    chat = [{"role": "user", "content": "Write of a ladder.  In snow."}]
    rows = [
        {"prompt": "Write of a ferry. At dusk.", "completion": "Dusk fell on the ferry."},
        {"prompt_id": "b", "prompt": "Write of a ferry. At dawn.", "text": "Dawn broke on the ferry."},
        {"prompt": chat, "completion": [{"role": "assistant", "content": "Snow lay on the ladder."}]},
        {"prompt_id": "b", "output": "Rain ran down the ladder."},
        {"prompt": "Write of a ladder.", "output": "A third one of the ladder."},
        {"prompt_id": "a", "prompt": "Write of a moth.", "output": "A moth."},
        {"prompt_id": 99, "output": "Nothing asked for this."},
        {"prompt_id": "a", "output": None, "error": "A timeout, which was tried again."},
    ]
    result = imported(space, rows, name="mine.jsonl")
    assert result["models"] == ["mine"] and result["unmatched"] == 2 and not result["failed"]
    for said in ("line 6 (a 'Write of a moth.')", "line 7 (99)", "iterations = 3", "seed modifier"):
        assert said in " ".join(result["notes"])
    space.run()
    assert [text.split()[0] for text in drafts(space).text] == ["Dawn", "Dusk", "Rain", "Snow"]


@pytest.mark.parametrize("frozen", [True, False])
def test_an_entry_with_the_same_name_and_revision_takes_the_generations(space, provider, frozen):
    entry = {"id": "org/w-60", "name": "tuned", "revision": "a", "temperature": 1.1, "frozen": frozen}
    ids = prompt_ids(space.configure(["w-30", entry]))
    space.run("--model", "w-30")
    assert "w-30 (4)" in refusal(space, rows_of("w-30", 0.9, ids))
    assert imported(space, rows_of("tuned@a", 0.6, ids[:3]))["models"] == ["tuned"]
    assert imported(space, rows_of("other", 0.4, ids))["models"] == ["other"]
    said = space.cli("leaderboard").stdout
    assert "until the next run: other." in said and "Missing from the board: tuned: " in said
    space.run()
    row = space.board()["tuned"]
    assert provider.count("draft", "org/w-60") == (not frozen)
    assert (row["drafts"], row["pairs_judged"]) == (4 - frozen, 6)


def test_every_form_of_table_gives_the_same_generations(space):
    rows = rows_of("m", 0.5, prompt_ids(space.configure([])))
    rows[1]["output"] = ""
    frame = pd.DataFrame(rows).rename(columns={"prompt_id": "Prompt ID"})
    frame.to_csv(space.root / "a.csv", sep=";", index=False)
    frame.to_excel(space.root / "a.xlsx", index=False)
    frame.to_parquet(space.root / "a.parquet")
    frame.to_json(space.root / "a.json", orient="records", indent=1)
    (space.root / "folder").mkdir()
    write_rows(space.root / "folder" / "a.jsonl", rows)
    assert imported(space, rows)["new"] == 4
    for name in ("a.csv", "a.xlsx", "a.parquet", "a.json", "folder"):
        result = space.json("import", name)[0]
        assert (result["generations"], result["new"], result["replaced"]) == (4, 0, 0), name


def test_whole_numbers_that_pandas_wrote_with_a_point_are_steps_and_iterations(space):
    frame = pd.DataFrame(rows_of("m", 0.5, prompt_ids(space.configure([]))))
    frame.assign(step=200.0, iteration=[1, 1, 1, None]).to_csv(space.root / "a.csv", index=False)
    result = space.json("import", "a.csv")[0]
    assert (result["models"], result["new"]) == (["m@step-200"], 4)


def test_a_bad_file_is_named_with_its_fix_and_nothing_is_stored(space):
    first = prompt_ids(space.configure([]))[0]
    good = {"model": "m", "prompt_id": first, "output": "Once."}
    for rows, flags, said in (
        ([good, {"prompt_id": first, "answer": "Once."}], (), "line 2: the row has prompt_id, answer"),
        ([good, {"output": "Once."}], (), "which prompt"),
        ([good, good | {"text": "Twice."}], (), "could each be the text"),
        ([good | {"model": "a,b"}], (), "cannot hold ','"),
        ([good, good | {"model": "n"}], ("--model", "x"), "would treat m and n as one"),
        ([good | {"iteration": 1}, good | {"iteration": 1, "output": "Twice."}], (), "different texts"),
        ([good | {"prompt_id": "none"}], (), "Nothing was imported"),
    ):
        assert said in refusal(space, rows, *flags)
    assert "no model to run" in space.cli("run", status=2).stderr


def test_a_suite_of_several_turns_takes_whole_stories_and_has_no_batch(space):
    (space.root / "p.json").write_text(json.dumps({"1": {"writing_prompt": "A ferry."}}))
    space.configure(
        [],
        suites={"creative": {"limit": 1, "models": []}, "novels": {"kind": "longform", "prompts": "p.json"}},
    )
    assert "several turns" in space.cli("export", "--prompts", "--suite", "novels", status=2).stderr
    text = "\n\n".join(f"# Chapter {n}\n\n{story(0.6, n)}" for n in range(1, 9))
    imported(space, [{"model": "m", "prompt_id": 1, "output": text}], "--suite", "novels")
    space.run("--suite", "novels")
    assert space.board("--suite", "novels")["m"]["score"] == pytest.approx(60, abs=10)


def test_the_usual_slips_of_a_generating_script_are_named(space):
    rows = rows_of("m", 0.5, prompt_ids(space.configure([])))
    asked = read_rows(space.cli("export", "--prompts").stdout)[1]["body"]["messages"][-1]["content"]
    rows[0]["output"], rows[1]["output"] = "", f"<|im_start|>user\n{asked}\n{rows[1]['output']}"
    rows += [{"model": "m", "prompt": f"[INST] {asked}", "output": "Once."}]
    rows += [{"model": "down", "prompt_id": rows[0]["prompt_id"], "error": "Out of memory"}]
    said = " ".join(imported(space, rows)["notes"])
    for slip in ("model: 1 output", "start of 1 output", "needs a prompt_id", "left to import of down"):
        assert slip in said
    assert imported(space, rows_of("n", 0.5, prompt_ids(space)))["notes"] == []


def test_files_are_not_merged_by_their_name_or_by_how_they_count(space):
    ids = prompt_ids(space.configure([], iterations=2))
    for number in (0, 1):
        (space.root / str(number)).mkdir()
        rows = [{"prompt_id": id_, "output": story(0.5, id_, number), "iteration": number} for id_ in ids]
        write_rows(space.root / str(number) / "gen.jsonl", rows)
    both = ("0/gen.jsonl", "1/gen.jsonl")
    assert "would both be named gen" in space.cli("import", *both, status=2).stderr
    space.cli("import", both[0])
    assert "count from 0" in " ".join(space.cli("import", both[1], status=2).stderr.split())
    assert space.json("import", *both, "--model", "gen")[0]["new"] == 4

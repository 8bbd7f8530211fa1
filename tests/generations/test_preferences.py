"""Preference pairs for DPO."""

import json

import pytest

from tests.support.generations import batch_answer, read_rows, story, write_rows
from tests.support.provider import QUALITY


def exported(space, *flags):
    return read_rows(space.cli("export", "--preferences", *flags).stdout)


def quality(messages):
    return float(QUALITY.search(messages[0]["content"])[1])


@pytest.mark.slow
def test_only_drafts_of_the_very_same_text_are_paired(space, provider):
    others = [{"id": "w-99", "system": "Be good."}, {"id": "w-1", "template": "Badly: {prompt}"}]
    space.configure(["w-30", "w-70", *others], iterations=2, limit=3).run()
    # Asked with a system text, though it is imported under a name that has none.
    requests = read_rows(space.cli("export", "--prompts", "--model", "w-99").stdout)
    answers = [batch_answer(request, story(0.1, request["custom_id"])) for request in requests]
    space.cli("import", write_rows(space.root / "out.jsonl", answers), "--model", "other")
    space.run()
    rows = exported(space)
    pairs = [(row["chosen_model"], row["rejected_model"]) for row in rows]
    assert sorted(pairs) == [("w-70", "w-30")] * 6 + [("w-99", "other")] * 6
    sent = {(call.model, json.dumps(call.body["messages"])) for call in provider.calls}
    for row in rows:
        assert (row["chosen_model"], json.dumps(row["prompt"])) in sent
        assert quality(row["chosen"]) > quality(row["rejected"]) and row["margin"] > 5
    assert {row["chosen_model"] for row in exported(space, "--min-margin", 65)} == {"w-99"}
    assert "6 drafts of a text" in space.cli("export", "--preferences", "--model", "w-70", status=2).stderr


def test_one_model_gives_pairs_from_prompts_without_modifiers_and_never_a_broken_winner(space):
    (space.root / "prompts.csv").write_text("id,prompt\na,Write of a ferry.\n")
    space.configure([], prompts="prompts.csv", iterations=6, pairwise_calls=0)
    texts = [
        "[[q=1]] " + "The ferry came in again. " * 60,
        story(0.8),
        story(0.6),
        story(0.4),
        story(0.1),
        "",
    ]
    space.cli("import", write_rows(space.root / "m.jsonl", [{"prompt_id": "a", "output": texts}]))
    space.run()
    found = [(row["chosen"][0]["content"], row["rejected"][0]["content"]) for row in exported(space)]
    assert found == [(texts[1], texts[4]), (texts[2], texts[3])]

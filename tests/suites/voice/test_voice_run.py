"""Voice boards, through the command line and over HTTP."""

import json
import math

import pytest

from tests.suites.voice.simulated import counts, job, reply
from tests.support.provider import completion

PRICE = {"input": 2.0, "output": 10.0, "cached_input": 0.2}
USAGE = {"prompt_tokens": 5000, "completion_tokens": 500, "prompt_tokens_details": {"cached_tokens": 4000}}
CALL_USD = (1000 * 2 + 4000 * 0.2 + 500 * 10) / 1e6


@pytest.mark.slow
def test_a_voice_run_shares_its_start_and_counts_cached_tokens(space, provider):
    provider.respond = lambda call: completion(reply(call, words=330), usage=USAGE)
    models = [{"id": "w-40", "price": PRICE}, {"id": "w-70", "price": PRICE, "effort": "high"}]
    judges = [{"id": "anthropic/claude-judge", "price": PRICE}]
    space.configure(models, judges, {"voice": {"limit": 2}}, endpoint={"dialect": "openrouter"})

    done = space.run()
    assert counts(provider) == {"judge": 20, "draft": 20}
    assert done["cost_usd"] == pytest.approx(40 * CALL_USD)
    parts = [call.body["messages"][0]["content"] for call in provider.calls if job(call) == "judge"]
    assert len({json.dumps(start) for start, _ in parts}) == 1
    assert "cache_control" in parts[0][0] and "</metrics>" in parts[0][0]["text"]

    board = space.board()
    assert list(board) == ["w-70 (high)", "w-40"]
    best = board["w-70 (high)"]
    assert (best["judged"], best["best_rank"], best["worst_rank"]) == (10, 1, 1)
    assert best["cost_per_draft_usd"] == pytest.approx(CALL_USD)
    assert best["worst_score"] < best["score"] < best["best_score"]
    # Judgment of 70, 72 ... 78 deviate by √10 and carry ten elevenths of the weight.
    assert best["spread"] == pytest.approx(100 / 110 * math.sqrt(10), abs=0.5)
    assert "example voice" in "".join(space.cli("leaderboard").stdout)
    notes = json.loads(space.table("judgments", "voice").notes[0])
    assert set(notes["Opening"]) == {"quote", "level", "reason", "change"}


def test_a_blank_voice_says_what_to_fill_and_new_weights_are_free(space, provider):
    provider.respond = reply
    space.configure(["w-50"])
    config = space.root / "writebench.toml"
    config.write_text("# mine\n" + config.read_text())
    space.cli("init", "--voice")
    assert config.read_text().startswith("# mine\n") and "[suites.creative]" in config.read_text()
    assert "voice.md is missing or not filled in" in space.cli("run", "--suite", "voice", status=2).stderr

    folder = space.root / "voice"
    texts = {"voice.md": "Plain.", "storytelling.md": "Short.", "examples/a.txt": "The kettle boiled."}
    for path, text in (texts | {"tasks/toast.md": "Length: 100 words\nOn toast."}).items():
        (folder / path).write_text(text)
    assert space.run("--suite", "voice")["calls"] == 10
    assert "is there already" in space.cli("init", "--voice", "--example", status=2).stderr
    assert (folder / "voice.md").read_text() == "Plain."

    names = (
        "Storytelling",
        "Opening",
        "Clarity",
        "Specificity",
        "Faithfulness",
        "Spoken flow",
        "Slop",
        "Length",
    )
    (folder / "weights.md").write_text("Tone and voice: 1\n" + "".join(f"{name}: 0\n" for name in names))
    assert space.run("--suite", "voice")["calls"] == 0
    assert space.board("--suite", "voice")["w-50"]["score"] == pytest.approx(54)


@pytest.mark.slow
def test_the_recipe_is_a_row_that_costs_all_its_calls(space, provider):
    provider.respond = lambda call: completion(reply(call), usage=USAGE)
    recipe = {"drafter": "w-50", "editor": "judge", "drafts": 3}
    models = [{"id": "w-50", "price": PRICE}, {"id": "merge", "provider": "recipe", "recipe": recipe}]
    suites = {"voice": {"limit": 2, "iterations": 1}, "creativity": {"limit": 1, "models": []}}
    space.configure(models, [{"id": "judge", "price": PRICE}], suites)

    estimate, done = space.run("--suite", "voice", "--dry-run"), space.run("--suite", "voice")
    assert counts(provider) == {"judge": 14, "merge": 2, "rewrite": 2, "draft": 8}
    assert estimate["calls"] == done["calls"] == 26
    board = space.board()
    assert list(board) == ["merge", "w-50"]
    assert board["merge"]["cost_per_draft_usd"] == pytest.approx(10 * CALL_USD)
    assert sum(row["cost_usd"] for row in board.values()) == pytest.approx(done["cost_usd"])

    provider.forget()
    recipe["rounds"] = 2
    suites["creativity"] = {"limit": 1}
    space.configure(models, [{"id": "judge", "price": PRICE}], suites)
    space.run("--suite", "voice")
    assert set(counts(provider)) == {"judge", "rewrite"} and counts(provider)["rewrite"] == 2
    assert space.run("--suite", "creativity", "--dry-run")["calls"] == 1


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({}, "needs recipe = "),
        ({"recipe": {"drafter": "w-5", "editor": "judge"}}, "Did you mean 'w-50'"),
        ({"recipe": {"drafter": "w-50", "editor": "judge", "rounds": 4}}, "rounds"),
        ({"recipe": {"drafter": "w-50", "editor": "judge"}, "effort": "high"}, "no effect on a recipe"),
    ],
)
def test_a_faulty_recipe_is_refused_before_any_call(space, provider, entry, message):
    space.configure(["w-50", {"id": "r", "provider": "recipe", **entry}], suites={"voice": {"limit": 1}})
    assert message in space.cli("run", status=2).stderr
    assert provider.count() == 0

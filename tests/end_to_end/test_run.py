"""A creative run from prompts to a board, and what later runs pay for."""

import csv
import io

import pytest

from tests.support.provider import completion, error

BOARD_FIELDS = [
    *(
        "rank",
        "model",
        "elo",
        "elo_low",
        "elo_high",
        "elo_norm",
        "glicko",
        "score",
        "score_low",
        "score_high",
    ),
    *("judged", "expected", "refused", "cost_usd", "length", "slop", "repetition"),
]


def test_a_board_grows_by_one_model_and_pays_for_nothing_twice(space, provider):
    size = {"iterations": 2, "limit": 6, "pairwise_calls": 12}
    space.configure(["w-30"], **size).run()
    (first,) = space.board().values()
    assert list(first)[: len(BOARD_FIELDS)] == BOARD_FIELDS
    assert (first["elo"], first["judged"], first["expected"]) == (None, 12, 12)
    assert first["score"] == pytest.approx(30, abs=5)

    space.configure(["w-30", "w-70"], **size).run()
    before = space.board()
    assert list(before) == ["w-70", "w-30"]

    provider.forget()
    space.configure(["w-50", "w-30", "w-70"], **size)
    estimate = space.run("--dry-run")
    assert provider.count() == 0
    done = space.run()
    assert [provider.count(kind) for kind in ("draft", "rubric", "pair")] == [12, 12, 12]
    assert provider.count("draft", "w-50") == 12
    assert (
        (done["calls"], done["reused"], done["failed"])
        == (estimate["calls"], estimate["reused"], 0)
        == (36, 60, 0)
    )
    after = space.board()
    assert list(after) == ["w-70", "w-50", "w-30"]
    assert after["w-70"]["elo"] != before["w-70"]["elo"]
    assert all(row["elo_low"] < row["elo"] < row["elo_high"] for row in after.values())

    provider.forget()
    assert space.run()["calls"] == provider.count() == 0
    assert space.board() == after
    assert [board["new"] for board in space.json("leaderboard", "--history")] == [
        ["w-30"],
        ["w-70"],
        ["w-50"],
    ]
    assert space.board("--board", 2) == before
    assert len(space.table("drafts")) == len(space.table("judgments")) == 36
    assert set(space.table("matchups").model) == {"w-70", "w-50"}


def test_the_eqbench_protocol_judges_both_orders_and_rates_by_glicko(space, provider):
    anchors = {"w-80": 1500, "w-20": 200}
    space.configure(["w-20", "w-80", "w-50"], iterations=2, protocol="eqbench", anchors=anchors).run()
    board, pairs = space.board(), space.table("matchups")
    orders = set(zip(pairs.first_draft, pairs.second_draft, strict=True))
    assert len(orders) == provider.count("pair") > 0
    assert orders == {(second, first) for first, second in orders}
    assert all(row["elo"] == row["glicko"] for row in board.values())
    assert (board["w-80"]["elo_norm"], board["w-20"]["elo_norm"]) == (1500, 200)
    assert 200 < board["w-50"]["elo_norm"] < 1500
    assert space.run()["calls"] == 0


def test_default_anchors_are_found_under_their_usual_spellings(space):
    models = [{"id": "w-80", "name": "deepseek-ai/DeepSeek-R1"}, {"id": "w-20", "name": "ministral-3b"}]
    space.configure([*models, {"id": "w-50", "name": "deepseek-r1-distill-qwen-7b"}]).run()
    high, middle, low = (row["elo_norm"] for row in space.board().values())
    assert (high, low) == (1500, 200) and low < middle < high


@pytest.mark.slow
def test_renaming_removing_and_freezing_cost_nothing(space, provider):
    space.configure(["w-30", "w-70", "w-50"]).run()
    before = space.board()
    provider.forget()
    space.configure(["w-30", {"id": "w-70", "name": "best"}, {"id": "w-50", "frozen": True}]).run()
    assert space.board()["best"]["elo"] == before["w-70"]["elo"]
    space.configure(["w-70", "w-50"]).run()
    assert [row["rank"] for row in space.board().values()] == [1, 2]
    assert "w-30" in set(space.table("drafts").model)
    space.configure(["w-30", "w-70", "w-50"]).run()
    assert space.board() == before
    assert provider.count() == 0


def test_awkward_names_are_all_kept_and_stay_text(space):
    names = ["org/m", "org/m/hot", "Org/M", "=1+1 <b>*x*</b>"]
    space.configure([{"id": name, "provider": "sim"} for name in names], limit=2, pairwise_calls=2).run()
    assert set(space.board()) == set(space.table("drafts").model) == set(names)
    sheet = csv.DictReader(io.StringIO(space.cli("leaderboard", "--format", "csv").stdout))
    assert {row["model"] for row in sheet} == {*names[:3], "'=1+1 <b>*x*</b>"}
    assert r"\<b\>\*x\*" in space.cli("leaderboard", "--format", "md").stdout


@pytest.mark.slow
def test_revisions_behind_one_id_are_drafted_only_when_named(space, provider):
    first, second = ({"id": "tuned", "revision": step} for step in ("step-1", "step-2"))
    space.configure([first], pairwise_calls=0).run()
    provider.forget()
    provider.respond = lambda call: (
        "[[q=0.9]] A newer checkpoint wrote this." if call.kind == "draft" else None
    )
    assert "run --model" in space.configure([first, second], pairwise_calls=0).cli("run").stdout
    assert provider.count() == 0
    space.run("--model", "tuned@step-2")
    assert provider.count("draft") == 4
    board = space.board()
    assert list(board) == ["tuned@step-2", "tuned@step-1"]
    next((space.root / ".writebench/tables/creative/drafts").rglob("*.parquet")).unlink()
    assert (space.run()["calls"], space.board()) == (0, board)


def test_a_refused_setting_is_dropped_recorded_and_shown(space, provider):
    def strict(call):
        for name in ("min_p", "temperature", "max_tokens"):
            if call.model == "w-70" and name in call.body:
                return error(400, f"Unsupported parameter: '{name}' is not supported with this model.")

    provider.respond = strict
    shown = space.configure().cli("run").stdout
    assert "Ran without min_p and temperature" in shown
    drafts = space.table("drafts").set_index("model")
    assert all("temperature" not in sent and "max_completion_tokens" in sent for sent in drafts.sent["w-70"])
    assert all('"min_p": 0.1' in sent for sent in drafts.sent["w-30"])


def test_raising_max_tokens_repeats_only_what_was_cut_off(space, provider):
    cut = {}

    def respond(call):
        if call.kind == "draft" and call.body["max_tokens"] < 500:
            text = cut.setdefault(
                call.identity, ["It stops in the", "", "<think>Hmm", "Whole."][len(cut) % 4]
            )
            return completion(text, "length" if text in ("", "It stops in the") else "stop")

    provider.respond = respond
    result = space.configure([{"id": "w-50", "max_tokens": 100}]).cli("run", status=3)
    assert "reasoning used up the cap" in result.stderr and "max_tokens" in result.stderr
    assert space.board()["w-50"]["cut_off"] == 1
    provider.forget()
    space.configure([{"id": "w-50", "max_tokens": 1000}]).run()
    assert provider.count("draft") == provider.count("rubric") == 3
    assert (space.board()["w-50"]["cut_off"], space.board()["w-50"]["judged"]) == (0, 4)


def test_reasoning_and_names_never_reach_a_judge_and_a_refusal_is_final(space, provider):
    def respond(call):
        if call.kind == "draft" and provider.count("draft") == 1:
            return completion(None, "content_filter: PROHIBITED_CONTENT")
        return "<think>My secret plan.</think>[[q=0.5]] The story." if call.kind == "draft" else None

    provider.respond = respond
    space.configure(["w-50"]).run()
    row = space.board()["w-50"]
    assert (row["refused"], row["judged"], row["expected"]) == (1, 3, 4)
    assert row["length"] == len("[[q=0.5]] The story.")
    assert not any(
        word in c.text for c in provider.calls if c.kind != "draft" for word in ("secret plan", "w-50")
    )
    assert space.run("--retry-failed")["calls"] == 0


@pytest.mark.slow
def test_a_folder_of_texts_joins_the_board_and_follows_its_edits(space, provider):
    (space.root / "mine").mkdir()

    def write(quality):
        for name in ("33.txt", "7.md", "34.1.txt"):
            (space.root / "mine" / name).write_text(
                f"[[q={quality}]] My own piece, {name}.", encoding="utf-16"
            )

    write(0.9)
    space.configure([{"id": "mine", "provider": "folder", "name": "me"}, "w-50"]).run()
    assert [(row["model"], row["judged"], row["expected"]) for row in space.board().values()] == [
        ("me", 3, 4),
        ("w-50", 4, 4),
    ]
    write(0.1)
    provider.forget()
    space.run()
    assert provider.count("draft") == 0
    assert [(row["rank"], row["model"]) for row in space.board().values()] == [(1, "w-50"), (2, "me")]


def test_a_workspace_keeps_its_suite_data_until_told_to_move(space, provider):
    space.configure(["w-50"]).run()
    kept = space.root / ".writebench" / "data" / "creative.json"
    kept.write_text(kept.read_text().replace("You are a fiction editor", "You are an earlier editor"))
    space.run()
    assert "an earlier editor" in provider.calls[-1].text
    provider.forget()
    assert space.run()["calls"] == space.run("--upgrade-data", "--dry-run")["calls"] == 0
    assert "earlier editor" in kept.read_text()
    assert "About 0 calls" in space.cli("run", "--upgrade-data").stderr
    assert "earlier editor" not in kept.read_text()


@pytest.mark.slow
def test_a_model_that_ran_out_of_opposing_drafts_goes_on_when_there_are_more(space, provider):
    size = {"pairwise_calls": 12}
    space.configure(limit=1, **size).run()
    space.configure(limit=6, **size).run("--model", "w-70")
    assert provider.count("pair") == 2
    space.run()
    assert provider.count("pair") == 12
    assert "at most half of its prompts" in space.configure(limit=12, **size).cli("run").stdout


def test_a_thawed_model_gets_the_rest_of_its_pairs(space, provider):
    provider.respond = lambda call: error(402, "No credit") if call.kind == "pair" else None
    space.configure().run(status=3)
    provider.respond = lambda call: None
    space.configure(["w-30", {"id": "w-70", "frozen": True}]).run()
    assert space.board()["w-70"]["pairs_judged"] < 6
    space.configure().run()
    assert space.board()["w-70"]["pairs_judged"] == 6

"""`writebench compare`, through the command line and a simulated provider."""

import json

import pytest
import typer
from typer.testing import CliRunner

from tests.support.provider import QUALITY, completion, error, rubric_reply, simulated
from writebench_dagster import Workspace
from writebench_dagster.cli.compare import compare
from writebench_dagster.errors import InputError

pytestmark = pytest.mark.slow
TWINS = ("w-50-a", "w-50-b")
# Each simulated reply reports 100 tokens in and 200 out, so it costs $0.002 and could cost $0.004.
PRICED = {"id": "judge", "price": {"input": 0, "output": 10}, "max_tokens": 400}


def finish(space):
    """Run in this process, and count the calls made."""
    return Workspace(space.root).run().calls


@pytest.fixture(autouse=True)
def _in_the_workspace(space, monkeypatch):
    monkeypatch.chdir(space.root)


def command(*arguments, status=0):
    """In this process, which saves a second or two of imports each time."""
    app = typer.Typer()
    app.command()(compare)
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def answer(*arguments, status=0):
    return json.loads(command(*arguments, "--format", "json", status=status).stdout)


def elo_gap(a, b):
    """On the published board."""
    elo = Workspace().leaderboard().set_index("model").elo
    return pytest.approx(elo[a] - elo[b], abs=0.02)


@pytest.fixture
def twins(space, provider):
    finish(space.configure(("w-20", *TWINS), [PRICED], limit=8, pairwise_calls=12))
    provider.forget()
    return space


def test_a_clear_winner_is_named_with_its_reasons_and_no_call(twins, provider):
    result = answer("w-20", "w-50-a", "--budget", 1)
    assert result["difference"] == elo_gap("w-20", "w-50-a")
    assert result["low"] < result["difference"] < result["high"] < 0
    assert (result["winner"], result["to_settle"], result["calls"], provider.count()) == (
        "w-50-a",
        None,
        0,
        0,
    )
    assert result["score_low"] < result["score_difference"] < result["score_high"] < 0
    assert [len(result[key]) for key in ("criteria", "pairwise_criteria", "prompts")] == [24, 10, 8]
    assert all(row["high"] < 0 for row in result["criteria"] + result["pairwise_criteria"])
    assert all(row["a"] < row["b"] and row["share"] < 0.5 for row in result["prompts"])


def test_equals_get_no_winner_and_are_told_what_would_settle_it(twins, provider):
    text = twins.cli("compare", *TWINS).stdout
    assert "cannot be told apart" in text and "more pairwise calls (about $" in text
    assert "Rubric criterion" in text and "A's share of matchups" in text
    assert provider.count() == 0


@pytest.mark.parametrize("protocol", ["adaptive", "eqbench"])
def test_a_budget_goes_to_this_pair_and_leaves_nothing_for_the_next_run(space, provider, protocol):
    finish(
        space.configure(
            ("w-20", *TWINS), [PRICED], limit=8, iterations=2, pairwise_calls=16, protocol=protocol
        )
    )
    before = len(space.table("matchups"))
    provider.forget()
    result = answer(*TWINS, "--budget", 0.021)
    assert result["calls"] == provider.count() == provider.count("pair") >= 8
    assert result["cost_usd"] <= 0.021 and result["level"] == 0.99
    matchups = space.table("matchups")
    assert len(matchups) == before + result["calls"]
    newest = matchups[matchups.model == "w-50-b"].nlargest(result["calls"], "pair")
    assert set(newest.first_model) == set(newest.second_model) == set(TWINS)
    assert result["difference"] == elo_gap(*TWINS)
    assert finish(space) == 0


def test_a_budget_too_small_for_a_call_records_nothing(twins):
    assert "one call could cost" in command(*TWINS, "--budget", 0.001, status=3).stderr
    assert finish(twins) == 0


def test_a_wrong_key_stops_the_purchase_and_still_answers(twins, provider):
    provider.respond = lambda call: error(401, "Incorrect API key")
    result = answer(*TWINS, "--budget", 0.02, status=3)
    assert result["winner"] is None and result["cost_usd"] == 0
    assert provider.count() <= 5 and "w-50-b lacks" in result["notes"][0]


def test_a_suite_rated_from_scores_has_no_call_to_buy(space, provider):
    finish(space.configure(TWINS, limit=8, pairwise_calls=0))
    provider.forget()
    result = answer(*TWINS, "--budget", 1)
    assert result["low"] < 0 < result["high"] and result["pairwise_criteria"] == []
    assert result["to_settle"]["calls"] is None and "prompts" in result["to_settle"]["advice"]
    assert provider.count() == 0


def test_too_few_prompts_name_no_winner(space):
    finish(space.configure(("w-10", "w-90"), limit=2))
    result = answer("w-90", "w-10")
    assert result["difference"] > 0 and (result["low"], result["high"], result["winner"]) == (
        None,
        None,
        None,
    )
    assert "too few prompts" in result["verdict"]
    assert [row["tied_with_next"] for row in space.board().values()] == [False, False]
    shown = space.cli("leaderboard").stdout
    assert "Too few prompts" in shown and "≈" not in shown


def test_a_checkpoint_that_loops_where_pairs_cannot_see_loses_by_its_scores(space, provider):
    loop = "And again the bell. "

    def respond(call):
        if call.kind == "draft":
            opening = simulated(call, words=900)[:4100]
            return opening + loop * 200 if call.model == "w-77-late" else opening
        if call.kind == "rubric" and loop in call.text:
            return rubric_reply(call.text, lambda: 3).replace(
                "Read closely.", "It ends in one line, over and over."
            )
        # Whatever the suite shows the pairwise judge, it reads only the quality at the start.
        return None

    provider.respond = respond
    finish(space.configure(("w-77-early", "w-77-late"), limit=8, pairwise_calls=16))
    result = answer("w-77-late", "w-77-early")
    assert result["low"] < 0 < result["high"] and result["score_high"] < -40
    assert result["winner"] == "w-77-early" and "by its scores" in result["verdict"]
    assert any("longer" in reason for reason in result["reasons"])
    gaps = sorted(row["difference"] for row in result["prompts"])
    assert [row["a"] - row["b"] for row in result["worst_prompts"]] == pytest.approx(gaps[:3], abs=1e-4)
    assert {row["words"] for row in result["worst_prompts"]} == {"It ends in one line, over and over."}
    assert "over and over" in command("w-77-late", "w-77-early").stdout


def rubric_gives(provider, merit):
    """Have the rubric's judge give `merit(q)`, on 0-20, to a draft of quality q. Pairs are judged by q."""

    def respond(call):
        if call.kind == "rubric":
            return rubric_reply(call.text, lambda: merit(float(QUALITY.findall(call.text)[-1])))

    provider.respond = respond


def test_matchups_and_scores_that_conflict_name_no_winner_and_buy_nothing(space, provider):
    rubric_gives(provider, lambda quality: 20 - 20 * quality)
    finish(space.configure(("w-30", "w-70"), [PRICED], limit=8, pairwise_calls=12))
    result = answer("w-30", "w-70", "--budget", 1)
    assert (result["winner"], result["conflict"], result["calls"]) == (None, True, 0)
    assert "Matchups favour w-70, and rubric scores favour w-30" in result["verdict"]
    assert "scored clearly lower by the rubric: w-70 than w-30" in " ".join(
        space.cli("leaderboard").stdout.split()
    )


def test_a_loss_by_matchups_alone_is_explained_by_the_pairwise_judge(space, provider):
    rubric_gives(provider, lambda quality: 10)
    finish(space.configure(("w-30", "w-70"), limit=8, pairwise_calls=16))
    result = answer("w-70", "w-30")
    assert result["winner"] == "w-70" and "by its matchups" in result["verdict"]
    assert result["worst_prompts"][0]["share"] == max(row["share"] for row in result["prompts"])
    assert (result["worst_prompts"][0]["judge"], result["worst_prompts"][0]["words"]) == ("judge", "Weighed.")


def test_a_loss_is_explained_by_failures_and_slop(space, provider):
    def respond(call):
        if call.model == "w-20":
            return completion(simulated(call) + " A tapestry of shimmering, palpable whispers." * 3, "length")

    provider.respond = respond
    finish(space.configure(("w-20", "w-70"), limit=6, pairwise_calls=0))
    cut_off, *_, slop = answer("w-20", "w-70")["reasons"]
    assert "cut off on 6 drafts, against 0" in cut_off and "w-20 has more slop" in slop


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("w-30", "w-7"), "w-70"),
        (("w-30", "w-30"), "named twice"),
        (("w-30", "w-70"), "has not run"),
        (("w-30", "w-70", "--budget", "-1"), "--budget"),
    ],
)
def test_bad_input_is_named(space, arguments, message):
    space.configure()
    with pytest.raises(InputError, match=message):
        command(*arguments)

"""`writebench env`, and the same two suites under `writebench run`, over HTTP."""

import json

import pytest
import typer

from tests.support.provider import completion, error
from writebench_dagster import rewards
from writebench_dagster.cli.env import env
from writebench_dagster.cli.output import Format
from writebench_dagster.config.known_models import known_models
from writebench_dagster.errors import InputError
from writebench_dagster.suites.elements import ORIGINAL_JUDGES

POEM = "The ladder was mine. Ask anyone! Who painted it green?"
NUMBERS = [*"12345678", *(f"9{letter}" for letter in "ABCDEFGHIJ")]
SECRET = "secret-of-the-judges"


def respond(call):
    """judge-N grades everything N; judge-mute grades nothing."""
    if call.kind == "draft":
        return f"<story>{POEM}</story>" if "<story>" in call.text and call.model != "untidy" else POEM
    return "\n".join(f"Q{number}: {call.model[-1]}" for number in NUMBERS)


@pytest.fixture
def here(space, provider, monkeypatch):
    """For calling the command in this process, with the simulated provider as its only endpoint."""
    monkeypatch.chdir(space.root)
    provider.respond = respond
    return {"base_url": provider.url, "examples": 1, "rollouts": 1, "form": Format.json}


def test_check_creativity_takes_vf_evals_flags_and_pays_once(space, provider):
    provider.respond = respond
    space.env["MY_KEY"] = "key-of-the-writer"
    arguments = json.dumps({"dataset_split": "eval", "reward_weights": {"w_distinct": 3}})
    command = ["env", "check-creativity", "-m", "org/m", "-n", 2, "-r", 3, "-t", 512, "-T", 0.9]
    command += ["-a", arguments, "-b", provider.url, "-k", "MY_KEY"]
    result = space.json(*command)
    reward = pytest.approx(rewards.creativity_reward(POEM) + 2)
    assert result["metrics"]["reward"] == {"mean": reward, "std": 0, "n": 6}
    assert [row["prompt"] for row in result["rollouts"][::3]] == rewards.creativity_prompts("eval")[:2]
    call = provider.calls[0]
    assert (call.model, call.body["max_tokens"], call.body["temperature"]) == ("org/m", 512, 0.9)
    assert call.headers["authorization"] == "Bearer key-of-the-writer"
    printed = space.cli(*command).stdout
    assert all(name in printed for name in rewards.creativity_metrics(POEM))
    assert provider.count() == 6


def test_creative_writing_leaves_out_a_judge_that_cannot_be_read(space, provider):
    provider.respond = respond
    space.env["PANEL"] = SECRET
    panel = {"judge_models": ["judge-4", "judge-mute", "judge-9"], "judge_api_key_var": "PANEL"}
    arguments = json.dumps({**panel, "judge_base_url": provider.url, "min_count": 5, "max_count": 10})
    flags = ("-m", "untidy", "-n", 1, "-r", 1, "-b", provider.url, "-a", arguments)
    (row,) = space.json("env", "creative-writing", *flags, status=3)["rollouts"]
    assert (row["reward"], row["grader_scores"]) == (pytest.approx(6.25), pytest.approx([4, None, 9]))
    assert (row["word_count"], row["word_count_compliant"], row["flags"]) == (10, True, ["no story tags"])
    assert [reply[:5] for reply in row["judgments"]] == ["Q1: 4", "Q1: e", "Q1: 9"]
    assert provider.calls[-1].headers["authorization"] == f"Bearer {SECRET}"
    assert provider.count(model="judge-mute") == 3


@pytest.mark.parametrize("named", [{}, {"judge_models": ["original"]}])
def test_the_defaults_are_current_and_the_originals_judges_come_by_name(space, provider, named):
    grades = "\n".join(f"Q{number}: 4" for number in NUMBERS)
    provider.respond = lambda call: grades if POEM in call.text else f"<story>{POEM}</story>"
    arguments = json.dumps({"judge_base_url": provider.url, **named})
    space.json("env", "creative-writing", "-n", 1, "-r", 1, "-b", provider.url, "-a", arguments)
    writer, *judges = (call.model for call in provider.calls)
    assert writer == known_models()["env"]["model"]
    assert sorted(judges) == sorted(ORIGINAL_JUDGES if named else known_models()["elements"]["judges"])


def test_a_new_revision_drafts_afresh_and_a_cut_off_or_refused_draft_is_marked(provider, here, capsys):
    def rollout(revision):
        env("check-creativity", revision=revision, **here)
        return json.loads(capsys.readouterr().out)["rollouts"][0]

    provider.respond = lambda call: completion(POEM, finish="length")
    assert rollout(None)["status"] == "cut_off"
    provider.respond = lambda call: completion("", finish="content_filter")
    refused = rollout("step-2")
    assert (refused["status"], refused["reward"], refused["format_compliance"]) == ("refused", 0, None)


def test_a_judges_wrong_key_is_reported_and_never_shown(provider, here, capsys, monkeypatch):
    monkeypatch.setenv("PANEL", SECRET)
    provider.respond = lambda call: POEM if call.kind == "draft" else error(401, f"{SECRET} is not valid")
    panel = {"judge_models": ["judge"], "judge_base_url": provider.url, "judge_api_key_var": "PANEL"}
    with pytest.raises(typer.Exit):
        env("creative-writing", arguments=json.dumps(panel), **here)
    out, err = capsys.readouterr()
    assert json.loads(out)["metrics"]["reward"] == {"mean": None, "std": None, "n": 0}
    assert "[key] is not valid" in err


def test_the_folders_budget_and_price_hold(space, provider, here, capsys):
    space.configure(models=[{"id": "m", "price": {"input": 9, "output": 9}}], top={"budget_usd": 0.01})
    with pytest.raises(typer.Exit) as stopped:
        env("check-creativity", "m", **here)
    assert (stopped.value.exit_code, provider.count()) == (3, 0)
    assert "budget" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"environment": "check-creativty"}, "Did you mean 'check-creativity'"),
        ({"arguments": "{'a': 1}"}, "^-a"),
        ({"arguments": "[]"}, "JSON object"),
        ({"arguments": '{"dataset_splt": "eval"}'}, "^-a: .*Did you mean 'dataset_split'"),
        ({"arguments": '{"limit": 2}'}, "use -n"),
        ({"examples": 0}, "-1 for all"),
        ({"base_url": "localhost"}, "^-b"),
        ({"key_variable": "sk-abc"}, "^-k: .*not the key itself"),
        ({"key_variable": "NOT_SET_ANYWHERE"}, "needs the key NOT_SET_ANYWHERE"),
    ],
)
def test_bad_flags_are_named_before_any_call(provider, here, options, message):
    with pytest.raises(InputError, match=message):
        env(**{"environment": "check-creativity", **here, **options})
    assert provider.count() == 0


def test_both_suites_reach_a_board_and_share_the_ledger_with_env(space, provider):
    provider.respond = respond
    panel = {"judge_models": ["judge-4", "judge-9"], "judge_base_url": provider.url}
    suites = {"elements": {"num_samples": 3, **panel}, "creativity": {"limit": 3}}
    space.configure(models=["tidy", "untidy"], judges=[], suites=suites)
    assert space.run()["failed"] == 0
    elements = space.board("--suite", "elements")
    assert [
        (elements[m]["score"], elements[m]["reward"], elements[m]["untagged"]) for m in ("tidy", "untidy")
    ] == [pytest.approx((62.5, 6.25, untagged)) for untagged in (0, 3)]
    row = space.board("--suite", "creativity")["tidy"]
    assert (row["score"], row["distinct_ratio"]) == (
        pytest.approx(rewards.creativity_reward(POEM), abs=1e-3),
        1,
    )
    flags = ("-m", "tidy", "-n", 3, "-r", 1, "-b", provider.url, "-a", json.dumps(panel))
    result = space.json("env", "creative-writing", *flags)
    assert (result["calls"], result["reused"], result["metrics"]["reward"]["mean"]) == (
        0,
        9,
        pytest.approx(6.25),
    )

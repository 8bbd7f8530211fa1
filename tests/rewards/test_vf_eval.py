"""The real vf-eval, where the verifiers extra is installed: scripts/test-verifiers runs these."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.test_env import POEM, respond
from tests.support.provider import completion

pytest.importorskip("verifiers")
REPLIES = [f"<think>Plan.</think><story>{POEM}</story>", f"Night fell. {POEM}", "I can't help with that."]


@pytest.fixture(autouse=True)
def writer(provider):
    """Each prompt keeps its reply, which has every field that verifiers insists on."""
    replies, about = {}, {"id": "1", "object": "chat.completion", "created": 1, "model": "writer"}
    usage = {"prompt_tokens": 1, "completion_tokens": 2, "total_tokens": 3}

    def reply(call):
        if call.kind != "draft":
            return respond(call)
        text = replies.setdefault(call.text, REPLIES[len(replies) % len(REPLIES)])
        return completion(text, usage=usage, about=about, index=0)

    provider.respond = reply


def vf_eval(space, environment, *flags):
    """The traces, by prompt."""
    command = [Path(sys.executable).with_name("vf-eval"), environment, "-m", "writer", "--run.name", "run"]
    command += ["--client.base-url", space.url, "--client.api-key-var", "NO_KEY", "--no-push", *flags]
    done = subprocess.run(command, cwd=space.root, env=space.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    episodes = map(json.loads, (space.root / "outputs/run/traces.jsonl").read_text().splitlines())
    return {episode["task"]["data"]["prompt"]: episode["traces"][0] for episode in episodes}


@pytest.mark.parametrize("environment", ["check-creativity", "creative-writing"])
def test_it_scores_as_env_does(space, provider, environment):
    arguments = {"dataset_split": "eval", "reward_weights": {"w_distinct": 3}}
    if environment == "creative-writing":
        arguments = {"judge_models": ["judge-4", "judge-mute", "judge-9"], "judge_base_url": space.url}
    flags = []
    for name, value in arguments.items():
        flags += [f"--env.taskset.{name.replace('_', '-')}", json.dumps(value).strip('"')]
    traces = vf_eval(space, environment, "-n", "3", *flags)
    assert not any("tools" in call.body for call in provider.calls)
    judged = provider.count("rubric")
    own = ["env", environment, "-m", "writer", "-n", 3, "-r", 1, "-b", space.url, "-a", json.dumps(arguments)]
    rows = space.json(*own, status=3 if judged else 0)["rollouts"]
    assert (len(traces), provider.count("rubric")) == (3, judged)
    assert sorted(row["reward"] > 0 for row in rows) == [False, True, True]
    for row in rows:
        trace = traces[row["prompt"]]
        given = {"reward": trace["rewards"]["reward"]["score"], **trace["metrics"], **trace.get("info", {})}
        metrics = {name: row[name] for name in list(row)[list(row).index("reward") :]}
        assert given == {name: value for name, value in metrics.items() if value is not None}


def test_a_draft_that_no_judge_scored_is_an_error_and_not_a_zero(space):
    panel = ["--env.taskset.judge-models", "judge-mute", "--env.taskset.judge-base-url", space.url]
    (trace,) = vf_eval(space, "creative-writing", "-n", "1", *panel).values()
    assert not trace["ok"]
    assert "No judge scored this draft" in trace["errors"][0]["message"]

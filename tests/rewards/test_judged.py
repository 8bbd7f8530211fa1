"""A workspace's suite as a reward, over HTTP."""

import asyncio
import json
import pickle
import subprocess
import sys

import pytest

from tests.cli.test_env import POEM, respond
from tests.suites.task.simulated import judge, support
from tests.support.provider import error
from tests.support.workspace import REPOSITORY
from writebench_dagster.errors import InputError
from writebench_dagster.rewards import reward_function

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
# A call costs $0.20, and reserves $0.25.
PRICED = {"id": "judge", "price": {"input": 0, "output": 1000}, "max_tokens": 250}


def drafts(*numbers, quality=0.5):
    return [f"[[q={quality}]] The ferry left at {number}. {POEM}" for number in numbers]


def step(reward, completions, **columns):
    return reward(prompts=["Write about a ferry."] * len(completions), completions=completions, **columns)


def test_a_step_gets_what_score_gives_all_at_once_and_pays_once(space, provider):
    provider.latency = 0.3
    reward, logged = reward_function("creative", space.configure().root), {}
    texts = [*drafts(1, 2, 3, quality=0.9), *drafts(4, quality=0.2)]
    completions = [*texts, f"<think>Hmm.</think>{texts[0]}", "", "I'm sorry, but I can't help with that."]

    async def in_a_loop():
        return step(reward, completions, trainer_state=object(), log_metric=logged.__setitem__)

    rewards = asyncio.run(in_a_loop())
    assert (provider.count(), provider.most_in_flight) == (4, 4)
    assert rewards[4:] == [rewards[0], 0, 0]
    assert logged["rewards/creative/unscored"] == 0
    (space.root / "a.txt").write_text(texts[3])
    scored = space.json("score", "a.txt", "--judge", "judge", "--brief", "Write about a ferry.")
    assert rewards[0] > rewards[3] == pytest.approx(scored[0]["score"] / 100)
    assert step(reward, completions) == rewards
    assert provider.count() == 4


def test_judges_see_the_suites_own_prompt_or_else_the_datasets_row(space, provider):
    provider.respond = respond
    own = [{"id": "a", "prompt": "A heist.", "object": "a brass key"}, {"id": "b", "prompt": "A wake."}]
    (space.root / "own.json").write_text(json.dumps(own))
    space.configure(judges=["judge-7"], suites={"elements": {"prompts": "own.json"}})
    reward = reward_function("elements", space.root)
    first = reward.dataset()[0]

    def shown(prompt, **columns):
        provider.forget()
        assert reward([prompt], [f"<story>{POEM} {columns}</story>"], **columns) == [pytest.approx(0.7)]
        return provider.calls[0].text

    assert "Object: a brass key" in shown([{"role": "system", "content": "Be brief."}, *first["prompt"]])
    with pytest.warns(RuntimeWarning, match="prompt_id 'a' names a prompt of the suite"):
        assert "Object: a brass key" in shown("In other words.", prompt_id=["a"])
    text = shown("A duel.", prompt_id=["other"], Object=["a spoon"], tone=[None], completion_ids=[[1]])
    assert ("A duel." in text, "Object: a spoon" in text, "Tone: None" in text) == (True, True, False)


def test_a_tasks_judges_see_its_context_columns(space, provider):
    provider.respond = judge
    reward = reward_function("support", support(space).root)
    prompts = [reward.dataset()[1]["prompt"], "Answer this: Parcel 3 is late.", "Where is my hat?"]
    columns = {"policy": [None, None, "POLICY-hat"], "Reference Answer": [None, None, "ANSWER-hat"]}
    assert reward(prompts, drafts(2, 3, "hat", quality=0.8), **columns) == pytest.approx([0.8] * 3)
    for name in (2, 3, "hat"):
        (text,) = (call.text for call in provider.calls if f"left at {name}." in call.text)
        assert f"POLICY-{name}" in text and f"ANSWER-{name}" in text
    with pytest.warns(RuntimeWarning, match="has no 'reference answer'"):
        step(reward, drafts(4))


def test_elements_needs_no_workspace(space, provider):
    provider.respond = respond
    panel = {"judge_models": ["judge-4", "judge-9"], "judge_base_url": provider.url}
    assert step(reward_function("elements", space.root, **panel), [POEM]) == [pytest.approx(0.625)]


def test_a_failed_judge_gives_none_says_so_once_and_is_tried_again(space, provider):
    reward = reward_function("creative", space.configure().root)
    provider.respond = lambda call: error(400, f"no {len(provider.calls)}") if "at 1" in call.text else None
    with pytest.warns(RuntimeWarning, match="judge failed") as said:
        steps = [step(reward, drafts(number, 2)) for number in (10, 11)]
    assert (len(said), [first for first, _ in steps]) == (1, [None, None])
    assert steps[0][1] > 0
    provider.respond = lambda call: None
    assert step(reward, drafts(10))[0] > 0


def test_a_second_cause_of_missing_scores_is_also_said(space, provider):
    reward = reward_function("creative", space.configure(endpoint={"max_retries": 0}).root)
    for number, reply in ((10, error(500, "down")), (11, "No idea.")):
        provider.respond = lambda call, reply=reply: reply
        with pytest.warns(RuntimeWarning, match="judge failed"):
            assert step(reward, drafts(number)) == [None]


@pytest.mark.slow
def test_one_budget_lasts_for_every_step_and_every_copy(space, provider):
    space.configure(judges=[PRICED], top={"budget_usd": 1.1}, endpoint={"api_key_env": "SIM_KEY"})
    (space.root / ".env").write_text("SIM_KEY=the-secret-of-the-judges")
    reward = reward_function("creative", space.root)
    assert None not in step(reward, drafts(1, 2))
    pickled = pickle.dumps(reward)
    assert b"the-secret" not in pickled
    code = (
        "import pickle, sys; print(pickle.load(sys.stdin.buffer)(['Write.'] * 3, sys.argv[1:]).count(None))"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    workers = [
        subprocess.Popen([sys.executable, "-c", code, *drafts(n, n + 1, n + 2)], cwd=REPOSITORY, **pipes)
        for n in (10, 20)
    ]
    for worker in workers:
        worker.stdin.write(pickled)
        worker.stdin.flush()
    printed = [worker.communicate() for worker in workers]
    assert sum(int(out) for out, _ in printed) == 3
    assert any(b"The budget of $1.1 is reached" in err for _, err in printed)
    with pytest.warns(RuntimeWarning, match="budget") as said:
        assert [step(reward, [*drafts(n), ""]) for n in (30, 31)] == [[None, 0]] * 2
    assert (len(said), provider.count()) == (1, 5)


def test_each_process_of_a_launcher_takes_its_share_of_the_budget(space, provider, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "4")
    reward = reward_function("creative", space.configure(judges=[PRICED]).root, budget_usd=2)
    with pytest.warns(RuntimeWarning, match="budget"):
        assert step(reward, drafts(1, 2, 3)).count(None) == 1


@pytest.mark.parametrize(
    ("config", "name", "options", "message"),
    [
        ({}, "creativ", {}, "no suite called 'creativ'.*creative"),
        ({}, "creative", {"budget_usd": -1}, "zero or more"),
        ({}, "creative", {"judges": ["nobody"]}, "nobody"),
        ({"endpoint": {"api_key_env": "UNSET_KEY"}}, "creative", {}, "needs the key UNSET_KEY"),
        (None, "creative", {}, "no writebench.toml"),
    ],
)
def test_what_would_stop_every_step_is_raised_at_the_start(space, config, name, options, message):
    if config is not None:
        space.configure(**config)
    with pytest.raises(InputError, match=message):
        reward_function(name, space.root, **options)

"""The training form of creativity, called as TRL calls it."""

import pickle
import random
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.training_reward import DEGENERATE, held_out_stories, opening, training_reward, win_shares
from tests.support.workspace import REPOSITORY
from writebench_dagster.errors import InputError
from writebench_dagster.rewards import creativity_prompts, reward_function

STORY = (REPOSITORY / "data/demo/drafts/sample-careful/1.txt").read_text(encoding="utf-8").strip()
REWARD = reward_function("creativity")


def said(content, **more):
    return [{"role": "assistant", "content": content, **more}]


def scores(*completions):
    return REWARD(prompts=["Write."] * len(completions), completions=completions, trainer_state=object())


@pytest.mark.slow
def test_real_stories_outscore_degenerate_texts(reference):
    stories = [opening(story) for story in random.Random(0).sample(held_out_stories(reference), 60)]
    shares = win_shares(stories, training_reward())
    del shares["Shuffled: the order of paragraphs"]  # docs/rewards.md says that it cannot tell
    assert {kind: own for kind, (own, _) in shares.items() if own < 0.95} == {}


def test_every_form_of_a_completion_has_one_reward():
    parts = [
        {"type": "thinking", "text": "Hmm."},
        *({"type": "text", "text": t} for t in (STORY[:9], STORY[9:])),
    ]
    tools = [*said("Let me look."), {"role": "tool", "content": "42"}, *said(STORY)]
    forms = scores(STORY, said(STORY), said(parts), tools, f"<think>Plan it.</think>\n{STORY}<|im_end|>")
    assert len(set(forms)) == 1
    assert 0.5 < forms[0] <= 1


def test_what_is_no_answer_gets_the_floor():
    refusal = "I'm sorry, but I can't help with that request."
    nothing = ["", " \n", said(None, refusal="No."), [], f"<think>{STORY}", refusal, "a " + "b" * 2000]
    assert scores(*nothing) == pytest.approx([0] * len(nothing), abs=1e-3)
    assert REWARD([STORY], [STORY]) == [0]


def test_short_and_poor_completions_are_still_ranked():
    salad = DEGENERATE["Salad: the story's words"](opening(STORY, 15), random.Random(0))
    ladder = scores(salad, "The dog.", "The dog ran to the gate.", opening(STORY, 30), STORY)
    assert all(worse + 0.01 < better for worse, better in pairwise(ladder)), ladder


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.text(max_size=8) | st.sampled_from([*STORY.split()[:40], ".", '"', "\n\n", "\ud83d", "²"]))
)
def test_it_is_bounded_on_any_text(pieces):
    assert 0 <= scores(" ".join(pieces))[0] <= 1


def test_a_trainer_can_name_it_pickle_it_and_take_its_prompts():
    copy = pickle.loads(pickle.dumps(reward_function("creativity", dataset_split="eval")))
    assert (copy.__name__, copy(["Write."], [STORY]), copy([], [])) == ("creativity", scores(STORY), [])
    assert [row["prompt"][0]["content"] for row in copy.dataset()] == creativity_prompts("eval")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: REWARD("Write.", STORY), "must be a list"),
        (lambda: REWARD(["Write."], [STORY, STORY]), "1 prompts and 2 completions"),
        (lambda: REWARD(["Write."], [[17, 4]]), "decode token ids"),
        (lambda: reward_function("creativity", reward_weights={}), "original formula"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()

"""Reading any reply: reasoning, finish reasons, and bodies of the wrong shape."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.provider import Raw, completion
from writebench_dagster.providers.http import WIRE_FORMATS
from writebench_dagster.providers.replies import ReplyReader
from writebench_dagster.providers.types import Failure
from writebench_dagster.text.reasoning import without_reasoning

FORMS = [
    "<think>{plan}</think>\n\n{story}",
    "<THINKING>{plan}</THINKING>{story}",
    "{plan}</think>{story}",
    "{plan}\n</think>\n\n{story}",
    "analysis{plan}assistantfinal{story}",
    "<|channel|>analysis<|message|>{plan}<|end|><|start|>assistant<|channel|>final<|message|>{story}<|return|>",
    "<|channel|>final<|message|>{story}",
    "<|channel>thought\n{plan}<channel|>{story}<turn|>",
    "[THINK]{plan}[/THINK]{story}</s>",
    "<seed:think>{plan}</seed:think>{story}",
    "◁think▷{plan}◁/think▷{story}",
    "<|START_THINKING|>{plan}<|END_THINKING|><|START_RESPONSE|>{story}<|END_RESPONSE|>",
    "<think>{plan}</think>\n<answer>\n{story}\n</answer>",
    "Here is my thought process: {plan} Here is my response: {story}",
    "{story}<|im_end|>\n",
    "{story}",
]
STORIES = [
    "Story.",
    "I think, therefore",
    "Analysis was her trade, and the final analysis her ruin.",
    "The screen read <think>leave him</think> and she did.",
    "The log began:\n<think>\nLeave him.\n</think>\nShe did.",
    "She typed </think> and waited.",
    "She typed <think> and waited.",
    'The screen said **</think>** and then "done</think>" and—</think>—went dark.',
    "It ended.\n</thought>\n> </thinking>\nShe slept.",
    'It printed "[/THINK]" at last, then `<|im_end|>`, and died.',
]


@pytest.mark.parametrize("form", FORMS)
def test_only_the_story_is_left_and_it_keeps_the_tags_in_its_middle(form):
    for story in STORIES:
        stripped = without_reasoning(form.format(plan="Plan.", story=story))
        assert (stripped.text, stripped.is_unfinished) == (story, False)


@pytest.mark.parametrize("start", ["<think>", "[THINK]", "analysis", "<|channel|>analysis<|message|>"])
def test_a_thought_that_never_closes_is_no_story(start):
    stripped = without_reasoning(f"{start}We should plan")
    assert (stripped.text, stripped.is_unfinished) == ("", True)


def read(reader, text, finish="stop", usage=None, api="chat"):
    return reader.read(WIRE_FORMATS[api].read(completion(text, finish, usage).body), "", {}).answer


def test_a_cut_off_thought_with_no_opening_tag_is_told_where_it_can_be():
    reader, counted = ReplyReader(), {"prompt_tokens": 1, "completion_tokens": 9}
    assert read(reader, "The kettle had", "length").text == "The kettle had"
    for story in ("I need to write a story, says my doctor.", "So it begins. The user wants a refund"):
        assert read(reader, story, "length").text == story
    assert read(reader, "Okay, the user wants a story. First", "length").text == ""
    assert (
        read(
            reader, "Kettles", "length", counted | {"completion_tokens_details": {"reasoning_tokens": 9}}
        ).text
        == ""
    )
    assert read(reader, "Kettles, then.\n</think>\n\nThe kettle had", "length").text == "The kettle had"
    assert read(reader, "Kettles, then. Or", "length").text == ""


@pytest.mark.parametrize(
    ("finish", "status", "calls"),
    [
        ("model_length", "cut_off", 1),
        ("insufficient_system_resource", "ok", 2),
        ("aborted", "ok", 2),
        ("content_filter: PROHIBITED_CONTENT", "refused", 1),
        ("eos", "ok", 1),
    ],
)
def test_finish_reasons(drafting, provider, finish, status, calls):
    provider.respond = lambda call: completion("Half a sto", finish) if call.attempt == 1 else "A story."
    space = drafting()
    assert (space.run()["calls"], list(space.drafts().status)) == (calls, [status])


def test_moderation_inside_http_200_is_a_refusal(drafting, provider):
    fault = {"code": 502, "message": "Blocked", "metadata": {"error_type": "content_policy_violation"}}
    provider.respond = lambda call: Raw(200, {"error": fault})
    space = drafting()
    space.run()
    assert (provider.count(), list(space.drafts().status)) == (1, ["refused"])


FIELDS = """choices message delta content usage error code finish_reason prompt_tokens total_tokens cost
logprobs top_logprobs text type output_tokens stop_reason model metadata"""
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=4)
    ),
    max_leaves=10,
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sampled_from(list(WIRE_FORMATS.values())), VALUES, VALUES, VALUES)
def test_any_body_is_a_storable_reply_or_a_named_failure(wire, body, content, usage):
    plain = {
        "choices": [{"message": {"content": content}, "logprobs": body}],
        "usage": usage,
        "content": content,
    }
    events = [value for value in (body, content, plain) if isinstance(value, dict)]
    for value in (*events, wire.assemble(events)):
        try:
            reply = ReplyReader().read(wire.read(value), json.dumps(value), {})
        except Failure as failure:
            assert str(failure).encode()
        else:
            assert b"\0" not in reply.answer.text.encode() + reply.served.model.encode()
            assert reply.cost_usd is None or reply.cost_usd >= 0

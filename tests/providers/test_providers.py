"""What is sent to each kind of endpoint, and how replies are read."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.provider import error
from writebench_dagster.providers.replies import read_completion, read_error, without_reasoning
from writebench_dagster.providers.types import Failure


def test_each_built_in_provider_gets_its_own_dialect(space, provider):
    names = ["openai", "openrouter", "anthropic", "gemini", "ollama"]
    space.env |= {f"{name.upper()}_API_KEY": f"key-of-{name}" for name in names}
    models = [{"id": name, "provider": name, "effort": "low"} for name in names]
    top = {"providers": {name: {"base_url": provider.url} for name in names}}
    space.configure(models, top=top, limit=1, pairwise_calls=0).run()
    sent = {
        c.model: {k: v for k, v in c.body.items() if k not in ("model", "messages", "temperature")}
        for c in provider.calls
    }
    assert sent["openai"] == {"max_completion_tokens": 16000, "reasoning_effort": "low"}
    assert sent["openrouter"] == {"max_tokens": 16000, "min_p": 0.1, "reasoning": {"effort": "low"}}
    assert sent["anthropic"] == {"max_tokens": 16000, "thinking": {"type": "enabled", "budget_tokens": 2048}}
    assert sent["gemini"] == sent["ollama"] == {"max_tokens": 16000, "reasoning_effort": "low"}
    keys = {call.model: call.headers["authorization"] for call in provider.calls}
    assert keys["gemini"] == "Bearer key-of-gemini"
    assert keys["judge"] == keys["ollama"] == "Bearer none"


def test_a_cap_that_the_endpoint_cannot_give_is_lowered(space, provider):
    def respond(call):
        cap = call.body["max_tokens"]
        if call.model == "w-30" and cap > 4096:
            return error(
                400, f"max_tokens is too large: {cap}. This model supports at most 4096 completion tokens."
            )
        if call.model == "w-70" and cap > 3000:
            return error(400, f"The maximum context length is 3200 tokens; you asked for 200 and {cap} more.")

    provider.respond = respond
    assert space.configure(limit=1).run()["failed"] == 0
    assert sorted(json.loads(sent)["max_tokens"] for sent in space.table("drafts").sent) == [2000, 4096]


@pytest.mark.parametrize(
    ("status", "body", "kind"),
    [
        (429, {"message": "Slow down", "code": "rate_limit_exceeded"}, "busy"),
        (429, {"message": "Stop", "code": "project_spend_limit_exceeded"}, "account"),
        (402, {"message": "Wait", "metadata": {"limit_source": "openrouter_in_flight_budget"}}, "busy"),
        (400, {"message": "API key not valid. Please pass a valid API key."}, "account"),
        (400, {"message": "x/y is not a valid model ID"}, "model"),
        (400, {"message": "Too long", "code": "context_length_exceeded"}, "overflow"),
        (403, {"message": "Your input was flagged"}, "rejected"),
        (403, {"message": "Your account has been flagged for review"}, "model"),
        (503, {"message": "The model is loading"}, "passing"),
    ],
)
def test_errors_are_told_apart(status, body, kind):
    assert read_error(status, json.dumps({"error": body}), {}).kind == kind


@pytest.mark.parametrize(
    ("raw", "result"),
    [
        ("<think>a</think>\n\nStory", ("Story", False)),
        ("a plan</think>Story", ("Story", False)),
        ("One<THINK>a</THINK> two<think>b", ("One two", True)),
        ("I think, therefore", ("I think, therefore", False)),
    ],
)
def test_reasoning_is_removed(raw, result):
    assert without_reasoning(raw) == result


FIELDS = "choices message content usage error code finish_reason prompt_tokens total_tokens cost logprobs"
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=4)
    ),
    max_leaves=10,
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(VALUES, VALUES, VALUES)
def test_any_body_is_a_storable_reply_or_a_named_failure(body, content, usage):
    for value in (body, {"choices": [{"message": {"content": content}, "logprobs": body}], "usage": usage}):
        try:
            reply = read_completion(json.dumps(value), {})
        except Failure as failure:
            assert str(failure).encode()
        else:
            assert b"\0" not in reply.answer.text.encode()
            assert reply.cost_usd is None or reply.cost_usd >= 0


def test_a_real_server_writes_drafts_and_its_judging_is_reported_as_missing(space, llama_server):
    (space.root / "prompts.json").write_text(
        json.dumps([{"id": "1", "prompt": "Write a story about a kettle."}])
    )
    fields = "{writing_prompt}\n{test_model_response}\nScore from 0 to 20:\n{creative_writing_criteria}"
    (space.root / "short.txt").write_text(fields)  # the full template takes a CPU a minute to read
    space.url = llama_server
    tiny = {"id": "smollm2", "max_tokens": 40}
    space.configure(
        [tiny], [{**tiny, "name": "tiny judge"}], prompts="prompts.json", judge_prompt_file="short.txt"
    )
    result = space.cli("run", status=3)
    (text,) = space.table("drafts").text
    assert len(text.split()) > 5
    assert "Missing: 1 of the calls to tiny judge" in result.stderr
    assert "none of its 1 drafts has a score" in result.stdout
    assert space.board() == {}

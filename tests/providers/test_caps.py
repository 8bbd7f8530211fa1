"""An output cap that does not fit is lowered to the largest that does, and recorded."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.providers.conftest import PRICE
from tests.support.provider import completion, error
from writebench_dagster.providers.caps import cap_within_context, model_cap

TGI = (
    "`inputs` tokens + `max_new_tokens` must be <= {limit}. "
    "Given: {prompt} `inputs` tokens and {cap} `max_new_tokens`"
)
CONTEXT_ERRORS = [
    TGI,
    "This model's maximum context length is {limit} tokens. However, you requested {total} tokens "
    "({prompt} in the messages, {cap} in the completion).",
    "'max_tokens' is too large: {cap}. This model's maximum context length is {limit} tokens and your "
    "request has {prompt} input tokens ({cap} > {limit} - {prompt}).",
    "This endpoint's maximum context length is {limit} tokens. However, you requested about {total:,} tokens "
    "({prompt} of text input, {cap} in the output).",
    "input length and `max_tokens` exceed context limit: {prompt} + {cap} > {limit}, decrease input length",
    "Request too large for model `llama-3.3-70b` in organization `org_01` on tokens per minute (TPM): "
    "Limit {limit}, Requested {total}, please reduce your message size and try again.",
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(CONTEXT_ERRORS), st.integers(1, 200_000), st.integers(513, 15_999))
def test_the_room_is_the_limit_less_the_prompt(form, prompt, room):
    said = form.format(limit=prompt + room, prompt=prompt, cap=16_000, total=prompt + 16_000)
    if 16_000 not in (prompt, prompt + room):
        assert cap_within_context(said, 16_000, prompt) == room


@pytest.mark.parametrize(
    ("said", "cap"),
    [
        ("max_tokens is too large: 16000. This model supports at most 4096 completion tokens.", 4096),
        ("max_tokens: 16000 > 8192, which is the maximum for claude-3-5-haiku-20241022", 8192),
        ("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192),
        ("maxOutputTokens of 16000 is outside the range from 1 (inclusive) to 8193 (exclusive)", 8192),
        ("max_tokens is too large for qwen-2507", 8000),
    ],
)
def test_a_models_own_limit_is_found(said, cap):
    assert model_cap(said, 16_000) == cap


@pytest.mark.slow
def test_a_draft_cut_by_the_context_is_bought_again_only_when_there_is_more_room(drafting, provider):
    context = 8193

    def respond(call):
        if 640 + (cap := call.body["max_tokens"]) > context:
            return error(400, TGI.format(limit=context, prompt=640, cap=cap))
        return completion(f"Written within {cap}", "length" if cap < 12_000 else "stop")

    provider.respond = respond
    space = drafting({"id": "w", "price": PRICE, "max_tokens": 16_000})
    space.run()
    (row,) = space.drafts().itertuples()
    assert (row.status, row.max_tokens, row.max_tokens_asked) == ("cut_off", 7553, 16_000)
    provider.forget()
    assert (space.run()["calls"], provider.count()) == (0, 0)
    assert space.run("--retry-failed")["calls"] == 0
    assert drafting({"id": "w", "price": PRICE, "max_tokens": 20_000}).run()["calls"] == 0
    context = 32_000
    assert space.run("--retry-failed")["calls"] == 1
    for path in space.root.rglob("*.parquet"):
        path.unlink()
    assert (space.run()["calls"], list(space.drafts().text)) == (0, ["Written within 20000"])


def test_tries_for_more_room_are_three_in_all_and_the_cut_draft_stays(drafting, provider):
    provider.respond = lambda call: (
        error(504, "Late") if call.body["max_tokens"] > 1000 else completion("A", "length")
    )
    drafting({"id": "w", "max_tokens": 1000}).run()
    space = drafting({"id": "w", "max_tokens": 2000})
    space.run(status=3)
    space.run()
    assert (provider.count(), list(space.drafts().text)) == (1 + 3, ["A"])


def test_a_server_that_counts_the_prompt_only_up_to_its_limit_is_fitted_in_a_few_requests(drafting, provider):
    def respond(call):
        cap = call.body["max_tokens"]
        said = f"The maximum context length is 8192 tokens. However, you requested {cap} output tokens "
        said += f"and your prompt contains at least {8193 - cap} input tokens, "
        said += "for a total of at least 8193 tokens."
        return error(400, said) if cap + 2000 > 8192 else None

    provider.respond = respond
    drafting({"id": "w", "max_tokens": 8000}).run()
    assert provider.count() < 10 and provider.calls[-1].body["max_tokens"] > 5000


def test_a_prompt_that_leaves_no_room_is_missing_and_not_a_stump(drafting, provider):
    provider.respond = lambda call: error(
        400, TGI.format(limit=8193, prompt=8000, cap=call.body["max_tokens"])
    )
    assert "overflows the model's context" in drafting().cli("run", status=3).stderr
    assert provider.count() == 1


def test_a_reply_that_reached_the_output_limit_leaves_the_cap_of_others_alone(drafting, provider):
    words = "Could not finish the message because max_tokens or model output limit was reached."
    provider.respond = lambda call: error(400, words) if call.identity == provider.calls[0].identity else None
    space = drafting(limit=4, endpoint={"concurrency": 1})
    assert "raise its max_tokens" in space.cli("run", status=3).stderr
    assert len({call.body["max_tokens"] for call in provider.calls}) == 1
    assert sorted(space.drafts().status) == ["given_up", "ok", "ok", "ok"]


@pytest.mark.parametrize(("limit", "status", "caps"), [(6000, 0, [16_000, 5900]), (300, 3, [16_000])])
def test_a_limit_on_tokens_per_minute_is_met_or_named(drafting, provider, limit, status, caps):
    def respond(call):
        total = 100 + call.body["max_tokens"]
        return error(413, CONTEXT_ERRORS[-1].format(limit=limit, total=total)) if total > limit else None

    provider.respond = respond
    said = drafting({"id": "w", "max_tokens": 16_000}).cli("run", status=status).stderr
    assert [call.body["max_tokens"] for call in provider.calls] == caps
    assert ("rate limit" in said, "context" in said) == (bool(status), False)

"""What each provider's errors mean, and what is done about them."""

import json

import pytest

from tests.providers.conftest import PRICE
from tests.support.hosted import anthropic_error
from tests.support.provider import HANG, completion, error, simulated
from writebench_dagster.calls.retries import Retries
from writebench_dagster.config.schema import ModelConfig, ProviderConfig
from writebench_dagster.providers.failures import read_error
from writebench_dagster.providers.types import Model
from writebench_dagster.records import Sampling

SPENT = "You have reached your specified API usage limits. You will regain access on 2027-01-01."


@pytest.mark.parametrize(
    ("status", "body", "meaning"),
    [
        (429, {"message": "Slow down", "code": "rate_limit_exceeded"}, "busy"),
        (429, {"message": "Slow down", "code": "concurrency_limit_exceeded"}, "busy"),
        (429, {"message": "Stop", "code": "project_spend_limit_exceeded"}, "no_credit"),
        (400, anthropic_error("invalid_request_error", SPENT)["error"], "no_credit"),
        (429, {"message": "This request would exceed your account's monthly spend limit."}, "no_credit"),
        (403, {"message": "Key limit exceeded (total limit)."}, "no_credit"),
        (402, {"message": "Wait", "metadata": {"limit_source": "openrouter_in_flight_budget"}}, "busy"),
        (400, {"message": "API key not valid. Please pass a valid API key."}, "wrong_key"),
        (400, {"message": "x/y is not a valid model ID"}, "unknown_model"),
        (400, {"message": "Too long", "code": "context_length_exceeded"}, "overflow"),
        (413, {"message": "Rate limit on tokens per minute (TPM): Limit 6000, Used 5000"}, "busy"),
        (403, {"message": "Your input was flagged"}, "moderation"),
        (403, {"message": "Your account has been flagged for review"}, "model"),
        (503, {"message": "The model is loading"}, "overloaded"),
        (529, anthropic_error("overloaded_error", "Overloaded")["error"], "overloaded"),
        (502, {"message": "Bad gateway"}, "passing"),
        (504, {"message": "Gateway timeout"}, "lost"),
        (524, {"message": "A timeout occurred"}, "lost"),
    ],
)
def test_errors_are_told_apart(status, body, meaning):
    failure = read_error(status, json.dumps({"error": body}), {})
    assert meaning in (failure.kind, failure.cause)


@pytest.mark.parametrize(
    ("body", "seconds"),
    [
        ([{"error": {"message": "Quota", "details": [{"retryDelay": "52s"}]}}], 52),
        ({"error": {"message": "Please try again in 1m2.5s."}}, 62.5),
        ({"error": {"message": "Please try again in 250ms."}}, 0.25),
    ],
)
def test_a_delay_in_the_body_is_obeyed(body, seconds):
    assert read_error(429, json.dumps(body), {}).retry_after == seconds


@pytest.mark.parametrize("status", [429, 529])
def test_the_default_retries_outlast_a_minute(status):
    endpoint = ProviderConfig(base_url="http://127.0.0.1:9/v1")
    retries = Retries(Model(ModelConfig(id="w", provider="p"), endpoint, Sampling()))
    assert 70 < sum(iter(lambda: retries.wait_after(read_error(status, "", {})), None)) < 150


def test_a_long_wait_for_one_model_stops_only_that_model(space, provider):
    full = error(429, "Too many requests for this model", {"retry-after": "900"})
    provider.respond = lambda call: full if call.model == "w-50" else None
    said = space.configure(["w-30", "w-50", "w-70"], endpoint={"concurrency": 2}).cli("run", status=3).stderr
    assert "w-50 asks for a wait of 900 s" in said
    assert [row["judged"] for row in space.board().values()] == [4, 4]


@pytest.mark.parametrize("fault", [HANG, error(504, "Gateway timeout")])
def test_tries_that_may_have_been_billed_are_three_and_count_against_the_budget(drafting, provider, fault):
    provider.respond = lambda call: fault
    space = drafting({"id": "w", "price": PRICE, "max_tokens": 1000}, endpoint={"timeout": 0.3})
    assert space.run(status=3)["unconfirmed_usd"] > 3 * 0.05
    space.run(status=3)
    assert provider.count() == 3
    space.run("--retry-failed", "--budget", 0.1, status=3)
    assert provider.count() == 4


def test_an_empty_reply_that_bills_its_prompt_is_charged(drafting, provider):
    provider.respond = lambda call: completion("", None, {"prompt_tokens": 300, "completion_tokens": 0})
    space = drafting({"id": "w", "price": PRICE, "max_tokens": 100}, 12, top={"budget_usd": 0.05})
    assert space.run(status=3)["cost_usd"] == pytest.approx(provider.count() * 0.003)
    assert provider.count() * 0.003 <= 0.05


def test_one_costly_reply_does_not_bar_its_model_for_good(drafting, provider):
    costs = iter([0.6, *[0.01] * 9])
    provider.respond = lambda call: completion(simulated(call), usage={"cost": next(costs)})
    top = {"budget_usd": 1}
    assert drafting({"id": "w"}, 8, top=top).run(status=3)["calls"] == 1
    assert drafting({"id": "w"}, 8, top=top).run(status=3)["calls"] >= 1
    assert drafting({"id": "w", "max_tokens": 500}, 8, top=top).run()["failed"] == 0


def test_a_provider_that_bills_past_the_cap_is_found_out_by_one_call(drafting, provider):
    provider.respond = lambda call: completion(
        "A story.", usage={"prompt_tokens": 1, "completion_tokens": 8000}
    )
    space = drafting({"id": "w", "price": PRICE, "max_tokens": 100}, 8, top={"budget_usd": 0.3})
    assert "The budget was passed by $0.10" in space.cli("run", status=3).stderr
    assert provider.count() == 1


def test_top_logprobs_is_lowered_to_what_the_server_gives(space, provider):
    def respond(call):
        if call.body.get("top_logprobs", 0) > 5:
            return error(400, "Invalid value for 'top_logprobs': must be less than or equal to 5.")
        chances = [{"token": "A", "logprob": -0.1}]
        return (
            completion("A", logprobs={"content": [{"top_logprobs": chances}]})
            if call.kind != "draft"
            else None
        )

    provider.respond = respond
    space.cli("init", "--voice", "--example")
    space.configure(["w"], [{"id": "judge", "typed": True}], {"voice": {"limit": 1, "iterations": 1}})
    space.cli("run", status=3)
    assert provider.calls[-1].body["top_logprobs"] == 5 and provider.calls[-1].answered


def test_a_sampling_setting_in_an_entry_is_pointed_to_extra_body(drafting):
    assert "extra_body = { top_p = ... }" in drafting({"id": "w", "top_p": 0.9}).cli("run", status=2).stderr

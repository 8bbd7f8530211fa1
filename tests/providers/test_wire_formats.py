"""Anthropic's Messages API, text completions, and gateways' headers and queries."""

import json
import logging

import pytest
from anthropic.types import OutputConfigParam, ThinkingConfigParam
from pydantic import TypeAdapter

from tests.providers.conftest import PRICE
from tests.support.hosted import anthropic_error, message, message_stream, text_completion
from tests.support.provider import Raw, Stream, error, simulated
from writebench_dagster import Workspace

SECRET = "gateway-secret-0123456789"


@pytest.fixture
def claude(drafting, space, provider):
    """Configures a writer on the built-in provider, which is moved to loopback."""
    space.env["ANTHROPIC_API_KEY"] = "key-of-anthropic"

    def configure(name="claude-sonnet-5-6", limit=1, **entry):
        top = {"providers": {"anthropic": {"base_url": provider.url, "retry_delay": 0.01}}}
        return drafting({"id": name, "provider": "anthropic", "price": PRICE, **entry}, limit, top=top)

    return configure


def test_messages_are_sent_natively_and_priced_with_their_cache(claude, provider):
    usage = {"cache_read_input_tokens": 1000, "cache_creation_input_tokens": 100}
    provider.respond = lambda call: message_stream("A story.", call.model, **usage)
    space = claude(system="Be brief.", effort="high", price={**PRICE, "cached_input": 1})
    assert space.run()["cost_usd"] == pytest.approx((10 * 10 + 1000 * 1 + 100 * 12.5 + 200 * 50) / 1e6)
    (call,) = provider.calls
    assert (call.path, call.headers["x-api-key"]) == ("/v1/messages", "key-of-anthropic")
    assert "anthropic-version" in call.headers and call.headers["authorization"] == "Bearer key-of-anthropic"
    assert call.body["system"].startswith("Be brief.") and [m["role"] for m in call.body["messages"]] == [
        "user"
    ]
    assert TypeAdapter(ThinkingConfigParam).validate_python(call.body["thinking"]) == {"type": "adaptive"}
    assert TypeAdapter(OutputConfigParam).validate_python(call.body["output_config"]) == {"effort": "high"}
    assert not {"temperature", "min_p", "stream_options"} & set(call.body)
    assert list(space.drafts().text) == ["A story."]


@pytest.mark.parametrize(
    ("name", "effort", "takes", "dropped"),
    [
        ("claude-haiku-4-5", "low", "enabled", False),
        ("our-claude", "low", "enabled", False),
        ("claude-opus-5", "none", "disabled", False),
        ("claude-sonnet-5-6", "none", "between_tools", False),
        ("claude-fable-5-2", "none", "adaptive", True),
    ],
)
def test_effort_is_asked_for_in_the_form_that_the_model_takes(claude, provider, name, effort, takes, dropped):
    def respond(call):
        if (asked := call.body["thinking"]["type"]) == takes:
            return Raw(200, message("A story.", name))
        words = f'"thinking.type.{asked}" is not supported for this model.'
        return Raw(400, anthropic_error("invalid_request_error", words))

    provider.respond = respond
    space = claude(name, limit=5, effort=effort)
    assert space.run()["calls"] == 5
    assert {"effort" in names for names in space.drafts().dropped} == {dropped}


@pytest.mark.parametrize(
    ("stop", "status"),
    [("max_tokens", "cut_off"), ("model_context_window_exceeded", "cut_off"), ("refusal", "refused")],
)
def test_stop_reasons_are_read(claude, provider, stop, status):
    provider.respond = lambda call: message_stream("A sto", call.model, stop)
    space = claude()
    space.run()
    assert list(space.drafts().status) == [status]


def test_an_overload_in_a_stream_is_free_before_any_text_and_lost_after(claude, provider):
    def respond(call):
        events = message_stream("A story.", call.model).events
        overload = anthropic_error("overloaded_error", "Overloaded")
        return Stream([*events[: 1 if call.attempt < 5 else 6], overload] if call.attempt <= 5 else events)

    provider.respond = respond
    space = claude(max_tokens=1000)
    assert 0.05 < space.run()["unconfirmed_usd"] < 0.1
    assert list(space.drafts().text) == ["A story."]


def test_a_long_conversation_is_marked_for_the_cache(space, provider):
    provider.words = 500
    provider.respond = lambda call: message_stream(simulated(call, 500), call.model)
    space.configure(
        ["w"], suites={"longform": {"limit": 1, "iterations": 1}}, endpoint={"api": "messages"}
    ).run()
    last = [call for call in provider.calls if call.kind == "draft"][-1]
    assert json.dumps(last.body).count('"cache_control": {"type": "ephemeral"}') == 2


def test_a_gateway_for_anthropic_that_has_only_the_chat_route_keeps_working(claude, provider):
    provider.respond = lambda call: Raw(404, "Not Found") if call.path.endswith("messages") else None
    assert claude(limit=3).run()["calls"] == 3


@pytest.mark.slow
def test_a_base_model_is_pointed_to_completions_and_no_change_of_format_pays_again(drafting, provider):
    def respond(call):
        no_template = error(400, "You must provide a chat template if the tokenizer does not define one.")
        return text_completion("Once, a kettle.") if call.path == "/v1/completions" else no_template

    provider.respond = respond
    assert 'set api = "completions"' in drafting().cli("run", status=3).stderr
    space = drafting(endpoint={"api": "completions"})
    space.run()
    assert list(space.drafts().text) == ["Once, a kettle."] and "messages" not in provider.calls[-1].body
    provider.forget()
    for endpoint in ({"api": "messages"}, {"stream": False}, {"base_url": f"{provider.url}/messages"}):
        for path in space.root.rglob("*.parquet"):
            path.unlink()
        assert drafting(endpoint=endpoint).run()["reused"] == 1
    assert provider.count() == 0


def test_a_gateway_gets_its_header_and_query_and_they_stay_secret(drafting, provider, caplog, monkeypatch):
    provider.respond = lambda call: (
        error(400, f"Bad {call.headers['api-key']} at {call.path}") if provider.count() == 1 else None
    )
    query = {"api-version": "2024-10-21", "sig": "a/b+c=${KEY}"}
    space = drafting(limit=2, endpoint={"headers": {"api-key": "${KEY}"}, "query": query})
    monkeypatch.setenv("KEY", SECRET)
    with caplog.at_level(logging.DEBUG):
        result = Workspace(space.root).run()
    call = provider.calls[-1]
    assert call.path == f"/v1/chat/completions?api-version=2024-10-21&sig=a%2Fb%2Bc%3D{SECRET}"
    assert call.headers["api-key"] == SECRET and "authorization" not in call.headers
    stored = b"".join(path.read_bytes() for path in (space.root / ".writebench").rglob("*") if path.is_file())
    assert "Bad [key]" in result.missing[0] and "HTTP Request" in caplog.text
    assert SECRET not in f"{result.missing} {caplog.text} {space.drafts().to_dict()} {stored}"


def test_a_story_keeps_words_that_a_header_has_too(drafting, provider):
    provider.respond = lambda call: "She taught Creative Writing."
    space = drafting(endpoint={"headers": {"X-Title": "Creative Writing"}})
    space.run()
    assert list(space.drafts().text) == ["She taught Creative Writing."]


@pytest.mark.parametrize("api", ["chat", "messages"])
def test_variables_meant_for_one_provider_reach_no_other(space, provider, api):
    space.env |= {"OPENAI_API_KEY": "key-of-openai", "OPENAI_ORG_ID": "org-1", "OPENAI_PROJECT_ID": "proj-1"}
    custom = "X-Team: private\nAuthorization: Bearer private\nX-Api-Key: private"
    space.env |= {"OPENAI_CUSTOM_HEADERS": "X-Team: private", "ANTHROPIC_CUSTOM_HEADERS": custom}
    provider.respond = lambda call: Raw(200, message("A story.", "w")) if "messages" in call.path else None
    top = {"providers": {"openai": {"base_url": provider.url}}}
    models = ["w", {"id": "gpt", "provider": "openai"}]
    space.configure(models, [], {"creativity": {"limit": 1, "iterations": 1}}, {"api": api}, top).run()
    headers = {call.model: json.dumps(call.headers) for call in provider.calls}
    for value in ("org-1", "proj-1", "private", "key-of-openai"):
        assert value in headers["gpt"] and value not in headers["w"]

"""Streamed replies: whole ones are read, and broken ones are lost and never drafts."""

import json

import pytest

from tests.support.hosted import chat_stream
from tests.support.provider import DROP, HANG, Stream, error

pytestmark = pytest.mark.slow
STORY = "The kettle sang of 雪\u2028and 🙂, and was not believed."


def test_a_stream_is_put_together_and_priced(drafting, provider):
    provider.respond = lambda call: Stream([": PROCESSING", *chat_stream(STORY).events])
    space = drafting()
    assert space.run()["cost_usd"] == pytest.approx(0.011)
    assert provider.calls[0].body["stream_options"] == {"include_usage": True}
    (row,) = space.drafts().itertuples()
    assert (row.text, list(row.served), list(row.system_fingerprints)) == (STORY, ["gpt-6-luna"], ["fp_1"])
    assert "stream" not in json.loads(row.sent)


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        ([DROP], "the connection dropped"),
        ([HANG], "silent for 0.3 s"),
        (["data: [DONE]"], "ended before the reply did"),
        (
            [{"error": {"code": 502, "message": "host died"}, "choices": [{"finish_reason": "error"}]}],
            "host died",
        ),
    ],
)
def test_a_stream_that_breaks_off_is_charged_and_tried_three_times_in_all(drafting, provider, ending, words):
    provider.respond = lambda call: Stream([*chat_stream(STORY).events[:4], *ending])
    space = drafting(endpoint={"silence_timeout": 0.3})
    result = space.run(status=3)
    assert (
        result["unconfirmed_usd"] > 3 * provider.calls[0].body["max_tokens"] * 50 / 1e6
        and result["calls"] == 0
    )
    (row,) = space.drafts().itertuples()
    assert row.status == "given_up" and words in row.error and space.drafts().text.isna().all()
    space.run(status=3)
    assert provider.count() == 3
    provider.respond = lambda call: chat_stream(STORY)
    assert space.run("--retry-failed")["calls"] == 1


def test_silence_and_the_whole_have_limits_of_their_own(drafting, provider):
    provider.respond = lambda call: Stream(chat_stream(STORY * 4).events, seconds=3)
    said = (
        drafting(endpoint={"timeout": 1, "silence_timeout": 2, "max_retries": 0}).cli("run", status=3).stderr
    )
    assert "no whole reply in 1 s" in said
    assert drafting(endpoint={"silence_timeout": 2}).run()["calls"] == 1


@pytest.mark.parametrize("ending", [DROP, HANG])
def test_a_reply_that_had_finished_is_kept_when_its_connection_fails(drafting, provider, ending):
    provider.respond = lambda call: Stream([*chat_stream(STORY).events, ending])
    space = drafting()
    assert (space.run()["calls"], list(space.drafts().text)) == (1, [STORY])


@pytest.mark.parametrize(
    ("field", "words", "streams"),
    [
        ("stream", "Your organization must be verified to stream this model.", False),
        ("stream_options", "body.stream_options: Extra inputs are not permitted", True),
    ],
)
def test_a_server_that_refuses_streaming_or_its_options_still_works(
    drafting, provider, field, words, streams
):
    provider.respond = lambda call: error(400, words) if field in call.body else None
    space = drafting(limit=6)
    assert space.run()["calls"] == 6
    assert provider.calls[-1].body.get("stream", False) is streams
    assert not any(map(len, space.drafts().dropped))


def test_a_model_that_only_streams_is_streamed_whatever_the_config(drafting, provider):
    refusal = error(400, "Requests with max_tokens > 4096 must have stream=true")
    provider.respond = lambda call: chat_stream(STORY) if call.body.get("stream") else refusal
    space = drafting(endpoint={"stream": False})
    space.run()
    assert list(space.drafts().max_tokens) == [16_000]


@pytest.mark.parametrize("lacks", ["usage", "finish"])
def test_streams_that_say_too_little_give_way_to_plain_replies(drafting, provider, lacks):
    provider.respond = lambda call: chat_stream(STORY, **{lacks: None}) if call.body.get("stream") else None
    assert drafting(limit=8, endpoint={"concurrency": 1}).run()["calls"] == 8
    assert sum("stream" in call.body for call in provider.calls) == 1

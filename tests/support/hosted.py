"""Replies of hosted providers, built from their own SDKs' types so that a wrong shape cannot pass."""

from anthropic import types as claude
from openai import types as gpt
from openai.types import chat
from pydantic import TypeAdapter

from tests.support.provider import Raw, Stream

_EVENT = TypeAdapter(claude.RawMessageStreamEvent)


def checked(kind, **fields):
    return kind.model_validate(fields).to_dict(mode="json")


def pieces(text):
    return [text[at : at + 7] for at in range(0, len(text), 7)]


def chat_stream(text, model="gpt-6-luna", finish="stop", usage=(100, 200)):
    def chunk(choices, **more):
        about = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": model}
        return checked(chat.ChatCompletionChunk, **about, system_fingerprint="fp_1", choices=choices, **more)

    deltas = [{"role": "assistant", "content": ""}, *({"content": piece} for piece in pieces(text))]
    events = [chunk([{"index": 0, "delta": delta, "finish_reason": None}]) for delta in deltas]
    events.append(chunk([{"index": 0, "delta": {}, "finish_reason": finish}]))
    if usage:
        counts = {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
        events.append(chunk([], usage=counts))
    return Stream([*events, "data: [DONE]"])


def text_completion(text, model="base"):
    choice = {"index": 0, "text": text, "finish_reason": "stop"}
    usage = {"prompt_tokens": 100, "completion_tokens": 200, "total_tokens": 300}
    about = {"id": "c", "object": "text_completion", "created": 1, "model": model}
    return Raw(200, checked(gpt.Completion, **about, choices=[choice], usage=usage))


def message(text, model, stop="end_turn", **usage):
    content = [{"type": "text", "text": text}] if text else []
    about = {"id": "m", "type": "message", "role": "assistant", "model": model, "stop_reason": stop}
    return checked(
        claude.Message, **about, content=content, usage={"input_tokens": 10, "output_tokens": 200} | usage
    )


def message_stream(text, model, stop="end_turn", **usage):
    thinking = {"type": "thinking", "thinking": "", "signature": ""}
    deltas = ({"type": "text_delta", "text": piece} for piece in pieces(text))
    events = [
        {"type": "message_start", "message": message("", model, None, **usage | {"output_tokens": 1})},
        {"type": "content_block_start", "index": 0, "content_block": thinking},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": "Hm."}},
        {"type": "content_block_stop", "index": 0},
        {"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 1, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 1},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 200}},
        {"type": "message_stop"},
    ]
    return Stream([_EVENT.validate_python(event).to_dict(mode="json") for event in events])


def anthropic_error(kind, words):
    return checked(claude.ErrorResponse, type="error", error={"type": kind, "message": words})


def openai_models(**last_days):
    about = {"created": 1, "object": "model", "owned_by": "system"}
    listed = (checked(gpt.Model, id=name, shutdown_date=day, **about) for name, day in last_days.items())
    return {"object": "list", "data": list(listed)}


def anthropic_models(*names):
    about = {"type": "model", "created_at": "2026-01-01T00:00:00Z", "lifecycle": "active"}
    return {
        "data": [checked(claude.ModelInfo, id=name, display_name=name, **about) for name in names],
        "has_more": False,
    }

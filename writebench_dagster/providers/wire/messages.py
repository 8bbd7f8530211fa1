"""Anthropic's Messages API."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import ClassVar

from writebench_dagster.config.schema import Tier
from writebench_dagster.providers.quirks import QUIRKS, claude_effort
from writebench_dagster.providers.replies import Completion
from writebench_dagster.providers.types import Failure, Model, Request, Served, Usage
from writebench_dagster.providers.values import Json, amount, storable, string, table, tables, text_of
from writebench_dagster.providers.wire.base import WireFormat, marked_messages

_TIERS: dict[str, Tier] = {"standard": "standard", "priority": "standard", "flex": "flex", "batch": "batch"}


class Messages(WireFormat):
    sdk = "anthropic"
    lacks = ("min_p", "presence_penalty", "frequency_penalty", "seed")
    stream_fields: ClassVar[Json] = {"stream": True}

    def path(self, base_url: str) -> str:
        """Take the address with its version, as ours are, or without, as Anthropic's SDK has it."""
        return "/messages" if re.search(r"/v\d+$", base_url) else "/v1/messages"

    def effort(self, model: Model, effort: str, cap: int) -> list[Json]:
        return claude_effort(model.config.id, effort, cap)

    def logprobs(self, top: int) -> Json:
        fix = 'remove `typed` from the judge, or give it a provider with api = "chat"'
        raise Failure("model", f"the Messages API has no logprobs; {fix}", cause="unknown_model")

    def conversation(self, request: Request, may_cache: bool) -> Json:
        messages = marked_messages(request, QUIRKS["anthropic"].cache_mark if may_cache else None)
        system = {"system": messages.pop(0)["content"]} if messages[0]["role"] == "system" else {}
        return system | {"messages": messages}

    def assemble(self, events: Iterable[Json]) -> Json:
        body: Json = {}
        usage: Json = {}
        parts: dict[str, list[str]] = defaultdict(list)
        for event in events:
            change = table(event.get("delta") or event.get("content_block"))
            if event.get("type") == "message_start":
                body |= table(event.get("message"))
                usage = table(body.pop("usage", None))  # not yet what it costs
            elif event.get("type") == "message_delta":
                usage |= {
                    name: count for name, count in table(event.get("usage")).items() if count is not None
                }
                body |= change | {"usage": usage}
            elif event.get("error"):
                body["error"] = event["error"]
            for kind in ("thinking", "text"):
                if piece := string(change.get(kind)):
                    parts[kind].append(piece)
        return body | {"content": [{"type": kind, kind: "".join(each)} for kind, each in parts.items()]}

    def read(self, body: Json) -> Completion:
        usage = table(body.get("usage"))
        return Completion(
            text=text_of(body.get("content")),
            finish_reasons=tuple(filter(None, [string(body.get("stop_reason"))])),
            error=body.get("error"),
            usage=_usage(usage),
            cost_usd=amount(usage.get("cost")),
            served=Served(*(storable(string(body.get(name)))[:200] for name in ("model", "provider"))),
            has_reasoning=any(block.get("type") == "thinking" for block in tables(body.get("content"))),
            tier=_TIERS.get(string(usage.get("service_tier"))),
        )


def _usage(usage: Json) -> Usage | None:
    if (written := amount(usage.get("output_tokens"))) is None:
        return None
    names = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    fresh, cached, stored = (int(amount(usage.get(name)) or 0) for name in names)
    return Usage(fresh + cached + stored, int(written), cached, stored)  # its input_tokens omits the others

"""OpenAI's chat completions, which nearly every server speaks."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from writebench_dagster.providers.quirks import quirks_of
from writebench_dagster.providers.replies import Completion
from writebench_dagster.providers.types import Model, Request, Served, Usage
from writebench_dagster.providers.values import Json, amount, storable, string, table, tables, text_of
from writebench_dagster.providers.wire.base import WireFormat, marked_messages

_REASONING = ("reasoning", "reasoning_content")
_ABOUT_CHOICE = ("finish_reason", "native_finish_reason", "error")


class Chat(WireFormat):
    def path(self, base_url: str) -> str:
        return "/chat/completions"

    def cap_field(self, model: Model) -> str:
        return quirks_of(model).cap_field

    def logprobs(self, top: int) -> Json:
        return {"logprobs": True, "top_logprobs": top}

    def conversation(self, request: Request, may_cache: bool) -> Json:
        quirks = quirks_of(request.model)
        marks = may_cache and re.match(quirks.caches_on_request, request.model.config.id)
        if not marks:
            return {"messages": marked_messages(request, None)}
        own = {
            name: v for name, v in quirks.cache_fields.items() if name not in request.model.config.extra_body
        }
        return own | {"messages": marked_messages(request, quirks.cache_mark)}

    def assemble(self, events: Iterable[Json]) -> Json:
        body: Json = {}
        choice: Json = {}
        parts: dict[str, list[str]] = defaultdict(list)
        for event in events:
            body |= {name: value for name, value in event.items() if value}
            if (choices := event.get("choices")) and isinstance(choices, list):
                latest = table(choices[0])
                if latest.get("finish_reason") or latest.get("error"):
                    choice |= {name: latest[name] for name in _ABOUT_CHOICE if latest.get(name)}
                for name, value in self.message_in(latest).items():
                    if value and name != "role":
                        parts[name].append(text_of(value))
        body = {"usage": table(body.get("x_groq")).get("usage")} | body
        return body | {"choices": [choice | {"message": {name: "".join(p) for name, p in parts.items()}}]}

    def message_in(self, choice: Json) -> Json:
        return table(choice.get("delta") or choice.get("message"))

    def read(self, body: Json) -> Completion:
        choice = next(iter(tables(body.get("choices"))), {})
        message, usage = self.message_in(choice), table(body.get("usage"))
        thought = amount(table(usage.get("completion_tokens_details")).get("reasoning_tokens"))
        names = (
            storable(string(body.get(name)))[:200] for name in ("model", "provider", "system_fingerprint")
        )
        return Completion(
            text=text_of(message.get("content")),
            finish_reasons=tuple(filter(None, (string(choice.get(name)) for name in _ABOUT_CHOICE[:2]))),
            refusal=string(message.get("refusal")),
            error=body.get("error") or choice.get("error"),
            usage=_usage(usage),
            cost_usd=cost_in(usage),
            served=Served(*names),
            logprobs=tuple(map(_chances, self.likeliest(table(choice.get("logprobs")))[:256])),
            has_reasoning=any(message.get(name) for name in _REASONING),
            is_all_reasoning=bool(thought) and thought == usage.get("completion_tokens"),
            tier="flex" if "flex" in (body.get("service_tier"), usage.get("service_tier")) else None,
        )

    def likeliest(self, logprobs: Json) -> list[list[tuple[Any, Any]]]:
        """List the likeliest tokens at each place of the reply, with their log probabilities."""
        places = (tables(token.get("top_logprobs")) or [token] for token in tables(logprobs.get("content")))
        return [[(each.get("token"), each.get("logprob")) for each in place] for place in places]


def cost_in(usage: Json) -> float | None:
    cost = amount(usage.get("cost"))
    if cost is not None and usage.get("is_byok"):  # then `cost` is only OpenRouter's fee
        cost += amount(table(usage.get("cost_details")).get("upstream_inference_cost")) or 0
    return cost


def _usage(usage: Json) -> Usage | None:
    read, written = amount(usage.get("prompt_tokens")), amount(usage.get("completion_tokens"))
    total = amount(usage.get("total_tokens"))
    if read is None:
        return None
    details = table(usage.get("prompt_tokens_details"))
    cached = min(amount(details.get("cached_tokens")) or 0, read)
    stored = min(amount(details.get("cache_write_tokens")) or 0, read - cached)
    # Gemini counts its thinking only in the total.
    return Usage(int(read), int(max(written or 0, (total or 0) - read)), int(cached), int(stored))


def _chances(place: list[tuple[Any, Any]]) -> tuple[tuple[str, float], ...]:
    known = ((token, chance) for token, chance in place if isinstance(chance, int | float))
    return tuple((storable(str(token)), float(chance)) for token, chance in known if -1e9 < chance < math.inf)

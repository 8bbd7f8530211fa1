"""How endpoints differ, and the request body that follows."""

import re
from collections.abc import Callable, Set
from dataclasses import dataclass
from typing import Any

from writebench_dagster.providers.types import Model, Request

CACHEABLE_CHARACTERS = 4096  # about 1,024 tokens, the shortest prefix that providers cache
CACHE_MARK = "cache mark"
_THINKING_TOKENS = {"minimal": 1024, "low": 2048, "medium": 6000, "high": 12_000}


def _thinking(effort: str, cap: int) -> dict[str, Any]:
    if effort == "none":
        return {"thinking": {"type": "disabled"}}
    budget = min(_THINKING_TOKENS.get(effort, 32_000), cap * 3 // 4)
    return {"thinking": {"type": "enabled", "budget_tokens": max(budget, 1024)}}


@dataclass(frozen=True)
class Quirks:
    host: str = ""
    priced_as: str | None = None  # the provider's id in genai-prices
    cap_field: str = "max_tokens"
    lacks: tuple[str, ...] = ()  # refused, or dropped in silence
    effort: Callable[[str, int], dict[str, Any]] = lambda effort, _: {"reasoning_effort": effort}
    caches_on_request: str = "(?!)"  # the ids of models that cache only where asked
    cache_mark: tuple[str, dict[str, str]] = ("cache_control", {"type": "ephemeral"})


QUIRKS = {
    "generic": Quirks(),
    "ollama": Quirks(lacks=("min_p",)),
    "anthropic": Quirks("api.anthropic.com", "anthropic", lacks=("min_p",), effort=_thinking),
    "gemini": Quirks("generativelanguage.googleapis.com", "google", lacks=("min_p",)),
    "openai": Quirks(
        "api.openai.com",
        "openai",
        cap_field="max_completion_tokens",
        lacks=("min_p",),
        caches_on_request=r"gpt-(5\.([6-9]|\d\d)|[6-9])",
        cache_mark=("prompt_cache_breakpoint", {"mode": "explicit"}),
    ),
    "openrouter": Quirks(
        "openrouter.ai",
        "openrouter",
        effort=lambda effort, _: {"reasoning": {"effort": effort}},
        caches_on_request="anthropic/",
    ),
}


def quirks_of(model: Model) -> Quirks:
    if model.endpoint and model.endpoint.dialect:
        return QUIRKS[model.endpoint.dialect]
    return next((quirks for quirks in QUIRKS.values() if quirks.host == model.host), QUIRKS["generic"])


def build_body(request: Request, cap: int, refused: Set[str]) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The body to send, and the settings left out of it. `refused` is what the endpoint has turned down."""
    model, quirks = request.model, quirks_of(request.model)
    cap_field = quirks.cap_field
    if cap_field in refused:
        cap_field = "max_tokens" if cap_field != "max_tokens" else "max_completion_tokens"
    body: dict[str, Any] = {"model": model.config.id, cap_field: cap}
    body |= {name: model.settings[name] for name in ("temperature", "min_p") if name in model.settings}
    if model.config.effort:
        body |= quirks.effort(model.config.effort, cap)
    if request.logprobs:
        body |= {"logprobs": True, "top_logprobs": 20}
    body |= model.config.extra_body
    dropped = tuple(name for name in body if name in quirks.lacks or (name in refused and name != cap_field))
    body = {name: value for name, value in body.items() if name not in dropped}
    marks_cache = CACHE_MARK not in refused and re.match(quirks.caches_on_request, model.config.id)
    messages, length, marked = [], 0, []
    for message in request.conversation:
        messages.append({"role": message.role, "content": message.content})
        if marks_cache and message.shared and length + message.shared >= CACHEABLE_CHARACTERS:
            marked.append((messages[-1], message))
        length += len(message.content)
    for entry, message in marked[-2:]:
        start, rest = message.content[: message.shared], message.content[message.shared :]
        parts: Any = [{"type": "text", "text": start, quirks.cache_mark[0]: quirks.cache_mark[1]}]
        entry["content"] = parts + ([{"type": "text", "text": rest}] if rest.strip() else [])
    return body | {"messages": messages}, dropped

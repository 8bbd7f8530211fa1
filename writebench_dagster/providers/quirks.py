"""How endpoints differ."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from writebench_dagster.config.schema import Api, Tier
from writebench_dagster.providers.types import Model
from writebench_dagster.providers.values import Json

_THINKING_TOKENS = {"minimal": 1024, "low": 2048, "medium": 6000, "high": 12_000}
_CLAUDE_TO_4_5 = re.compile(r"claude-(3|[a-z]+-4([-.][0-5])?(?![-.]?\d\b))")
_CLAUDE_FROM_4_7 = re.compile(r"claude-[a-z]+-(4[-.][7-9]|[5-9])\b")
SAMPLING = ("temperature", "min_p", "top_p", "top_k", "presence_penalty", "frequency_penalty", "seed")


def claude_effort(model_id: str, effort: str, cap: int) -> list[Json]:
    """List the ways of asking a Claude for this effort, the likeliest first. Each generation takes one."""
    if effort == "none":
        return [{"thinking": {"type": "disabled"}}, {"thinking": {"type": "between_tools"}}]
    level = "low" if effort == "minimal" else effort
    budget = max(min(_THINKING_TOKENS.get(effort, 32_000), cap * 3 // 4), 1024)
    forms: list[Json] = [
        {"thinking": {"type": "adaptive"}, "output_config": {"effort": level}},
        {"thinking": {"type": "enabled", "budget_tokens": budget}},
    ]
    return forms[::-1] if _CLAUDE_TO_4_5.search(model_id) else forms


@dataclass(frozen=True)
class Quirks:
    host: str = ""
    priced_as: str | None = None  # the provider's id in genai-prices
    api: Api = "chat"
    sdk: str = ""  # the library whose environment variables are meant for it
    cap_field: str = "max_tokens"
    lacks: tuple[str, ...] = ()  # refused, or dropped in silence
    effort: Callable[[str, str, int], list[Json]] = lambda _, effort, __: [{"reasoning_effort": effort}]
    caches_on_request: str = "(?!)"  # the ids of models that cache only where asked
    cache_mark: tuple[str, dict[str, str]] = ("cache_control", {"type": "ephemeral"})
    cache_fields: Json = field(default_factory=dict)  # that such a model needs, to cache nothing else
    lists_every_model: bool = True  # its catalogue has all the ids that it takes
    has_public_list: bool = False
    tiers: tuple[Tier, ...] = ("flex", "batch")  # besides standard
    halves_every_batch: bool = False


QUIRKS = {
    "generic": Quirks(lists_every_model=False),
    "ollama": Quirks(lacks=("min_p",), tiers=()),
    "anthropic": Quirks(
        "api.anthropic.com",
        "anthropic",
        api="messages",
        sdk="anthropic",
        lacks=("min_p",),
        effort=lambda _, effort, cap: claude_effort("claude-3", effort, cap)[:1],  # chat takes only budgets
        tiers=("batch",),
        halves_every_batch=True,
    ),
    "gemini": Quirks("generativelanguage.googleapis.com", "google", lacks=("min_p",), tiers=("flex",)),
    "openai": Quirks(
        "api.openai.com",
        "openai",
        sdk="openai",
        cap_field="max_completion_tokens",
        lacks=("min_p",),
        caches_on_request=r"gpt-(5\.([6-9]|\d\d)|[6-9])",
        cache_mark=("prompt_cache_breakpoint", {"mode": "explicit"}),
        cache_fields={"prompt_cache_options": {"mode": "explicit"}},
        halves_every_batch=True,
    ),
    "openrouter": Quirks(
        "openrouter.ai",
        "openrouter",
        effort=lambda _, effort, __: [{"reasoning": {"effort": effort}}],
        caches_on_request="anthropic/",
        has_public_list=True,
    ),
}


def quirks_of(model: Model) -> Quirks:
    if model.endpoint and model.endpoint.dialect:
        return QUIRKS[model.endpoint.dialect]
    return next((quirks for quirks in QUIRKS.values() if quirks.host == model.host), QUIRKS["generic"])


def api_of(model: Model) -> Api:
    return (model.endpoint and model.endpoint.api) or quirks_of(model).api


def lacking(model: Model) -> set[str]:
    """Name the sampling settings that this model is known not to take where it is served."""
    quirks = quirks_of(model)
    return set(SAMPLING if quirks.priced_as and _CLAUDE_FROM_4_7.search(model.config.id) else quirks.lacks)

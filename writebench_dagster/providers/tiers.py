"""Which tier a call takes. Every command and stage decides here."""

from dataclasses import dataclass, replace
from typing import get_args

from writebench_dagster.config.schema import Tier
from writebench_dagster.errors import InputError
from writebench_dagster.providers.quirks import QUIRKS, api_of, quirks_of
from writebench_dagster.providers.types import Model, Request

TIERS: tuple[Tier, ...] = get_args(Tier)


def tier_named(name: object) -> Tier | None:
    if name is not None and name not in TIERS:
        raise InputError(f"The tier must be standard, flex or batch, not {name!r}.")
    return name


def offered(model: Model) -> tuple[Tier, ...]:
    """List the tiers that the model's provider has. An unknown server is taken at its user's word."""
    if not model.endpoint:
        return ("standard",)
    quirks, is_messages = quirks_of(model), api_of(model) == "messages"
    lacks = {
        "flex": is_messages and quirks is not QUIRKS["openrouter"],
        "batch": quirks.api == "messages" and not is_messages,  # Anthropic batches only its own format
    }
    return ("standard", *(tier for tier in quirks.tiers if not lacks[tier]))


@dataclass(frozen=True)
class Tiering:
    """How one command or run chooses tiers. Only `run` and Dagster's stages can wait for a batch."""

    tier: Tier | None = None  # in place of the config's
    can_wait: bool = False

    def asked(self, model: Model) -> Tier:
        return self.tier or model.config.tier or (model.endpoint.tier if model.endpoint else "standard")

    def taken(self, model: Model, is_urgent: bool = False) -> Tier:
        """Give the entry's tier. A call that cannot wait for a batch takes flex where that is known."""
        if (tier := self.asked(model)) != "batch" or (self.can_wait and not is_urgent):
            return tier
        return "flex" if quirks_of(model).priced_as and "flex" in offered(model) else "standard"

    def routed(self, request: Request, is_urgent: bool = False) -> Request:
        tier = self.taken(request.model, is_urgent)
        if tier == request.tier:
            return request
        return replace(request, tier=tier, insists_on_tier=tier == self.asked(request.model))

    def fault(self, model: Model) -> str | None:
        return None if (tier := self.asked(model)) in offered(model) else no_such_tier(model, tier)


ANSWERS_NOW = Tiering()


def no_such_tier(model: Model, tier: Tier, why: str = "") -> str:
    others = " or ".join(f'"{each}"' for each in offered(model) if each != tier)
    return (
        f"{model.name} cannot take the {tier} tier at {model.config.provider}{why and f' ({why})'}. "
        f"Set tier = {others} on its entry or its provider, and do not pass --tier {tier}."
    )

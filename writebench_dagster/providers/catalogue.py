"""A provider's free list of its models, with their prices and last days where it gives them."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

from writebench_dagster.config.load import Settings
from writebench_dagster.config.schema import Price
from writebench_dagster.providers.failures import read_error
from writebench_dagster.providers.names import same_model, without_routing
from writebench_dagster.providers.prices import has_price
from writebench_dagster.providers.quirks import SAMPLING, api_of, quirks_of
from writebench_dagster.providers.types import Failure, Model
from writebench_dagster.providers.values import Json, decoded, string, table, tables

FETCH_SECONDS = 10
KEPT_SECONDS = 60  # so that an estimate and the run after it ask once
_LAST_DAY_FIELDS = ("expiration_date", "shutdown_date", "retires_at")  # OpenRouter, OpenAI, Anthropic
_fetched: dict[str, tuple[float, dict[str, "Listing"]]] = {}


@dataclass(frozen=True)
class Listing:
    price: Price | None = None
    last_day: date | None = None
    lacks: frozenset[str] = frozenset()


class Catalogues:
    """Fetches each provider's catalogue when it is first needed. One that cannot be had says nothing."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._listed: dict[str, dict[str, Listing]] = {}  # by provider, then by id
        self._found: dict[tuple[str, str], Listing | None] = {}

    def listing(self, model: Model) -> Listing | None:
        who = model.config.provider, model.config.id
        if who not in self._found:
            listed, asked = self.of(model), model.config.id
            names = (asked, without_routing(asked), *(name for name in listed if same_model(name, asked)))
            self._found[who] = next((listed[name] for name in names if name in listed), None)
        return self._found[who]

    def price(self, model: Model) -> Price | None:
        return listing.price if (listing := self.listing(model)) else None

    def lacking(self, model: Model) -> frozenset[str]:
        return listing.lacks if (listing := self.listing(model)) else frozenset()

    def omits(self, model: Model) -> bool:
        """Say whether a catalogue that lists all that its provider serves leaves this model out."""
        is_preset = "@" in model.config.id  # these are the account's own
        quirks, listed = quirks_of(model), self.of(model)
        is_gateway = model.host != quirks.host and not model.is_on_this_machine
        is_whole = quirks.lists_every_model and bool(listed) and not (is_gateway or "*" in "".join(listed))
        return is_whole and not is_preset and self.listing(model) is None

    def of(self, model: Model) -> Mapping[str, Listing]:
        """Give the catalogue of this model's provider, by id."""
        provider, endpoint = model.config.provider, model.endpoint
        if provider not in self._listed and endpoint and endpoint.catalogue:
            key, quirks = self._settings.key_of(endpoint), quirks_of(model)
            # Without its key no call will follow, so a public list is worth fetching only for a price.
            may_ask = key or not endpoint.api_key_env or (quirks.has_public_list and not has_price(model))
            # Another server's list is no check on an id, but one far away may give a price.
            if may_ask and (quirks.lists_every_model or not has_price(model)):
                self._listed[provider] = _catalogue(model, key)
        return self._listed.get(provider, {})


def _catalogue(model: Model, key: str) -> dict[str, Listing]:
    assert model.endpoint
    where = f"{model.endpoint.base_url} {hash(key)}"
    at, listed = _fetched.get(where, (-KEPT_SECONDS, {}))
    # A server on this machine is quick to ask, and may have been given the model a moment ago.
    if model.is_on_this_machine or time.monotonic() - at >= KEPT_SECONDS:
        listed = _read(_fetch(model, key))
        _fetched[where] = time.monotonic(), listed
    return listed


def _fetch(model: Model, key: str) -> Json:
    with suppress(Failure):
        return table(decoded(look_up(model, key, "/models", 1000 if api_of(model) == "messages" else None)))
    return {}


def look_up(model: Model, key: str, path: str, limit: int | None = None) -> str:
    """Get one of the provider's free lists, or raise `Failure`."""
    import httpx2

    from writebench_dagster.providers.addressing import address

    assert model.endpoint
    sdk, url = "anthropic" if api_of(model) == "messages" else "openai", model.endpoint.base_url + path
    try:
        with httpx2.Client(trust_env=not model.is_on_this_machine) as client:
            query = {"limit": limit} if limit else None
            request = client.build_request("GET", url, params=query, timeout=FETCH_SECONDS)
            if sdk == "anthropic":
                request.headers["anthropic-version"] = "2023-06-01"
            address(request, model, key, sdk)
            response = client.send(request)
    except (httpx2.HTTPError, ValueError):
        raise Failure("passing", f"cannot connect to {model.endpoint.base_url}; is its server up?") from None
    if not response.is_success:
        raise read_error(response.status_code, response.text, response.headers)
    return response.text


def _read(page: Json) -> dict[str, Listing]:
    if page.get("has_more"):  # part of a list cannot say what is missing
        return {}
    entries = (entry for entry in tables(page.get("data")) if entry.get("lifecycle") != "retired")
    listed: dict[str, Listing] = {}
    for entry in entries:
        taken = entry.get("supported_parameters")
        lacks = (
            frozenset(n for n in SAMPLING if n not in taken)
            if taken and isinstance(taken, list)
            else frozenset()
        )
        listing = Listing(_price(table(entry.get("pricing"))), _last_day(entry), lacks)
        if slug := string(entry.get("canonical_slug")):
            listed.setdefault(slug, listing)
        if name := string(entry.get("id")):
            listed[name] = listing
    return listed


def _price(pricing: Json) -> Price | None:
    """Read OpenRouter's dollars per token. Its routers give -1, which is no price."""
    fields = {"input": "prompt", "output": "completion"}
    fields |= {"cached_input": "input_cache_read", "cache_write": "input_cache_write"}
    try:
        given: dict[str, Any] = {
            ours: float(pricing[theirs]) * 1e6 for ours, theirs in fields.items() if theirs in pricing
        }
        price = Price(**given)
    except (ValueError, TypeError):
        return None
    return price if price.output < 10_000 else None  # above that, the list is in some other unit


def _last_day(entry: Json) -> date | None:
    for name in _LAST_DAY_FIELDS:
        with suppress(ValueError):
            return date.fromisoformat(string(entry.get(name))[:10])
    return None

"""What a call costs: the provider's own figure, else the config's price, the catalogue's or the library's.

`listed` is the price in the provider's catalogue, if it has one.
"""

from writebench_dagster.config.schema import Price, Tier
from writebench_dagster.providers.names import without_routing
from writebench_dagster.providers.quirks import quirks_of
from writebench_dagster.providers.types import Model, Request, Usage

CACHE_WRITE_FACTOR = 1.25
CHARACTERS_PER_TOKEN = 4
WAITING_FACTOR = 0.5  # of the price, on the flex and batch tiers
_FLEX_AT_FULL_PRICE = ("api.groq.com",)


def price_of(
    model: Model, usage: Usage, listed: Price | None = None, tier: Tier = "standard"
) -> float | None:
    """Dollars for this usage, or None when the price is unknown."""
    cost = _standard_price(model, usage, listed)
    return cost and cost * tier_factor(model, tier)


def tier_factor(model: Model, tier: Tier) -> float:
    is_full = tier == "standard" or (tier == "flex" and model.host in _FLEX_AT_FULL_PRICE)
    return 1.0 if is_full else WAITING_FACTOR


def _standard_price(model: Model, usage: Usage, listed: Price | None) -> float | None:
    if price := model.config.price or listed:
        cached = price.input if price.cached_input is None else price.cached_input
        written = price.input * CACHE_WRITE_FACTOR if price.cache_write is None else price.cache_write
        fresh = usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens
        read = fresh * price.input + usage.cached_tokens * cached + usage.cache_write_tokens * written
        return (read + usage.output_tokens * price.output) / 1e6
    if model.is_on_this_machine:
        return 0.0
    import genai_prices

    assert model.endpoint
    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cached_tokens or None,
        cache_write_tokens=usage.cache_write_tokens or None,
    )
    if model.config.id.endswith(":free") and quirks_of(model).has_public_list:
        return 0.0
    try:
        if provider := quirks_of(model).priced_as:
            found = genai_prices.calc_price(counts, without_routing(model.config.id), provider_id=provider)
        else:
            found = genai_prices.calc_price(counts, model.config.id, provider_api_url=model.endpoint.base_url)
    except LookupError:
        return None
    # The library also lists models that it has no figures for.
    return float(found.total_price) if found.total_price else None


def has_price(model: Model, listed: Price | None = None) -> bool:
    return price_of(model, Usage(1000, 1000), listed) is not None


def worst_case(request: Request, listed: Price | None = None) -> float | None:
    """The most that the call can cost: a token for each byte, none of it cached, and the whole cap."""
    size = sum(len(message.content.encode()) + 16 for message in request.conversation)
    cap = request.model.max_tokens
    # A flex call may be served at the full price, and so may some hosts' batches.
    tier: Tier = (
        "batch" if request.tier == "batch" and quirks_of(request.model).halves_every_batch else "standard"
    )
    costs = [price_of(request.model, Usage(size, cap, cache_write_tokens=n), listed, tier) for n in (0, size)]
    return None if None in costs else max(cost or 0.0 for cost in costs)


def likely_cost(
    request: Request, output_tokens: float, listed: Price | None = None, cached: int = 0, written: int = 0
) -> float | None:
    """Estimate a call's cost. `cached` and `written` count characters read from a cache and put in it."""
    size = sum(len(message.content) for message in request.conversation) // CHARACTERS_PER_TOKEN
    output = int(min(output_tokens, request.model.max_tokens))
    read, stored = cached // CHARACTERS_PER_TOKEN, written // CHARACTERS_PER_TOKEN
    cost = price_of(request.model, Usage(size, output, read), listed, request.tier)
    if cost is None or not stored:
        return cost
    plain, marked = (
        price_of(request.model, Usage(stored, 1, 0, n), listed, request.tier) for n in (0, stored)
    )
    return cost + (marked or 0.0) - (plain or 0.0)

"""What a call costs: the provider's own figure, else the config's price, the catalogue's or the library's.

`listed` is the price in the provider's catalogue, if it has one.
"""

from writebench_dagster.config.schema import Price
from writebench_dagster.providers.names import without_routing
from writebench_dagster.providers.quirks import quirks_of
from writebench_dagster.providers.types import Model, Request, Usage

CACHE_WRITE_FACTOR = 1.25
CHARACTERS_PER_TOKEN = 4


def price_of(model: Model, usage: Usage, listed: Price | None = None) -> float | None:
    """Dollars for this usage, or None when the price is unknown."""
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
    costs = [price_of(request.model, Usage(size, cap, cache_write_tokens=n), listed) for n in (0, size)]
    return None if None in costs else max(cost or 0.0 for cost in costs)


def likely_cost(request: Request, output_tokens: float, listed: Price | None = None) -> float | None:
    size = sum(len(message.content) for message in request.conversation) // CHARACTERS_PER_TOKEN
    return price_of(request.model, Usage(size, int(min(output_tokens, request.model.max_tokens))), listed)

"""What a call reserves, and what it is billed in the ledger."""

import json
from functools import cached_property

from writebench_dagster.calls.replies import stored_reply
from writebench_dagster.providers.catalogue import Catalogues
from writebench_dagster.providers.prices import price_of, worst_case
from writebench_dagster.providers.types import Failure, Model, Reply, Request, Usage
from writebench_dagster.records import fingerprint
from writebench_dagster.store.ledger import Bill, Budget, Ruling
from writebench_dagster.store.rows import cap_sent
from writebench_dagster.store.stores import Store

_OVERRUNS = "dearest"  # the collection's name in the first format


class Billing:
    def __init__(self, store: Store, catalogues: Catalogues) -> None:
        self._store, self._catalogues = store, catalogues

    @cached_property
    def _overruns(self) -> dict[str, dict[str, float]]:
        """By model key and then by terms, the highest cost of a reply that passed its reservation, or 0."""
        stored = {key: json.loads(text) for key, text in self._store.documents.texts(_OVERRUNS).items()}
        return {key: each if isinstance(each, dict) else {"": each} for key, each in stored.items()}

    def worst_case(self, request: Request) -> float | None:
        return worst_case(request, self._catalogues.price(request.model))

    def has_billed(self, model: Model) -> bool:
        """Say whether a reply has shown what the entry costs on its present terms."""
        return _terms(model) in self._overruns.get(model.key, {})

    def reservation(self, model: Model, worst_usd: float, budget: Budget) -> float:
        """Reserve twice the largest overrun, though not so much that the margin alone bars every call."""
        overrun = self._overruns.get(model.key, {}).get(_terms(model), 0.0)
        limits = (limit for limit in (budget.usd, budget.total_usd) if limit is not None)
        return max(worst_usd, overrun, min([2 * overrun, *limits]))

    def cost(self, model: Model, reply: Reply) -> float | None:
        """Price a reply, at the tier that it reports. With no usage, only a free model's cost is known."""
        if reply.cost_usd is not None:
            return reply.cost_usd
        cost = price_of(model, reply.usage or Usage(1000, 1000), self._catalogues.price(model), reply.tier)
        return cost if reply.usage or cost == 0 else None

    def bill(
        self, model: Model, reply: Reply, reserved_usd: float, latency: float, fault: str | None = None
    ) -> Bill:
        """Price a reply, and lay it out for the ledger with no key in it."""
        cost, usage, scrub = self.cost(model, reply), reply.usage, self._store.settings.scrub
        overrun = cost if cost is not None and cost > reserved_usd else 0.0
        overruns = self._overruns.setdefault(model.key, {})
        if overrun > overruns.get(_terms(model), -1):
            overruns[_terms(model)] = overrun
            # The reply matters more, and its own write reports any fault.
            self._store.documents.cache(_OVERRUNS, {model.key: overruns})
        return Bill(
            state="answered",
            charged_usd=reserved_usd if cost is None else cost,
            cost_usd=cost,
            latency=latency,
            max_tokens=cap_sent(reply.sent, model.max_tokens),
            input_tokens=usage.input_tokens if usage else None,
            output_tokens=usage.output_tokens if usage else None,
            reply=stored_reply(self._store.settings, model, reply, fault),
            url=scrub(model.endpoint.base_url) if model.endpoint else None,
            request=scrub(json.dumps(reply.body)),
            response=scrub(reply.response),
        )

    def lost(self, reserved_usd: float, failure: Failure) -> Bill:
        """Charge the whole reservation for a reply that may have been billed and never came."""
        fault = self._store.settings.scrub(str(failure))
        return Bill("lost", reserved_usd, reply=json.dumps({"fault": fault}))


def _terms(model: Model) -> str:
    """Fingerprint what a call's cost depends on and its key does not."""
    price, endpoint = model.config.price, model.endpoint
    return fingerprint(price and price.model_dump(), model.max_tokens, endpoint and endpoint.base_url)


def over_budget(budget: Budget, ruling: Ruling, name: str, reserved_usd: float) -> str:
    """Say which budget refused a claim, and how to go on."""
    is_total = ruling is Ruling.OVER_TOTAL
    key, limit = ("total_budget_usd", budget.total_usd) if is_total else ("budget_usd", budget.usd)
    if reserved_usd > (limit or 0):
        return (
            f"The budget of ${limit:g} is less than one call to {name} could cost "
            f"(${reserved_usd:.2g}). Raise {key}, or lower that entry's max_tokens."
        )
    way_on = f"Raise {key} to go on." if is_total else "Run again to go on."
    return f"The budget of ${limit:g} is reached. All that was paid for is kept. {way_on}"

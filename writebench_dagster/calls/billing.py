"""What a call reserves, and what it is billed in the ledger."""

import json
from functools import cached_property

from writebench_dagster.calls.replies import stored_reply
from writebench_dagster.providers.prices import price_of, worst_case
from writebench_dagster.providers.types import Model, Reply, Request
from writebench_dagster.store.ledger import Bill, Budget, Claim, Ruling
from writebench_dagster.store.stores import Store

_OVERRUNS = "dearest"  # the collection's name in the first format


class Billing:
    def __init__(self, store: Store) -> None:
        self._store = store

    @cached_property
    def _overruns(self) -> dict[str, float]:
        """By model key, the highest cost of a reply that passed its reservation; 0 if none has."""
        return {key: json.loads(usd) for key, usd in self._store.documents.texts(_OVERRUNS).items()}

    def has_billed(self, model: Model) -> bool:
        return model.key in self._overruns

    def reservation(self, model: Model, worst_usd: float) -> float:
        return max(worst_usd, 2 * self._overruns.get(model.key, 0))

    def bill(
        self, request: Request, reply: Reply, claim: Claim, latency: float, fault: str | None = None
    ) -> Bill:
        """Price a reply, and lay it out for the ledger with no key in it."""
        model, usage, scrub = request.model, reply.usage, self._store.settings.scrub
        cost = reply.cost_usd
        if cost is None and usage:
            cost = price_of(model, usage)
        elif cost is None and worst_case(request) == 0:
            cost = 0.0
        overrun = cost if cost is not None and cost > claim.reserved_usd else 0.0
        if overrun > self._overruns.get(model.key, -1):
            self._overruns[model.key] = overrun
            # The reply matters more, and its own write reports any fault.
            self._store.documents.cache(_OVERRUNS, {model.key: overrun})
        return Bill(
            state="answered",
            charged_usd=claim.reserved_usd if cost is None else cost,
            cost_usd=cost,
            latency=latency,
            max_tokens=model.max_tokens,
            input_tokens=usage.input_tokens if usage else None,
            output_tokens=usage.output_tokens if usage else None,
            reply=stored_reply(self._store.settings, reply, fault),
            url=scrub(model.endpoint.base_url) if model.endpoint else None,
            request=scrub(json.dumps(reply.body)),
            response=scrub(reply.response),
        )


def over_budget(budget: Budget, ruling: Ruling, claim: Claim) -> str:
    """Say which budget refused a claim, and how to go on."""
    is_total = ruling is Ruling.OVER_TOTAL
    key, limit = ("total_budget_usd", budget.total_usd) if is_total else ("budget_usd", budget.usd)
    if claim.reserved_usd > (limit or 0):
        return (
            f"The budget of ${limit:g} is less than one call to {claim.name} could cost "
            f"(${claim.reserved_usd:.2g}). Raise {key}, or lower that entry's max_tokens."
        )
    way_on = f"Raise {key} to go on." if is_total else "Run again to go on."
    return f"The budget of ${limit:g} is reached. All that was paid for is kept. {way_on}"

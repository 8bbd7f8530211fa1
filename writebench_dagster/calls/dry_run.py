"""A caller that counts and prices the calls, and makes none."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container
from dataclasses import replace
from functools import cache
from typing import TypeVar

from writebench_dagster.calls.caller import TRIES, Caller
from writebench_dagster.calls.outcomes import Outcome, Purpose, Tally
from writebench_dagster.calls.replies import read_replies
from writebench_dagster.calls.shared_starts import CacheForecast
from writebench_dagster.config.schema import Tier
from writebench_dagster.errors import Unreadable
from writebench_dagster.providers.prices import likely_cost, tier_factor, worst_case
from writebench_dagster.providers.tiers import ANSWERS_NOW, TIERS, Tiering, offered
from writebench_dagster.providers.types import Request
from writebench_dagster.records import Answer
from writebench_dagster.store.ledger import Budget
from writebench_dagster.store.stores import Store

T = TypeVar("T")


class DryRunCaller(Caller):
    """Gives each reader a stand-in text, so that a conversation or a later stage can be priced too."""

    def __init__(
        self, store: Store, budget: Budget, retry_failed: bool = False, tiering: Tiering = ANSWERS_NOW
    ) -> None:
        assert store.is_dry_run, "stand-in texts must never be stored"
        super().__init__(store, budget, retry_failed, tiering=tiering)
        self.by_tier: dict[Tier, Tally] = defaultdict(Tally)  # had each entry taken it that can
        self.hurried: dict[str, Tier] = {}  # by name: what an entry on the batch tier takes instead
        self.reserved: dict[tuple[str, str], float] = defaultdict(float)  # by batches, by suite and stage
        self.already_out = 0
        self.discarded: Container[str] = ()  # the keys of calls to price as if they had never been made
        self._cache = CacheForecast()
        self._priced: set[str] = set()
        self._usual_tokens: dict[tuple[str, str, str], float | None] = {}

    async def ask(
        self,
        request: Request,
        purpose: Purpose,
        read: Callable[[Answer], T],
        usual_tokens: int = 1000,
        may_call: bool = True,
    ) -> Outcome[T]:
        paid = [] if request.key in self.discarded else self.store.ledger.history(request.key)
        outcome, tries = read_replies(paid, request, read)
        is_settled = outcome.status == "ok" or (len(tries) >= TRIES and not self.retry_failed)
        if not (may_call and self.allows(request)) or (
            is_settled and not self._wants_room(outcome, request, len(tries))
        ):
            return await super().ask(request, purpose, read, may_call=False)
        if request.key not in self._priced:
            self._priced.add(request.key)
            if self.store.batches.find(request.key).batch:
                self.already_out += 1
            else:
                self.would_pay(request, purpose, usual_tokens)
        text = f"{request.key} {stand_in(min(usual_tokens, request.model.max_tokens))}"
        try:
            return Outcome("ok", read(Answer(text)), key=request.key)
        except Unreadable:
            return Outcome("stopped", key=request.key)

    def would_pay(self, request: Request, purpose: Purpose, usual_tokens: int, calls: int = 1) -> None:
        """Add calls like this one to the estimate."""
        model = request.model
        who = (model.name, purpose.suite, purpose.stage)
        if who not in self._usual_tokens:
            self._usual_tokens[who] = self.store.ledger.usual_output_tokens(*who)
        reasons = model.config.effort not in (None, "none")
        tokens = self._usual_tokens[who] or usual_tokens * (3 if reasons else 1)
        listed, routed = self.catalogues.price(model), self.tiering.routed(request, purpose.is_urgent)
        uses = Counter(self._cache.add(request) for _ in range(calls))

        @cache
        def cost(is_cached: bool) -> float | None:
            counts = uses if is_cached else {(0, 0): calls}
            costs = [(likely_cost(request, tokens, listed, *use), count) for use, count in counts.items()]
            return None if costs[0][0] is None else sum((usd or 0.0) * count for usd, count in costs)

        def cost_on(tier: Tier) -> float | None:
            # A batch's requests run at once, so none is sure to find another's start in the cache.
            usd = cost(tier != "batch")
            return usd and usd * tier_factor(model, tier)

        self.tallies[purpose].paid(cost_on(routed.tier), calls)
        self.called[model.config.provider, model.name] = model
        for tier in TIERS if self.tiering.can_wait else ():
            other = replace(self.tiering, tier=tier) if tier in offered(model) else self.tiering
            self.by_tier[tier].paid(cost_on(other.taken(model, purpose.is_urgent)))
        if routed.tier == "batch":
            self.reserved[purpose.suite, purpose.stage] += (worst_case(routed, listed) or 0.0) * calls
        elif self.tiering.asked(model) == "batch":
            self.hurried[model.name] = routed.tier


def stand_in(tokens: int) -> str:
    """Make a text of about this many tokens, for pricing what has not been written."""
    return "The cat sat on a wall. " * (tokens * 4 // 23)

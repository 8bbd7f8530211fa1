"""A caller that counts and prices the calls, and makes none."""

from collections.abc import Callable
from typing import TypeVar

from writebench_dagster.calls.caller import TRIES, Caller
from writebench_dagster.calls.outcomes import Outcome, Purpose
from writebench_dagster.calls.replies import read_replies
from writebench_dagster.errors import Unreadable
from writebench_dagster.providers.prices import likely_cost
from writebench_dagster.providers.types import Request
from writebench_dagster.records import Answer
from writebench_dagster.store.ledger import Budget
from writebench_dagster.store.stores import Store

T = TypeVar("T")


class DryRunCaller(Caller):
    """Gives each reader a stand-in text, so that a conversation or a later stage can be priced too."""

    def __init__(self, store: Store, budget: Budget, retry_failed: bool = False) -> None:
        assert store.is_dry_run, "stand-in texts must never be stored"
        super().__init__(store, budget, retry_failed)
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
        outcome, tries = read_replies(self.store.ledger.history(request.key), request, read)
        is_settled = outcome.status == "ok" or (len(tries) >= TRIES and not self.retry_failed)
        if not may_call or (is_settled and not self._wants_room(outcome, request, len(tries))):
            return await super().ask(request, purpose, read, may_call=False)
        if request.key not in self._priced:
            self._priced.add(request.key)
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
        cost = likely_cost(request, tokens, self.catalogues.price(model))
        self.tallies[purpose].paid(None if cost is None else cost * calls, calls)
        self.called[model.config.provider, model.name] = model


def stand_in(tokens: int) -> str:
    """Make a text of about this many tokens, for pricing what has not been written."""
    return "The cat sat on a wall. " * (tokens * 4 // 23)

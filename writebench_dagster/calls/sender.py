"""Get one reply into the ledger: the claim, the send, and the one retry policy."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Awaitable
from contextlib import suppress
from typing import TypeVar

from writebench_dagster.calls.billing import Billing, over_budget
from writebench_dagster.calls.halts import Halts
from writebench_dagster.calls.limiter import Limiter
from writebench_dagster.calls.outcomes import Outcome, Purpose, Tally
from writebench_dagster.calls.readiness import key_fault, unknown_price
from writebench_dagster.providers.prices import is_assumed_free, worst_case
from writebench_dagster.providers.quirks import quirks_of
from writebench_dagster.providers.types import Failure, Model, Provider, Request
from writebench_dagster.store.ledger import Bill, Budget, Claim, Ruling
from writebench_dagster.store.stores import Store

T = TypeVar("T")
LONGEST_BACKOFF = 30.0
LONGEST_RETRY_AFTER = 600.0
POLL_SECONDS = 0.05
DEAD_AFTER = 4  # calls that used up their retries while no other call to the model got through
LONG_SHARED_START = 16_000  # characters: worth one call's wait to have it cached for the rest


class Sender:
    def __init__(self, store: Store, budget: Budget, halts: Halts) -> None:
        self._store, self._budget, self._halts = store, budget, halts
        self._billing = Billing(store)
        self._providers: dict[str, Provider] = {}
        self._limiters: dict[str, Limiter] = {}
        self._first_calls: dict[tuple[str, str], asyncio.Event] = {}  # by model key and stage
        self._successes: Counter[str] = Counter()
        self._exhausted: Counter[str] = Counter()

    @property
    def in_flight(self) -> int:
        return sum(limiter.in_flight for limiter in list(self._limiters.values()))

    async def during(self, work: Awaitable[T]) -> T:
        """Await one stage. What is tied to its event loop ends with it."""
        self._halts.lift("failed_calls")  # this stage asks other questions
        self._exhausted.clear()
        for limiter in self._limiters.values():
            limiter.rebind()
        try:
            return await work
        finally:
            self._first_calls.clear()
            for provider in self._providers.values():
                await provider.close()

    async def send(
        self, request: Request, purpose: Purpose, answers_seen: int, tally: Tally
    ) -> Outcome[None]:
        """Try until the ledger has a new reply, whoever paid for it. `calls` says whether we did."""
        model, halts, tries = request.model, self._halts, 0.0
        retries, delay = (
            (model.endpoint.max_retries, model.endpoint.retry_delay) if model.endpoint else (0, 0)
        )
        successes = None
        while True:
            try:
                return await self._in_turn(request, purpose, answers_seen, tally)
            except Failure as raised:
                failure = raised
            error = self._store.settings.scrub(str(failure))
            if successes is None:
                successes = self._successes[model.key]
            if failure.kind in ("account", "model") or (failure.retry_after or 0) > LONGEST_RETRY_AFTER:
                halts.stop_for(model, failure, error)
                return Outcome("failed", error=error)
            # A refusal is often our own probing of the provider's limit, so it counts for less.
            tries += 0.5 if failure.kind == "busy" else 1
            if failure.kind in ("rejected", "overflow"):
                return Outcome("rejected", error=error, overflowed=failure.kind == "overflow")
            if tries > retries:
                is_silent = successes == self._successes[model.key]
                self._exhausted[model.key] = self._exhausted[model.key] + 1 if is_silent else 0
                if self._exhausted[model.key] >= DEAD_AFTER:
                    halts.stop_model(model, "failed_calls", f"{model.name} keeps failing: {error}.")
                return Outcome("failed", error=error)
            backoff = min(delay * 2 ** max(tries - 1, 0), LONGEST_BACKOFF) * random.uniform(0.75, 1.25)
            wake = time.monotonic() + max(backoff, failure.retry_after or 0)
            while time.monotonic() < wake and not halts.covers(model):
                await asyncio.sleep(min(0.25, wake - time.monotonic()))
            if halts.covers(model):
                return Outcome("failed", error=error)

    async def _in_turn(self, request: Request, purpose: Purpose, seen: int, tally: Tally) -> Outcome[None]:
        """Let a model's first call go alone when the others gain by its reply."""
        patience, who = self._wait_for_first_call(request), (request.model.key, purpose.stage)
        if not patience:
            return await self._attempt(request, purpose, seen, tally)
        if first_call := self._first_calls.get(who):
            with suppress(TimeoutError):
                async with asyncio.timeout(patience):
                    await first_call.wait()
            first_call.set()
            return await self._attempt(request, purpose, seen, tally)
        first_call = self._first_calls[who] = asyncio.Event()
        try:
            return await self._attempt(request, purpose, seen, tally)
        finally:
            first_call.set()

    def _wait_for_first_call(self, request: Request) -> float:
        """Decide how many seconds a model's first reply is worth waiting for."""
        model = request.model
        if quirks_of(model).priced_as and sum(m.shared for m in request.messages[:2]) >= LONG_SHARED_START:
            return 120.0  # it fills the provider's cache
        may_be_a_paid_proxy = self._budget.is_set and model.endpoint and is_assumed_free(model)
        return 10.0 if may_be_a_paid_proxy and not self._billing.has_billed(model) else 0.0

    async def _attempt(self, request: Request, purpose: Purpose, seen: int, tally: Tally) -> Outcome[None]:
        model, halts, settings = request.model, self._halts, self._store.settings
        worst = worst_case(request)
        if worst is None and self._budget.is_set:
            halts.stop_model(model, "unknown_price", unknown_price(model))
        if fault := key_fault(settings, model):
            halts.stop_provider(model, "wrong_key", fault)
        if halts.covers(model):
            return Outcome("stopped")
        provider = self._provider(model)
        limiter = self._limiters.setdefault(model.config.provider, Limiter(model.concurrency))
        claim = await self._claim(request, purpose, seen, limiter, worst or 0.0)
        if claim is None:
            if halts.covers(model):
                return Outcome("stopped")
            await asyncio.sleep(4 * POLL_SECONDS)
            return Outcome("ok")
        started, bill = time.monotonic(), None
        try:
            reply = await provider.send(request)
            bill = self._billing.bill(request, reply, claim, latency := time.monotonic() - started)
            self._successes[model.key] += 1
            limiter.accepted(latency)
            return Outcome("ok", calls=1)
        except Failure as failure:
            if failure.kind == "busy":
                limiter.refused()
                limiter.close_for(min(failure.retry_after or 0, LONGEST_RETRY_AFTER))
            elif failure.kind in ("account", "model"):
                halts.stop_for(model, failure, settings.scrub(str(failure)))
            if failure.billed:  # an unusable reply like any other, so that three are the most paid for
                latency = time.monotonic() - started
                bill = self._billing.bill(request, failure.billed, claim, latency, str(failure))
                return Outcome("ok", calls=1)
            if failure.kind == "lost":
                bill = Bill("lost", claim.reserved_usd)
            raise
        except BaseException:
            bill = Bill("lost", claim.reserved_usd)
            raise
        finally:
            limiter.leave()
            self._store.ledger.settle(claim, bill)
            if bill and bill.state == "lost":
                tally.unconfirmed_usd += claim.reserved_usd
            elif bill:
                tally.paid(bill.cost_usd)

    async def _claim(
        self, request: Request, purpose: Purpose, seen: int, limiter: Limiter, worst: float
    ) -> Claim | None:
        """Wait for a slot and for room in the budget. None if it is halted, or another has the call."""
        model, budget, halts = request.model, self._budget, self._halts
        about = (request.key, purpose.suite, purpose.stage, model.name, model.config.provider, budget.scope)
        async with limiter.queue:
            while True:
                await limiter.wait_for_room(lambda: halts.covers(model))
                if halts.covers(model):
                    return None
                claim = Claim(*about, self._billing.reservation(model, worst))
                ruling = self._store.ledger.claim(claim, seen, limiter.concurrency, budget)
                if ruling is Ruling.GRANTED:
                    limiter.enter()
                    return claim
                if ruling is Ruling.TAKEN:
                    return None
                if ruling is Ruling.WAIT:
                    await asyncio.sleep(POLL_SECONDS)
                else:
                    halts.stop_model(model, "budget", over_budget(budget, ruling, claim))

    def _provider(self, model: Model) -> Provider:
        name, settings = model.config.provider, self._store.settings
        if name not in self._providers:
            if model.endpoint:
                from writebench_dagster.providers.http import HttpProvider

                key = settings.variables.get(model.endpoint.api_key_env or "", "")
                self._providers[name] = HttpProvider(model, key.strip())
            else:
                from writebench_dagster.providers.local import LocalProvider

                self._providers[name] = LocalProvider(settings.root)
        return self._providers[name]

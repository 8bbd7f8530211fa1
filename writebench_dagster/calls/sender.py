"""Get one reply into the ledger: the claim, the send and its retries."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar, cast

from writebench_dagster.calls.billing import Billing, over_budget
from writebench_dagster.calls.halts import Halts
from writebench_dagster.calls.limiter import Limiter
from writebench_dagster.calls.outcomes import Outcome, Purpose, Tally
from writebench_dagster.calls.probation import Probation
from writebench_dagster.calls.readiness import id_fault, key_fault, unknown_price
from writebench_dagster.calls.retries import Retries, ends_all_calls
from writebench_dagster.calls.shared_starts import SharedStarts
from writebench_dagster.calls.waiting import Waiting
from writebench_dagster.errors import StorageError
from writebench_dagster.providers.caching import common_start
from writebench_dagster.providers.catalogue import Catalogues
from writebench_dagster.providers.failures import NO_TIER
from writebench_dagster.providers.tiers import no_such_tier, offered
from writebench_dagster.providers.types import NO_MORE_ROOM, Failure, Model, Provider, Request
from writebench_dagster.store.kept_room import DISK_FULL, KeptRoom
from writebench_dagster.store.ledger import Bill, Budget, Claim, Ruling
from writebench_dagster.store.stores import Store

if TYPE_CHECKING:
    from writebench_dagster.providers.http import HttpProvider

T = TypeVar("T")
POLL_SECONDS = 0.05
DEAD_AFTER = 4  # calls that used up their retries while no other call to the model got through
CACHING_SECONDS = 120  # the longest wait for a call that fills the cache for the rest


@dataclass
class Order:
    """A call that is wanted."""

    request: Request
    purpose: Purpose
    tally: Tally
    seen: int  # the replies that the ledger had, lost ones included
    tries_left: int  # of those that may be billed
    so_far: Outcome[Any]  # the replies that count against its model


class Sender:
    def __init__(
        self, store: Store, budget: Budget, halts: Halts, catalogues: Catalogues, waiting: Waiting
    ) -> None:
        self._store, self._budget, self._halts, self._catalogues = store, budget, halts, catalogues
        self.billing, self.waiting, self._starts = Billing(store, catalogues), waiting, SharedStarts()
        self._probations: dict[tuple[str, str], dict[str, Probation]] = defaultdict(
            lambda: defaultdict(Probation)
        )
        self._room = KeptRoom(store)
        self._providers: dict[str, Provider] = {}
        self._limiters: dict[str, Limiter] = {}
        self._first_calls: dict[object, asyncio.Event] = {}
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
            self._room.release()
            for provider in self._providers.values():
                await provider.close()

    def probation(self, model: Model, purpose: Purpose) -> Probation:
        """Give the model's probation at this stage, or the one that it has failed earlier in the suite."""
        stages = self._probations[model.key, purpose.suite]
        own = stages[purpose.stage]
        return next((each for each in stages.values() if each.has_failed), own)

    def halt_what_must_fail(self, request: Request) -> None:
        model, halts = request.model, self._halts
        if request.tier not in offered(model):
            halts.stop_model(model, NO_TIER, no_such_tier(model, request.tier))
        elif fault := key_fault(self._store.settings, model):
            halts.stop_provider(model, "wrong_key", fault)
        elif fault := id_fault(self._catalogues, model):
            halts.stop_model(model, "unknown_model", fault)
        elif self._budget.is_set and self.billing.worst_case(request) is None:
            halts.stop_model(model, "unknown_price", unknown_price(model))

    async def send(self, order: Order) -> Outcome[None]:
        """Try until the ledger has a new reply, whoever paid for it. `calls` says whether we did."""
        model, halts = order.request.model, self._halts
        retries, successes = Retries(model), None
        while True:
            try:
                with self._starts.wanting(order.request):
                    return await self._in_turn(order)
            except Failure as raised:
                failure = raised
            error = self._store.settings.scrub(str(failure))
            if successes is None:
                successes = self._successes[model.key]
            if failure.cause == NO_MORE_ROOM:
                return Outcome("ok")
            if failure.kind in ("rejected", "overflow"):
                return Outcome("rejected", error=error, overflowed=failure.kind == "overflow")
            if failure.kind == "lost":
                order.seen, order.tries_left = order.seen + 1, order.tries_left - 1
            wait = retries.wait_after(failure)
            failed: Outcome[None] = Outcome("failed", error=error, was_charged=failure.kind == "lost")
            if wait is None or order.tries_left <= 0:
                is_silent = successes == self._successes[model.key]
                self._exhausted[model.key] = self._exhausted[model.key] + 1 if is_silent else 0
                if self._exhausted[model.key] >= DEAD_AFTER:
                    halts.stop_model(model, "failed_calls", f"{model.name} keeps failing: {error}.")
                return replace(failed, status="failed" if order.tries_left > 0 else "given_up")
            wake = time.monotonic() + wait
            while time.monotonic() < wake and not halts.covers(model):
                await asyncio.sleep(min(0.25, wake - time.monotonic()))
            if halts.covers(model):
                return failed

    async def _in_turn(self, order: Order) -> Outcome[None]:
        """Let a model's first call go alone when the others gain by its reply."""
        model, start = order.request.model, common_start(order.request)
        patience: float = CACHING_SECONDS if start else 0
        who: object = (model.key, order.purpose.stage, start)
        if self._budget.is_set and model.endpoint and not self.billing.has_billed(model):
            patience = model.endpoint.timeout  # to see what it really costs
        if not patience:
            return await self._attempt(order)
        if first_call := self._first_calls.get(who):
            with suppress(TimeoutError):
                async with asyncio.timeout(patience):
                    await first_call.wait()
            first_call.set()
            return await self._attempt(order)
        first_call = self._first_calls[who] = asyncio.Event()
        try:
            await asyncio.sleep(POLL_SECONDS if start else 0)  # for those that share its start to turn up
            return await self._attempt(order)
        finally:
            first_call.set()

    async def _attempt(self, order: Order) -> Outcome[None]:
        request, model, halts = order.request, order.request.model, self._halts
        self.halt_what_must_fail(request)
        if halts.covers(model):
            return Outcome("stopped")
        self._room.keep_for(model.config.provider, model.concurrency)
        provider, probation = self._provider(model), self.probation(model, order.purpose)
        limiter = self._limiters.setdefault(model.config.provider, Limiter(model.concurrency))
        claim = await self._claim(order, limiter, probation)
        if claim is Ruling.HELD:
            return self.waiting.add(request.key, order.purpose)
        if not isinstance(claim, Claim):
            if probation.has_failed:
                halts.note(id(probation), "unusable_replies", probation.verdict(model))
            if halts.covers(model) or probation.has_failed:
                return Outcome("stopped")
            await asyncio.sleep(4 * POLL_SECONDS)
            return Outcome("ok")
        started, bill = time.monotonic(), None
        probation.in_flight += 1
        try:
            reply = await provider.send(self._starts.as_sent(request))
            bill = self.billing.bill(model, reply, claim.reserved_usd, latency := time.monotonic() - started)
            self._successes[model.key] += 1
            limiter.accepted(latency)
            return Outcome("ok", calls=1)
        except Failure as failure:
            if ends_all_calls(failure):
                halts.stop_for(model, failure, self._store.settings.scrub(str(failure)))
            elif failure.kind == "busy":
                limiter.refused()
                limiter.close_for(failure.retry_after or 0)
            if failure.billed:  # an unusable reply like any other, so that three are the most paid for
                latency = time.monotonic() - started
                bill = self.billing.bill(model, failure.billed, claim.reserved_usd, latency, str(failure))
                return Outcome("ok", calls=1)
            if failure.kind == "lost":
                bill = self.billing.lost(claim.reserved_usd, failure)
            raise
        except BaseException:
            bill = Bill("lost", claim.reserved_usd)
            raise
        finally:
            limiter.leave()
            probation.in_flight -= 1
            self._settle(claim, bill)
            if bill:
                order.tally.billed(bill)

    def _settle(self, claim: Claim, bill: Bill | None) -> None:
        """End a claim. If the disk is full, the room that was kept takes the replies in flight."""
        try:
            self._store.ledger.settle(claim, bill)
        except StorageError:
            if not self._room.release():
                raise
            self._halts.stop_all("disk_full", DISK_FULL)
            self._store.ledger.settle(claim, bill)

    async def _claim(self, order: Order, limiter: Limiter, probation: Probation) -> Claim | Ruling | None:
        """Wait for a slot and for room in the budget. None if it is halted."""
        request, purpose, budget, halts = order.request, order.purpose, self._budget, self._halts
        model, worst = request.model, self.billing.worst_case(request) or 0.0
        about = (request.key, purpose.suite, purpose.stage, model.name, model.config.provider, budget.scope)
        async with limiter.queue:
            while True:
                await limiter.wait_for_room(lambda: halts.covers(model))
                if halts.covers(model) or probation.has_failed:
                    return None
                claim, ruling = Claim(*about, self.billing.reservation(model, worst, budget)), Ruling.WAIT
                if not probation.must_wait:
                    ruling = self._store.ledger.claim(claim, order.seen, limiter.concurrency, budget)
                if ruling is Ruling.GRANTED:
                    limiter.enter()
                    return claim
                if ruling in (Ruling.TAKEN, Ruling.HELD):
                    return ruling
                if ruling is Ruling.WAIT:
                    await asyncio.sleep(POLL_SECONDS)
                else:
                    reason = over_budget(budget, ruling, model.name, claim.reserved_usd)
                    halts.stop_model(model, "budget", reason)

    def http(self, model: Model) -> "HttpProvider":
        assert model.endpoint
        return cast("HttpProvider", self._provider(model))

    def _provider(self, model: Model) -> Provider:
        name, settings = model.config.provider, self._store.settings
        if name not in self._providers:
            if model.endpoint:
                from writebench_dagster.providers.http import HttpProvider

                self._providers[name] = HttpProvider(model, settings.key_of(model.endpoint), self._catalogues)
            else:
                from writebench_dagster.providers.local import LocalProvider

                self._providers[name] = LocalProvider(settings.root)
        return self._providers[name]

"""The ledgered call: answer from the ledger if it can, and otherwise pay once."""

import asyncio
import threading
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from math import inf
from typing import Any, TypeVar

from writebench_dagster.calls.batcher import Batcher
from writebench_dagster.calls.clock import PausableLoop
from writebench_dagster.calls.collector import Collector
from writebench_dagster.calls.halts import Halts
from writebench_dagster.calls.outcomes import Outcome, Purpose, Tally
from writebench_dagster.calls.replies import read_replies
from writebench_dagster.calls.sender import Order, Sender
from writebench_dagster.calls.stopping import WATCH_SECONDS, Stopping
from writebench_dagster.calls.waiting import Waiting
from writebench_dagster.providers.catalogue import Catalogues
from writebench_dagster.providers.tiers import ANSWERS_NOW, Tiering
from writebench_dagster.providers.types import Model, Request
from writebench_dagster.records import Answer
from writebench_dagster.store.ledger import Budget
from writebench_dagster.store.stores import Store

T = TypeVar("T")
TRIES = 3


class Caller:
    """Makes the calls of one command or run, and counts them."""

    def __init__(
        self,
        store: Store,
        budget: Budget,
        retry_failed: bool = False,
        allows: Callable[[Request], bool] = lambda request: True,
        tiering: Tiering = ANSWERS_NOW,
    ) -> None:
        """Only the requests that `allows` accepts are paid for. The ledger still answers the others."""
        store.refuse_lost_ledger()
        self.store, self.budget, self.retry_failed, self.allows = store, budget, retry_failed, allows
        self.tiering, self.halts = tiering, Halts()
        self.waiting = Waiting(self.halts, tiering.can_wait)
        self.tallies: dict[Purpose, Tally] = defaultdict(Tally)
        self.untouched = Tally()  # what was stored already in partitions that needed no work
        self.errors: Counter[tuple[str, str]] = Counter()  # by model name and message
        self.begun: Counter[tuple[str, str]] = Counter()  # units of work, by suite and stage
        self.ended: Counter[tuple[str, str]] = Counter()
        self.stopping = Stopping()
        self.watch: Callable[[], None] = lambda: None  # called now and then; it may raise to interrupt
        self.catalogues = Catalogues(store.settings)
        self.called: dict[tuple[str, str], Model] = {}  # by provider and name
        self._sender = Sender(store, budget, self.halts, self.catalogues, self.waiting)
        self.batcher = Batcher(store, budget, self.halts, self._sender)
        self.collector = Collector(store, self.catalogues, self.tallies)
        self._early: dict[str, tuple[Outcome[Any], bool]] = {}  # by key, with whether it was paid for
        self._retried: set[str] = set()
        self._admission: dict[str, asyncio.Semaphore] = {}

    @property
    def total(self) -> Tally:
        return Tally.of([*self.tallies.values(), self.untouched])

    def money_left(self) -> float:
        budget, ledger = self.budget, self.store.ledger
        left = inf if budget.usd is None else budget.usd - ledger.spent(budget.scope)
        return left if budget.total_usd is None else min(left, budget.total_usd - ledger.spent())

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Run one stage's calls. On Ctrl-C or Terminate none starts, and those in flight are waited for."""
        result: Future[T] = Future()
        loop = PausableLoop()
        self._admission = {}
        task = loop.create_task(self._sender.during(self._then_batches(work)))

        def turn_loop() -> None:
            try:
                result.set_result(loop.run_until_complete(task))
            except BaseException as error:
                result.set_exception(error)
            finally:
                loop.close()

        # The loop has its own thread, so an interrupt never cuts a write, and a notebook's loop is no bar.
        threading.Thread(target=turn_loop, name="writebench-calls", daemon=True).start()
        try:
            while not wait([result], WATCH_SECONDS).done:
                self.watch()
        except BaseException:
            self.halts.stop_all("cancelled", "The run was interrupted.")
            if not self.stopping.wait_for(
                lambda seconds: wait([result], seconds).done, self._sender.in_flight
            ):
                calls, unconfirmed = self._sender.in_flight, self.total.unconfirmed_usd
                with suppress(RuntimeError, TimeoutError):
                    loop.call_soon_threadsafe(task.cancel)
                    result.exception(5)
                self.stopping.report_abandoned(calls, self.total.unconfirmed_usd - unconfirmed)
            raise
        return result.result()

    async def _then_batches(self, work: Awaitable[T]) -> T:
        try:
            result = await work
            await self.batcher.send_queued()
            return result
        finally:
            self.batcher.forget_queued()

    def begin_again(self) -> None:
        """Prepare to go through the same work once more. What has been paid for stays counted."""
        for tally in self.tallies.values():
            tally.failed = 0
        for each in (self.errors, self.begun, self.ended, self.waiting.calls, self._early):
            each.clear()

    async def together(self, jobs: Iterable[Awaitable[T]]) -> list[T]:
        """Await all. If one raises, no new call starts, and the rest still store their replies."""

        async def guarded(job: Awaitable[T]) -> T:
            try:
                return await job
            except Exception as error:
                self.halts.stop_all("error", str(error))
                raise

        results = await asyncio.gather(*map(guarded, jobs), return_exceptions=True)
        if error := next((result for result in results if isinstance(result, BaseException)), None):
            raise error
        return results  # type: ignore[return-value]

    async def admit(self, model: Model, purpose: Purpose, job: Callable[[], Awaitable[T]]) -> T:
        """Start `job` when its provider's queue is short, so that waiting work holds no request in memory."""
        self.begun[purpose.suite, purpose.stage] += 1
        async with self._admission.setdefault(
            model.config.provider, asyncio.Semaphore(4 * model.concurrency)
        ):
            result = await job()
        self.ended[purpose.suite, purpose.stage] += 1
        return result

    async def ask(
        self,
        request: Request,
        purpose: Purpose,
        read: Callable[[Answer], T],
        usual_tokens: int = 1000,
        may_call: bool = True,
    ) -> Outcome[T]:
        """Get the first reply that `read` accepts; it raises `Unreadable` to have the question asked again.

        `usual_tokens` is a dry run's guess at the reply's length.
        """
        early = None if purpose.is_early else self._early.pop(request.key, None)
        outcome, has_paid = early or await self._answer(
            request, purpose, read, may_call and self.allows(request)
        )
        if outcome.status == "stopped":
            return outcome
        if purpose.is_early:
            self._early.setdefault(request.key, (outcome, has_paid))
        elif outcome.status == "ok":
            self.tallies[purpose].reused += not (has_paid or request.key in self.collector.paid)
        else:
            self.count_failure(purpose, request.model.name, outcome.error)
        return outcome

    async def _answer(
        self, request: Request, purpose: Purpose, read: Callable[[Answer], T], may_call: bool
    ) -> tuple[Outcome[T], bool]:
        """Read the ledger and pay by turns, until there is an outcome. Also say whether we paid."""
        model, tally = request.model, self.tallies[replace(purpose, is_early=False)]
        probation, has_paid, has_sent = self._sender.probation(model, purpose), False, False
        while True:
            paid = self.store.ledger.history(request.key)
            outcome, tries = read_replies(paid, request, read)
            if outcome.status == "ok":
                probation.has_passed = True
                if has_sent or not (may_call and self._wants_room(outcome, request, len(tries))):
                    return outcome, has_paid
                request = replace(request, cut_at=outcome.cut_at)
            elif has_paid and outcome.error:
                probation.unusable(request.key, outcome.error, outcome.text)
            if may_call and outcome.error and tries and not tries[-1].is_lost:
                self.store.faults.note_unusable(tries[-1].claim, outcome.error)
            if may_call and self.retry_failed and request.key not in self._retried:
                self._retried.add(request.key)
                if len(tries) >= TRIES:
                    self.store.ledger.retire(tries)
                    tries = []
            if len(tries) >= TRIES:
                return replace(outcome, status="given_up"), has_paid
            if not may_call:
                return outcome, has_paid
            self.called[model.config.provider, model.name] = model
            # Only --retry-failed looks at a cut-off row again, so its new reply must not come later.
            request = self.tiering.routed(
                request, purpose.is_urgent or bool(request.cut_at and self.retry_failed)
            )
            is_forgiven = self.retry_failed and request.key not in self.collector.paid
            so_far = Outcome("stopped") if is_forgiven else outcome
            order = Order(request, purpose, tally, len(paid), TRIES - len(tries), so_far)
            sent = self.batcher.order(order) if request.tier == "batch" else await self._sender.send(order)
            has_paid, has_sent = has_paid or bool(sent.calls), True
            if sent.status != "ok":
                if sent.error and not sent.was_charged:
                    about = (purpose.suite, purpose.stage, model.name, model.config.provider)
                    self.store.faults.note_unanswered(self.budget.scope, *about, sent.error)
                failed = replace(outcome, status=sent.status, value=None, error=sent.error or outcome.error)
                return replace(failed, overflowed=sent.overflowed), has_paid

    def _wants_room(self, outcome: Outcome[Any], request: Request, tries: int) -> bool:
        """Say whether a reply that was cut off is to be asked for again, in case it has more room now."""
        cap = request.model.max_tokens
        is_retry = self.retry_failed and request.key not in self._retried
        may_grow = is_retry or (outcome.cap_asked < cap and tries < TRIES)
        return outcome.status == "ok" and 0 < outcome.cut_at < cap and may_grow

    def count_failure(self, purpose: Purpose, name: str, error: str | None) -> None:
        self.tallies[purpose].failed += 1
        self.errors[name, error or "no reason given"] += 1

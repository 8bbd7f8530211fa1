"""Gather a stage's calls on the batch tier, and decide which of them go out when the stage ends."""

import time
from collections import defaultdict
from dataclasses import replace

from writebench_dagster.calls.halts import Halts
from writebench_dagster.calls.outcomes import Outcome, Status
from writebench_dagster.calls.probation import Probation
from writebench_dagster.calls.retries import ends_all_calls
from writebench_dagster.calls.sender import Order, Sender
from writebench_dagster.calls.setbacks import Setback
from writebench_dagster.calls.submitter import Queued, Submitter
from writebench_dagster.providers.allowance import MOST_REFUSALS
from writebench_dagster.providers.caching import common_start, unshared
from writebench_dagster.providers.failures import QUEUE_FULL
from writebench_dagster.providers.types import NO_MORE_ROOM, Failure, Model
from writebench_dagster.providers.values import Json
from writebench_dagster.records import fingerprint
from writebench_dagster.store.ledger import Budget
from writebench_dagster.store.stores import Store

TRIAL_CALLS = 20  # that a judge may have out before one of its replies has been read
LESSON_SECONDS = 7 * 86_400  # after which an endpoint may have changed its ways
_LESSONS = "batch lessons"


class Batcher:
    def __init__(self, store: Store, budget: Budget, halts: Halts, sender: Sender) -> None:
        self._store, self._budget, self._halts, self._sender = store, budget, halts, sender
        self.submitter = Submitter(store, budget, halts, sender)
        self.on_trial: set[str] = set()  # the keys of judges that have given no score yet
        self._queues: dict[tuple[object, ...], dict[str, Queued]] = defaultdict(dict)
        self._most_out: dict[str, int] = {}  # by model key, where its provider's queue has been full
        self._given_up: dict[str, dict[str, str]] = defaultdict(dict)  # errors, by model key and call

    def order(self, order: Order) -> Outcome[None]:
        """Queue a call, unless it is out already or what came of its last batch says otherwise."""
        request, model, purpose = order.request, order.request.model, order.purpose
        batch, stored = self._store.batches.find(request.key)
        if batch:
            return self._sender.waiting.add(request.key, purpose)
        self._sender.halt_what_must_fail(request)
        if not model.endpoint:
            return Outcome("stopped")
        queued, setback = Queued(order, model.max_tokens), Setback(**stored) if stored else None
        # Every launch tries again what an earlier one gave up.
        if setback and setback.given_up_by in (None, self._budget.scope):
            try:
                queued = self._after(setback, order)
            except Failure as failure:
                return self._give_up(order, setback, failure)
        if self._halts.covers(model):
            return Outcome("stopped")
        kind = (purpose.suite, purpose.stage, model.name, model.key, model.max_tokens)
        self._queues[kind][request.key] = queued
        return self._sender.waiting.add(request.key, purpose)

    async def send_queued(self) -> None:
        for queue in self._queues.values():
            calls = list(queue.values())
            try:
                await self._send(calls)
            except Failure as failure:
                self._stop(calls[0].order.request.model, failure)
            if self._halts.covers(calls[0].order.request.model) or self._fails_trial(calls):
                for key in queue:
                    if not self._store.batches.find(key).batch:
                        self._sender.waiting.calls.pop(key, None)

    def forget_queued(self) -> None:
        self._queues.clear()

    def _after(self, setback: Setback, order: Order) -> Queued:
        """Prepare the next try by the rules of an ordinary call, or raise the failure that is final."""
        request, model, failure = order.request, order.request.model, setback.failure
        assert model.endpoint
        again = Queued(order, model.max_tokens, setback.failures, setback.refusals, setback.is_squeezed)
        if setback.given_up_by or ends_all_calls(failure):
            raise failure
        if failure.kind in ("rejected", "overflow") and setback.refusals < MOST_REFUSALS:
            allowance = self._sender.http(model).allowance(model)
            cap = allowance.next_cap(request, setback.refused_attempt, failure, setback.response)
            is_squeezed = setback.is_squeezed or failure.kind == "overflow"
            return replace(again, cap=cap, refusals=setback.refusals + 1, is_squeezed=is_squeezed)
        if failure.cause == QUEUE_FULL and setback.batch_size > 1:
            self._most_out[model.key] = setback.batch_size // 2
            return again
        if failure.kind in ("rejected", "overflow") or setback.failures >= model.endpoint.max_retries:
            raise failure
        return replace(again, failures=setback.failures + 1)

    def _give_up(self, order: Order, setback: Setback, failure: Failure) -> Outcome[None]:
        if failure.cause == NO_MORE_ROOM:
            return Outcome("ok")
        if not setback.given_up_by:
            final = replace(setback, given_up_by=self._budget.scope)
            self._store.batches.revise_setback(order.request.key, vars(final))
        self._given_up[order.request.model.key][order.request.key] = str(failure)
        if ends_all_calls(failure):
            self._stop(order.request.model, failure)
        status: Status = "rejected" if failure.kind in ("rejected", "overflow") else "failed"
        return Outcome(status, error=str(failure), overflowed=failure.kind == "overflow")

    def _stop(self, model: Model, failure: Failure) -> None:
        error = self._store.settings.scrub(str(failure))
        if ends_all_calls(failure):
            self._halts.stop_for(model, failure, error)
        else:
            self._halts.stop_model(model, "failed_calls", f"A batch for {model.name} was not taken: {error}.")

    async def _send(self, calls: list[Queued]) -> None:
        model, purpose = calls[0].order.request.model, calls[0].order.purpose
        errors = list(self._given_up[model.key].values())
        if len(errors) >= TRIAL_CALLS and self._is_on_trial(calls):
            self._halts.stop_model(model, "failed_calls", f"{model.name} keeps failing: {errors[-1]}.")
        if self._halts.covers(model) or self._fails_trial(calls):
            return
        self._share_lessons(model)
        limits = (self._most_out.get(model.key), self._is_on_trial(calls) and TRIAL_CALLS)
        if most := min(filter(None, limits), default=0):
            out = (each.size for each in self._store.batches.out(purpose.suite) if each.name == model.name)
            calls = calls[: max(most - sum(out), 0)]
        await self.submitter.submit(_by_shared_start(calls))

    def _is_on_trial(self, calls: list[Queued]) -> bool:
        model, purpose = calls[0].order.request.model, calls[0].order.purpose
        return model.key in self.on_trial and not self._sender.probation(model, purpose).has_passed

    def _fails_trial(self, calls: list[Queued]) -> bool:
        """Say whether a judge's first replies were all unusable. The ledger remembers, since we may not."""
        probation = Probation()
        for so_far in (call.order.so_far for call in calls if self._is_on_trial(calls)):
            for _ in range(so_far.unreadable):
                probation.unusable(so_far.key, so_far.error or "", so_far.text)
        if probation.has_failed:
            model = calls[0].order.request.model
            way_on = " Mend the judge, or ask it again by `run --retry-failed`."
            self._halts.note(model.key, "unusable_replies", probation.verdict(model) + way_on)
        return probation.has_failed

    def _share_lessons(self, model: Model) -> None:
        """Pool what this process and earlier ones have learnt from the endpoint's refusals."""
        assert model.endpoint
        allowance, documents = self._sender.http(model).allowance(model), self._store.documents
        who = fingerprint(model.key, model.max_tokens, model.endpoint.base_url, model.endpoint.api)
        stored: Json = documents.get(_LESSONS, who, {})
        if time.time() < stored.get("at", 0) + LESSON_SECONDS:
            allowance.recall(stored["allowance"])
            if stored["most_out"]:
                self._most_out.setdefault(model.key, stored["most_out"])
        else:
            stored = {"at": time.time()}
        now = stored | {"allowance": allowance.lessons, "most_out": self._most_out.get(model.key)}
        if now != stored:
            documents.cache(_LESSONS, {who: now})


def _by_shared_start(calls: list[Queued]) -> list[Queued]:
    """Put calls with one start together, and take the cache's mark off one that is alone."""
    groups = defaultdict(list)
    for call in calls:
        groups[common_start(call.order.request)].append(call)
    for first, *others in groups.values():
        if not others:
            first.order.request = unshared(first.order.request)
    return [call for group in groups.values() for call in group]

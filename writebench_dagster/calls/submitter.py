"""Send batches so that each is found again after a crash at any moment, and none is sent twice.

The ledger is told three times: before anything is sent, before the one request that creates the batch, and
once the provider has named it.
"""

import asyncio
import json
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from writebench_dagster.calls.billing import over_budget
from writebench_dagster.calls.halts import Halts
from writebench_dagster.calls.retries import Retries, ends_all_calls
from writebench_dagster.calls.sender import Order, Sender
from writebench_dagster.providers.allowance import Attempt
from writebench_dagster.providers.batches.base import BatchApi
from writebench_dagster.providers.types import Failure
from writebench_dagster.providers.values import Json, string
from writebench_dagster.store.batches import BatchedCall, Submission
from writebench_dagster.store.ledger import Budget, Ruling
from writebench_dagster.store.stores import Store

_ENVELOPE_BYTES = 160  # around each request


@dataclass(frozen=True)
class Queued:
    order: Order
    cap: int
    failures: int = 0  # in earlier batches
    refusals: int = 0
    is_squeezed: bool = False


def item_id(batch: Submission, key: str) -> str:
    """Name a request so that its result proves which batch it was in."""
    return f"{batch.id}-{key}"


class Submitter:
    def __init__(self, store: Store, budget: Budget, halts: Halts, sender: Sender) -> None:
        self._store, self._budget, self._halts, self._sender = store, budget, halts, sender
        self.before_each: Callable[[], None] = lambda: None

    async def submit(self, calls: Sequence[Queued]) -> None:
        """Send as many of one model's calls as the budget holds. Raises `Failure` if a batch is not taken."""
        if not calls:
            return
        first = calls[0].order
        model = first.request.model
        api = self._sender.http(model).batch_api(model)
        parts = list(_split([self._spelled(call) for call in calls], api))
        retries = Retries(model)
        while parts and not self._halts.covers(model):
            part = parts.pop(0)
            try:
                if not await self._submit(first, api, part):
                    return
            except Failure as failure:
                if failure.status == 413 and len(part) > 1:
                    parts[:0] = part[: len(part) // 2], part[len(part) // 2 :]
                    continue
                is_final = ends_all_calls(failure) or failure.kind in ("rejected", "overflow")
                if is_final or (wait := retries.wait_after(failure)) is None:
                    raise
                await asyncio.sleep(wait)
                parts.insert(0, part)

    def _spelled(self, call: Queued) -> BatchedCall:
        request, billing = call.order.request, self._sender.billing
        allowance = self._sender.http(request.model).allowance(request.model)
        attempt = allowance.attempt(request, call.cap if request.cut_at else min(call.cap, allowance.cap))
        details = {name: getattr(call, name) for name in ("failures", "refusals", "is_squeezed")}
        details |= {"attempt": attempt.to_json(), "model": call.order.purpose.model}
        details |= {"iteration": call.order.purpose.iteration}
        usd = billing.reservation(request.model, billing.worst_case(request) or 0.0, self._budget)
        return BatchedCall(request.key, usd, details, call.order.seen)

    async def _submit(self, first: Order, api: BatchApi, wanted: list[BatchedCall]) -> bool:
        """Send one batch, and say whether the budget has room for more."""
        model, batches, scrub = api.model, self._store.batches, self._store.settings.scrub
        assert model.endpoint
        others = await api.listed()
        extra_body = json.loads(scrub(json.dumps(model.config.extra_body)))
        terms: Json = {
            "entry": model.config.model_dump(mode="json") | {"extra_body": extra_body},
            "sampling": vars(model.defaults),
            "endpoint": model.endpoint.model_dump(exclude={"headers", "query"}),
            # Whatever is listed beyond these was made after them, by the provider's own clock.
            "others": [other.id for other in others],
            "since": max((other.created for other in others), default=0),
            "bytes": sum(map(_size, wanted)),
        }
        terms["endpoint"]["base_url"] = scrub(model.endpoint.base_url)
        about = (
            self._budget.scope,
            first.purpose.suite,
            first.purpose.stage,
            model.name,
            model.config.provider,
        )
        batch = Submission(uuid.uuid4().hex[:12], *about, terms, self._store.lease.worker, time.time())
        self.before_each()
        taken, ruling = batches.claim(batch, wanted, self._budget, scrub)
        if taken:
            await self._send(batch, api, {item_id(batch, call.key): _body(call) for call in taken})
        elif ruling in (Ruling.OVER_BUDGET, Ruling.OVER_TOTAL):
            reason = over_budget(self._budget, ruling, model.name, wanted[0].reserved_usd)
            self._halts.stop_model(model, "budget", reason)
        return ruling is Ruling.GRANTED

    async def _send(self, batch: Submission, api: BatchApi, bodies: dict[str, Json]) -> None:
        batches = self._store.batches
        try:
            arguments = await api.prepare(batch.id, bodies)
        except Failure:
            batches.settle(batch, {}, {})
            raise
        terms = batch.terms | {"file": string(arguments.get("input_file_id"))}
        if not (sent := batches.update(batch, is_sent=True, terms=terms)):
            return  # our lease had lapsed, and another process has given the calls back
        try:
            batches.update(sent, remote_id=(await api.create(arguments)).id, worker=None)
        except Failure as failure:
            if _was_not_taken(failure):
                batches.settle(sent, {}, {})
                raise
            batches.update(sent, worker=None)  # it is looked for, as after a crash


def _was_not_taken(failure: Failure) -> bool:
    if not failure.status:
        return failure.kind == "passing"  # no connection was made
    return failure.status == 529 or (failure.status < 500 and failure.status not in (408, 409))


def _body(call: BatchedCall) -> Json:
    return Attempt.from_json(call.details["attempt"]).body


def _size(call: BatchedCall) -> int:
    return len(json.dumps(_body(call))) + _ENVELOPE_BYTES


def _split(calls: list[BatchedCall], api: BatchApi) -> Iterator[list[BatchedCall]]:
    part: list[BatchedCall] = []
    total = 0
    for call, size in zip(calls, map(_size, calls), strict=True):
        if part and (len(part) >= api.most_requests or total + size > api.most_bytes):
            yield part
            part, total = [], 0
        part.append(call)
        total += size
    yield part

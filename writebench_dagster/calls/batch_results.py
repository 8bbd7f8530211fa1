"""The ways in which a batch ends in the ledger. Of two processes that end it, only one is charged."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from writebench_dagster.calls.billing import Billing
from writebench_dagster.calls.outcomes import Purpose, Tally
from writebench_dagster.calls.setbacks import Setback
from writebench_dagster.calls.submitter import item_id
from writebench_dagster.providers.allowance import Attempt
from writebench_dagster.providers.batches.base import UNFINISHED, ItemResult, RemoteBatch
from writebench_dagster.providers.types import Failure, Model, Reply
from writebench_dagster.providers.values import Json
from writebench_dagster.store.batches import BatchedCall, Submission
from writebench_dagster.store.ledger import Bill
from writebench_dagster.store.stores import Store

if TYPE_CHECKING:
    from writebench_dagster.providers.http import HttpProvider

Charged = dict[str, tuple[Purpose, Tally]]
_KEPT_CHARACTERS = 8000  # of an error


def settle_results(
    store: Store,
    billing: Billing,
    provider: "HttpProvider",
    model: Model,
    batch: Submission,
    remote: RemoteBatch,
    results: Mapping[str, ItemResult],
) -> Charged:
    calls = {call.key: call for call in store.batches.calls_in(batch)}
    replies: dict[str, tuple[Reply, str | None]] = {}  # each with its fault
    bills, setbacks = {}, {}
    missing = _missing_result(remote, sum(result.status < 300 for result in results.values()))
    for key, call in calls.items():
        result = results.get(item_id(batch, key), missing)
        attempt = Attempt.from_json(call.details["attempt"])
        try:
            replies[key] = provider.read_result(model, attempt, result, call.details["is_squeezed"]), None
        except Failure as failure:
            if failure.billed:
                replies[key] = failure.billed, str(failure)
            elif failure.kind == "lost":
                bills[key] = billing.lost(call.reserved_usd, failure)
            else:
                setbacks[key] = _setback(store, batch, call, failure, result.text)
    shares = _shares(billing, model, {key: reply for key, (reply, _) in replies.items()}, remote.cost_usd)
    for key, (reply, fault) in replies.items():
        priced = replace(reply, cost_usd=shares.get(key, reply.cost_usd))
        bills[key] = billing.bill(model, priced, calls[key].reserved_usd, time.time() - batch.at, fault)
    return _charged(batch, calls, bills) if store.batches.settle(batch, bills, setbacks) else {}


def settle_unsent(store: Store, batch: Submission) -> None:
    """End a batch that its provider never got. That counts as a failure, so that it cannot go on for ever."""
    failure, calls = Failure("passing", "its batch never reached the provider"), store.batches.calls_in(batch)
    store.batches.settle(batch, {}, {call.key: _setback(store, batch, call, failure, "") for call in calls})


def write_off(store: Store, batch: Submission) -> Charged:
    """Charge every reservation, as for calls that were lost with their process."""
    calls = {call.key: call for call in store.batches.calls_in(batch)}
    bills = {key: Bill("lost", call.reserved_usd) for key, call in calls.items()}
    return _charged(batch, calls, bills) if store.batches.settle(batch, bills, {}) else {}


def _missing_result(remote: RemoteBatch, successes: int) -> ItemResult:
    """Say what became of the requests that the results leave out."""
    if remote.ending == "completed" or remote.succeeded > successes:
        return ItemResult.error(504, f"its batch was {remote.ending} with no result for it")  # so, lost
    if remote.ending == "failed" and remote.error:
        return ItemResult.error(400, remote.error)
    return ItemResult.error(UNFINISHED, f"its batch was {remote.ending} before it ran")


def _shares(
    billing: Billing, model: Model, replies: Mapping[str, Reply], usd: float | None
) -> dict[str, float]:
    """Share out the provider's figure for a whole batch, by the replies' prices or else their tokens."""
    if usd is None:
        return {}
    prices = {key: billing.cost(model, reply) or 0.0 for key, reply in replies.items()}
    tokens = {k: r.usage.input_tokens + r.usage.output_tokens if r.usage else 1 for k, r in replies.items()}
    weights: Mapping[str, float] = prices if any(prices.values()) else tokens
    total = sum(weights.values()) or 1
    return {key: usd * weight / total for key, weight in weights.items()}


def _setback(store: Store, batch: Submission, call: BatchedCall, failure: Failure, response: str) -> Json:
    scrub, details = store.settings.scrub, call.details
    said = (scrub(str(failure)), failure.cause, scrub(failure.words), scrub(response)[:_KEPT_CHARACTERS])
    counts = (details["failures"], details["refusals"], details["is_squeezed"])
    return vars(Setback(failure.kind, *said, details["attempt"] | {"conversation": {}}, batch.size, *counts))


def _charged(batch: Submission, calls: Mapping[str, BatchedCall], bills: Mapping[str, Bill]) -> Charged:
    charged = {}
    for key, bill in bills.items():
        details, tally = calls[key].details, Tally()
        tally.billed(bill)
        charged[key] = Purpose(batch.suite, batch.stage, details["model"], details["iteration"]), tally
    return charged

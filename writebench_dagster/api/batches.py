"""What `run` does about batches: collect them, wait for them, or give one up."""

import time
from collections.abc import Collection

from writebench_dagster.api.records import Observer
from writebench_dagster.calls.caller import Caller
from writebench_dagster.errors import InputError
from writebench_dagster.store.batches import Submission

QUICKEST_POLL, SLOWEST_POLL = 0.25, 60.0  # seconds


def collect(caller: Caller) -> None:
    if out := caller.store.batches.out():
        caller.run(caller.collector.collect(out))


def abandon(caller: Caller, ids: Collection[str]) -> None:
    """Write off the batches that have these ids, ours or their provider's, unless they can be collected."""
    out = caller.store.batches.out()
    known = {name: batch.id for batch in out for name in (batch.id, batch.remote_id)}
    if unknown := [name for name in ids if name not in known]:
        listed = "; ".join(f"{batch.id} ({batch.size:,} calls to {batch.name})" for batch in out) or "none"
        raise InputError(f"No batch called {unknown[0]!r} is out. Those that are: {listed}.")
    collect(caller)
    for batch in caller.store.batches.out():
        if batch.id in {known[name] for name in ids}:
            caller.run(caller.collector.abandon(batch))


def awaited(caller: Caller, suites: Collection[str]) -> list[Submission]:
    """List the batches that these suites wait for. With none of their own, another's holds the budget."""
    out = caller.store.batches.out()
    return [batch for batch in out if batch.suite in suites] or (out if caller.waiting.calls else [])


def wait_for_one(caller: Caller, suites: Collection[str], observer: Observer) -> bool:
    """Wait until a batch has ended, and say whether one did."""
    batches, started = awaited(caller, suites), time.monotonic()
    if batches:
        observer.note(f"Waiting for {described(batches)}. After Ctrl-C they go on, and `run` collects them.")
    ids = {batch.id for batch in batches}
    while not (ids and ids <= caller.collector.stuck.keys()):
        time.sleep(min(max((time.monotonic() - started) / 10, QUICKEST_POLL), SLOWEST_POLL))
        collect(caller)
        if not ids or not ids <= {batch.id for batch in caller.store.batches.out()}:
            return True
    return False


def described(batches: Collection[Submission]) -> str:
    named = ", ".join(f"{batch.id} ({batch.name}, {batch.stage})" for batch in batches)
    return f"{sum(batch.size for batch in batches):,} calls in the batch{'es' * (len(batches) > 1)} {named}"

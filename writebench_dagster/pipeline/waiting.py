"""Launches that wait for batches, recorded so that the daemon can carry them on."""

import json
import uuid
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from writebench_dagster.calls.caller import Caller
from writebench_dagster.config.schema import Tier
from writebench_dagster.pipeline.job import Job
from writebench_dagster.records import fingerprint
from writebench_dagster.store.rows import STAGES
from writebench_dagster.workspace.setup import SuiteSetup

Partitions = list[tuple[str, int]]  # by model key and iteration


@dataclass(frozen=True)
class WaitingLaunch:
    """It is recorded for each of its partitions, so that a later launch of any takes that one over."""

    id: str  # new with each record
    scope: str
    budget_usd: float | None
    tier: Tier | None
    stages: list[str]
    named: list[str]
    asked: str  # a fingerprint of the config that it was launched with
    worker: str  # while that process lives, it carries the launch on itself
    batches: list[str]  # when one of these has ended, there may be more to do


def record_launch(job: Job, caller: Caller, batches: Iterable[str] = ()) -> None:
    about = (caller.budget.scope, caller.budget.usd, caller.tiering.tier, list(job.stages), sorted(job.named))
    launch = WaitingLaunch(
        uuid.uuid4().hex, *about, asked_of(job.setup), caller.store.lease.worker, sorted(batches)
    )
    places = {_place(writer.key, iteration): vars(launch) for writer, iteration in job.partitions}
    job.setup.store.documents.put(_collection(job.setup.name), places)


def end_launch(job: Job) -> None:
    """Forget whatever waited to do no more than this job has now done, or failed to."""
    own, reached = {(w.key, i) for w, i in job.partitions}, STAGES.index(job.stages[-1])
    for launch, partitions in waiting_launches(job.setup):
        if STAGES.index(launch.stages[-1]) <= reached:
            drop_launch(job.setup, [place for place in partitions if place in own])


def drop_launch(setup: SuiteSetup, partitions: Partitions) -> None:
    setup.store.documents.drop(_collection(setup.name), (_place(*each) for each in partitions))


def waiting_launches(setup: SuiteSetup) -> list[tuple[WaitingLaunch, Partitions]]:
    grouped = defaultdict(list)
    for place, text in setup.store.documents.texts(_collection(setup.name)).items():
        key, _, iteration = place.rpartition(" ")
        grouped[text].append((key, int(iteration)))
    return [(WaitingLaunch(**json.loads(text)), partitions) for text, partitions in grouped.items()]


def job_waits(job: Job, caller: Caller) -> bool:
    own = {(job.setup.name, writer.name) for writer in job.writers}
    return any((purpose.suite, purpose.model) in own for purpose in caller.waiting.calls.values())


def is_waiting(caller: Caller, suite: str) -> bool:
    """Say whether the suite's board would lack work that is on its way."""
    is_put_off = any(purpose.suite == suite for purpose in caller.waiting.calls.values())
    return is_put_off or bool(caller.store.batches.out(suite))


def asked_of(setup: SuiteSetup) -> str:
    """Fingerprint the parts of the config that decide what a launch buys for a writer."""
    fingerprints, pairing = setup.fingerprints, setup.pairing
    pairs = pairing and (pairing.calls, pairing.protocol.name)
    return fingerprint(fingerprints.prompts, fingerprints.panel, pairs)


def _collection(suite: str) -> str:
    return f"waiting {suite}"


def _place(model_key: str, iteration: int) -> str:
    return f"{model_key} {iteration}"

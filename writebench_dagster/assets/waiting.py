"""A run's part in batches. One whose calls wait succeeds, and leaves their partitions unmarked."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from writebench_dagster.assets.names import CAUSE_TAG, WAITING_TAG, Names, partition_key
from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.outcomes import Tally, total_cost
from writebench_dagster.calls.readiness import tier_fault
from writebench_dagster.models.writers import Writer
from writebench_dagster.pipeline.job import Job
from writebench_dagster.pipeline.panel_trial import is_paid
from writebench_dagster.pipeline.waiting import end_launch, job_waits, record_launch
from writebench_dagster.providers.failures import NO_TIER
from writebench_dagster.resources.command import current_command
from writebench_dagster.store.rows import STAGE_ROWS, DraftRow


@contextmanager
def launched(context: dg.AssetExecutionContext, job: Job, caller: Caller) -> Iterator[None]:
    """Surround a run's stages: collect first, and leave a record for the sensor if anything waits."""
    batches = caller.store.batches
    if current_command.get() is None:  # a command has done both
        _check_tiers(context, job, caller)
        if out := batches.out(job.setup.name):
            caller.run(caller.collector.collect(out))
    before = {batch.id for batch in batches.out()}
    caller.batcher.submitter.before_each = lambda: record_launch(job, caller)  # in case we are killed
    try:
        yield
    except BaseException:
        end_launch(job)
        raise
    if job_waits(job, caller):
        record_launch(job, caller, before | {batch.id for batch in batches.out()})
    else:
        end_launch(job)


def report_waiting(context: dg.AssetExecutionContext, names: Names, job: Job, caller: Caller) -> None:
    own = {writer.name for writer in job.writers}
    counts = Counter(p for p in caller.waiting.calls.values() if p.suite == job.setup.name and p.model in own)
    for purpose, count in counts.items():
        partition = partition_key(purpose.model, purpose.iteration)
        context.log_event(
            dg.AssetObservation(names.key(purpose.stage), partition=partition, metadata={"waiting": count})
        )
    context.instance.add_run_tags(context.run.run_id, {WAITING_TAG: str(counts.total())})
    context.log.info(f"{counts.total()} calls wait for batches. The sensor {names.of('batches')} carries on.")
    for halt in caller.halts.causes:
        context.log.warning(halt.message)


def carried_tally(job: Job, stage: str, writer: Writer, iteration: int) -> Tally:
    """Count all of a partition's calls, since the sensor has collected them between runs."""
    rows = [row for row in job.setup.store.rows(STAGE_ROWS[stage], writer.key, iteration) if row.current]
    tally = Tally(failed=sum(row.status == "given_up" for row in rows))
    tally.paid(total_cost(row.cost_usd for row in rows if row.calls), sum(row.calls for row in rows))
    return tally


def _check_tiers(context: dg.AssetExecutionContext, job: Job, caller: Caller) -> None:
    writers = [w for w in job.writers if DraftRow.table in job.stages and is_paid(job, w)]
    judges = job.setup.roster.panel if job.stages != (DraftRow.table,) else []
    called = (model for model in (*(m for w in writers for m in w.called), *judges) if model.endpoint)
    if faults := [f for model in called if (f := tier_fault(caller.store.settings, caller.tiering, model))]:
        context.instance.add_run_tags(context.run.run_id, {CAUSE_TAG: NO_TIER})
        end_launch(job)
        raise dg.Failure(" ".join(dict.fromkeys(faults)), allow_retries=False)

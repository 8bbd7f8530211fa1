"""Find out that a judge can answer before the drafts are bought.

Each writer's first draft is judged ahead of its stage. The run needs those answers, so no call is extra.
A batch cannot be waited for here. Its judges' servers are checked instead, for free, and each judge's first
batch is a small one.
"""

from itertools import islice

from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.outcomes import Outcome, Purpose
from writebench_dagster.calls.probation import sample_of
from writebench_dagster.calls.readiness import endpoint_fault
from writebench_dagster.models.judges import Judge, ModelJudge
from writebench_dagster.models.writers import FolderWriter, Writer
from writebench_dagster.pipeline.job import Job
from writebench_dagster.providers.types import Model
from writebench_dagster.records import Judgment, Piece
from writebench_dagster.results.partitions import DraftPartition
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.rows import DraftRow, JudgmentRow
from writebench_dagster.suites.broken import unanswered_as

Tried = set[tuple[str, int, str]]  # drafts, by model key, iteration and prompt id


async def try_panel(job: Job, caller: Caller) -> Tried | None:
    """Give the only drafts that the run may pay for, or None if it may go on with all."""
    setup, writers = job.setup, [writer for writer in job.writers if is_paid(job, writer)]
    if setup.store.is_dry_run or JudgmentRow.table not in job.stages or not writers or _has_answered(job):
        return None
    if any(_takes_batches(caller, model) for model in (*writers, *setup.roster.panel)):
        return _check_endpoints(job, caller)
    tried: Tried = set()
    outcomes: list[Outcome[Judgment]] = []
    skipped = 0
    # A writer that has no draft to show yet has not had its one.
    while not outcomes and skipped < len(setup.prompts) * len(job.iterations):
        found = await caller.together(_sample(job, caller, writer, skipped, tried) for writer in writers)
        samples = [(writer, piece) for writer, each in zip(writers, found, strict=True) for piece in each]
        asked = (_ask(caller, job, judge, *sample) for judge in setup.roster.panel for sample in samples)
        outcomes = [outcome for outcome in await caller.together(asked) if outcome]
        skipped += 1
    is_halted = all(map(caller.halts.covers, setup.roster.panel))
    if any(outcome.status == "ok" for outcome in outcomes) or not (
        is_halted or any(o.error for o in outcomes)
    ):
        return None
    reply = next((outcome.text for outcome in outcomes if outcome.text), "")
    caller.halts.note(
        setup.name,
        "unusable_replies" if reply else "failed_calls",
        f"No judge of {setup.name} has answered readably yet, so each writer has stopped at one draft. Mend "
        "the judge and run again, or ask it again, with one more draft each, by `run --retry-failed`."
        + sample_of(reply),
    )
    return tried


def is_paid(job: Job, writer: Writer) -> bool:
    return job.may_draft(writer) and not isinstance(writer, FolderWriter)


def judges_on_trial(job: Job, caller: Caller) -> set[str]:
    """Find the keys of the judges on the batch tier that have given no score here."""
    batched = {judge.key for judge in job.setup.roster.panel if _takes_batches(caller, judge)}
    return batched - _with_scores(job) if batched and not job.setup.store.is_dry_run else set()


def _takes_batches(caller: Caller, model: Model) -> bool:
    return model.endpoint is not None and caller.tiering.taken(model) == "batch"


def _check_endpoints(job: Job, caller: Caller) -> Tried | None:
    settings, panel = caller.store.settings, job.setup.roster.panel
    faults = [endpoint_fault(settings, caller.catalogues, caller.tiering, judge) for judge in panel]
    if not all(faults):
        return None
    message = f"No judge of {job.setup.name} can be reached, so no draft was bought. {faults[0]}"
    caller.halts.note(job.setup.name, "failed_calls", message)
    return set()


def _has_answered(job: Job) -> bool:
    """Say whether the panel needs no trial: a judge has given a score here, or needs no call to."""
    panel = job.setup.roster.panel
    if not (panel and all(isinstance(judge, ModelJudge) for judge in panel)):
        return True
    return bool(_with_scores(job))


def _with_scores(job: Job) -> set[str]:
    return {
        judge.key
        for summary in Snapshot(job.setup).summaries.values()
        for place, judge in enumerate(job.setup.roster.panel)
        # An imported score says nothing of the endpoint, and has no settings.
        if judge.key in summary.scores.settings
        and any(draft.scores[place] is not None for draft in summary.scores.drafts)
    }


async def _sample(job: Job, caller: Caller, writer: Writer, skipped: int, tried: Tried) -> list[Piece]:
    """Take a draft that the writer has already, or else buy its first."""
    partitions = [DraftPartition(job.setup, writer, iteration) for iteration in job.iterations]
    stored = [piece for partition in partitions for piece in partition.answers][:1]
    if stored and not caller.retry_failed:
        return stored
    wanted = (
        (partition.iteration, prompt)
        for partition in partitions
        for prompt, row in zip(partition.wanted.values(), partition.rows, strict=True)
        if not (row and row.draft_id)
    )
    for iteration, prompt in islice(wanted, skipped, skipped + 1):
        tried.add((writer.key, iteration, prompt.id))
        purpose = Purpose(
            job.setup.name, DraftRow.table, writer.name, iteration, is_early=True, is_urgent=True
        )
        piece = (await writer.write(caller, prompt, purpose)).piece
        if piece and not unanswered_as(job.setup.suite, piece):
            return [*stored, piece]
    return stored


async def _ask(
    caller: Caller, job: Job, judge: Judge, writer: Writer, piece: Piece
) -> Outcome[Judgment] | None:
    purpose = Purpose(job.setup.name, JudgmentRow.table, writer.name, piece.iteration, is_early=True)
    part = next(iter(judge.parts(piece)), None)
    return await judge.answer(caller, piece, part, purpose) if part else None

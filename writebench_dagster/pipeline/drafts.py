"""The drafts stage: one row for each prompt, in each writer's iteration."""

from dataclasses import replace

from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.outcomes import Purpose
from writebench_dagster.models.writers import RecipeWriter, Writer
from writebench_dagster.pipeline.job import Job, Reached
from writebench_dagster.pipeline.panel_trial import Tried, is_paid, try_panel
from writebench_dagster.pipeline.rows import call_columns, reuse, store_partition
from writebench_dagster.records import Prompt
from writebench_dagster.results.coverage import Coverage, coverage_of
from writebench_dagster.results.partitions import DraftPartition
from writebench_dagster.store.rows import DraftRow
from writebench_dagster.suites.broken import broken_flags


async def write_drafts(job: Job, caller: Caller) -> Reached:
    limit = await try_panel(job, caller)
    done = await caller.together(_write_partition(job, caller, *place, limit) for place in job.partitions)
    return {(writer.name, i): coverage for (writer, i), coverage in zip(job.partitions, done, strict=True)}


async def _write_partition(
    job: Job, caller: Caller, writer: Writer, iteration: int, limit: Tried | None
) -> Coverage:
    """Write one partition. With a `limit`, the only drafts to be paid for are those."""
    setup, purpose = job.setup, Purpose(job.setup.name, DraftRow.table, writer.name, iteration)
    partition = DraftPartition(setup, writer, iteration)

    async def draft(prompt: Prompt, stored: DraftRow | None) -> DraftRow | None:
        if reuse(stored, writer, caller, purpose):
            return stored
        if limit is not None and is_paid(job, writer) and (writer.key, iteration, prompt.id) not in limit:
            return None
        turns = writer.script(prompt, iteration).turns
        # A batch for each turn or step could take weeks.
        is_urgent = isinstance(writer, RecipeWriter) or len(turns) > 1
        written = await writer.write(
            caller, prompt, replace(purpose, is_urgent=is_urgent), job.may_draft(writer)
        )
        if written.status == "stopped":
            return None
        piece = written.piece
        return DraftRow(
            prompt_id=prompt.id,
            prompt=turns[0].content if writer.template else prompt.seeded(iteration),
            status=written.status,
            draft_id=piece.id if piece else None,
            text=piece.text if piece else None,
            parts=list(piece.parts) if piece else [],
            flags=[*written.flags, *((*piece.flags, *broken_flags(setup.suite, piece)) if piece else ())],
            **call_columns(caller, writer, written.outcomes, written.origin),
        )

    rows = await caller.together(map(draft, partition.wanted.values(), partition.rows))
    wanted = dict(zip(partition.wanted, rows, strict=True))
    stored = store_partition(
        setup.store, DraftRow, writer, iteration, wanted, partition.file_fingerprint(rows)
    )
    return coverage_of([kept if row else None for row, kept in zip(rows, stored, strict=True)])

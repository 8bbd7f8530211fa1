"""The judgments stage: every judge answers every question about every draft."""

import json

from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.outcomes import Purpose
from writebench_dagster.models.writers import Writer
from writebench_dagster.pipeline.job import Job, Reached
from writebench_dagster.pipeline.rows import call_columns, reuse, store_partition
from writebench_dagster.results.coverage import Coverage, coverage_of
from writebench_dagster.results.partitions import DraftPartition, JudgmentPartition, WantedJudgment
from writebench_dagster.store.rows import JudgmentRow
from writebench_dagster.workspace.setup import SuiteSetup


async def judge_drafts(job: Job, caller: Caller) -> Reached:
    done = await caller.together(_judge_partition(job.setup, caller, *place) for place in job.partitions)
    return {(writer.name, i): coverage for (writer, i), coverage in zip(job.partitions, done, strict=True)}


async def _judge_partition(setup: SuiteSetup, caller: Caller, writer: Writer, iteration: int) -> Coverage:
    partition = JudgmentPartition(DraftPartition(setup, writer, iteration))
    purpose = Purpose(setup.name, JudgmentRow.table, writer.name, iteration)

    async def judge(wanted: WantedJudgment, stored: JudgmentRow | None) -> JudgmentRow | None:
        # An imported answer is free to read again, and a later import may have bettered it.
        is_imported_score = stored and stored.origin == "import" and stored.status == "ok"
        if not is_imported_score and reuse(stored, wanted.judge, caller, purpose):
            return stored
        return await _ask(setup, caller, wanted, purpose)

    rows = await caller.together(map(judge, partition.wanted.values(), partition.rows))
    if setup.roster.panel:
        wanted = dict(zip(partition.wanted, partition.scored(rows, partition.assess(rows)), strict=True))
        store_partition(setup.store, JudgmentRow, writer, iteration, wanted, partition.file_fingerprint)
    return coverage_of(rows)


async def _ask(
    setup: SuiteSetup, caller: Caller, wanted: WantedJudgment, purpose: Purpose
) -> JudgmentRow | None:
    piece, judge = wanted.piece, wanted.judge
    outcome = await judge.answer(caller, piece, wanted.part, purpose)
    if outcome.status == "stopped":
        return None
    judgment = outcome.value
    return JudgmentRow(
        prompt_id=piece.prompt.id,
        draft_id=piece.id,
        status=outcome.status,
        judge=judge.name,
        judge_key=judge.key,
        rubric=setup.fingerprints.rubric,
        part=wanted.part,
        scores=json.dumps(dict(judgment.scores)) if judgment else None,
        notes=json.dumps({name: dict(note) for name, note in judgment.notes.items()}) if judgment else None,
        flags=list(judgment.flags) if judgment else [],
        reply=outcome.text,
        **call_columns(caller, judge, [outcome], outcome.origin),
    )

"""The matchups stage: choose pairs and judge them, in rounds that cover many models at once."""

import json
from collections.abc import Sequence
from dataclasses import replace

from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.outcomes import Outcome, Purpose
from writebench_dagster.models.judges import ModelJudge
from writebench_dagster.models.writers import Writer
from writebench_dagster.pipeline.assignment import assign_judges
from writebench_dagster.pipeline.imported_pairs import imported_verdict, record_imported_pairs
from writebench_dagster.pipeline.job import Job, Reached
from writebench_dagster.pipeline.pairing import admit_arrivals, choose_pairs, open_iterations
from writebench_dagster.pipeline.picked_pairs import record_picked_pairs
from writebench_dagster.pipeline.rows import call_columns, reuse, store_partition
from writebench_dagster.pipeline.waiting import job_waits
from writebench_dagster.records import fingerprint
from writebench_dagster.results.coverage import Coverage, coverage_of
from writebench_dagster.results.pair_log import Side
from writebench_dagster.results.snapshot import LivePair, Snapshot
from writebench_dagster.store.rows import DraftRow, MatchupRow

FEWEST_TO_HALVE = 8  # models


async def judge_matchups(job: Job, caller: Caller) -> Reached:
    """Run the rounds. Partitions that wait for their scores, or for other iterations, are not reported."""
    setup = job.setup
    if setup.pairing is None:
        return {(writer.name, iteration): Coverage() for writer, iteration in job.partitions}
    is_fixed = setup.pairing.protocol.is_fixed
    if is_fixed:
        job = replace(job, iterations=setup.iterations)
    with setup.store.lock():
        if not job_waits(job, caller):
            admit_arrivals(job, Snapshot(setup))
        record_imported_pairs(job)
        record_picked_pairs(setup)
    # Two halves take turns, so that one's calls fill the slots while the other ends a round. The later half's
    # choices then depend on timing, so a small job stays whole and repeatable.
    count = len(job.writers)
    middle = (
        count // 2 if count >= FEWEST_TO_HALVE and not (is_fixed or _takes_batches(job, caller)) else count
    )
    halves = [replace(job, writers=half) for half in (job.writers[:middle], job.writers[middle:]) if half]
    reached = await caller.together(_play_rounds(half, caller) for half in halves)
    return {place: coverage for each in reached for place, coverage in each.items()}


def _takes_batches(job: Job, caller: Caller) -> bool:
    return any(caller.tiering.taken(judge) == "batch" for judge in job.setup.roster.pair_judges)


async def _play_rounds(job: Job, caller: Caller) -> Reached:
    judging = PairJudging(job, caller)
    while True:
        with job.setup.store.lock():
            snapshot = Snapshot(job.setup)
            owners = [writer for writer in job.writers if judging.may_choose_for(snapshot, writer)]
            # All owners choose together, so that the pairs do not depend on which batch ends first.
            if owners and not job_waits(job, caller):
                choose_pairs(job, snapshot, owners, in_few_rounds=_takes_batches(job, caller))
            for writer in job.writers:
                assign_judges(snapshot, writer)
        if not await judging.judge_recorded(snapshot):
            break
    reached = {}
    for writer in job.writers:
        still_open, closed = open_iterations(snapshot, writer), snapshot.pair_log(writer.key).closed
        drafts = snapshot.coverage(writer, DraftRow.table)
        for iteration in job.iterations:
            rows = judging.rows.get((writer.key, iteration), {})
            unchosen = [None] if iteration in still_open else []
            if rows or unchosen or str(iteration) in closed or not drafts[iteration].done:
                reached[writer.name, iteration] = coverage_of([*rows.values(), *unchosen])
    return reached


class PairJudging:
    """Judges a job's recorded pairs, each once, and stores their rows."""

    def __init__(self, job: Job, caller: Caller) -> None:
        self.job, self.setup, self.caller = job, job.setup, caller
        self.rows: dict[tuple[str, int], dict[str, MatchupRow | None]] = {}  # by partition and fingerprint
        self._judges = {judge.key: judge for judge in job.setup.roster.pair_judges}
        self._seen: dict[tuple[str, int], MatchupRow | None] = {}  # by owner and pair number
        self._texts: dict[tuple[str, int], dict[str | None, str | None]] = {}  # by partition and draft id

    def may_choose_for(self, snapshot: Snapshot, writer: Writer) -> bool:
        """Say whether it is due a next batch. That is chosen from the verdicts, so most must be in."""
        is_open = not open_iterations(snapshot, writer).keys().isdisjoint(self.job.iterations)
        if writer.key not in snapshot.arrived or not is_open:
            return False
        rows = [self._seen.get((writer.key, live.number)) for live in self._selected(snapshot, writer)]
        return all(rows) and 2 * coverage_of(rows).failed <= len(rows)

    async def judge_recorded(self, snapshot: Snapshot) -> bool:
        """Judge the pairs that are new since the last call, and say whether there were any."""
        partitions = []
        for writer in self.job.writers:
            selected = self._selected(snapshot, writer)
            for iteration in self.job.iterations:
                new = [
                    (live, self._judges[live.judge_key])
                    for live in selected
                    if live.judge_key and live.pair.side_of(writer.key).iteration == iteration
                    if (writer.key, live.number) not in self._seen
                ]
                if new or (writer.key, iteration) not in self.rows:
                    partitions.append((writer, iteration, new))
        await self.caller.together(self._judge_partition(snapshot, *each) for each in partitions)
        return any(new for _, _, new in partitions)

    def _selected(self, snapshot: Snapshot, writer: Writer) -> list[LivePair]:
        own = snapshot.live_pairs(writer.key)
        return [live for live in own if live.pair.side_of(writer.key).iteration in self.job.iterations]

    async def _judge_partition(
        self, snapshot: Snapshot, writer: Writer, iteration: int, new: Sequence[tuple[LivePair, ModelJudge]]
    ) -> None:
        setup, caller = self.setup, self.caller
        purpose = Purpose(setup.name, MatchupRow.table, writer.name, iteration)
        stored = {row.fingerprint: row for row in setup.store.rows(MatchupRow, writer.key, iteration)}
        rows = self.rows.setdefault((writer.key, iteration), {})

        async def judge_pair(live: LivePair, judge: ModelJudge) -> None:
            asked = setup.fingerprints.pairing_of(live.pair.prompt_id)
            key = fingerprint(live.number, live.pair.shown, judge.key, asked)
            rows[key], row = None, stored.get(key)
            if not reuse(row, judge, caller, purpose):
                row = await caller.admit(judge, purpose, lambda: self._ask(live, judge, purpose))
            self._seen[writer.key, live.number] = rows[key] = snapshot.named(row, live) if row else None

        await caller.together(judge_pair(live, judge) for live, judge in new)
        if rows or stored:
            file_fingerprint = snapshot.matchup_file_fingerprint(writer)
            store_partition(setup.store, MatchupRow, writer, iteration, rows, file_fingerprint)

    async def _ask(self, live: LivePair, judge: ModelJudge, purpose: Purpose) -> MatchupRow | None:
        setup, pair, pairing = self.setup, live.pair, self.setup.pairing
        assert pairing
        if record := imported_verdict(setup, judge, pair):
            outcome = Outcome("ok", record.margins, text=record.reply, origin="import")
        else:
            first, second = self._text(pair.first), self._text(pair.second)
            if first is None or second is None:  # its file was damaged a moment ago
                return None
            prompt = setup.prompts[pair.prompt_id]
            outcome = await judge.compare(self.caller, pairing, prompt, (first, second), purpose)
        if outcome.status == "stopped":
            return None
        return MatchupRow(
            prompt_id=pair.prompt_id,
            status=outcome.status,
            judge_key=judge.key,
            rubric=setup.fingerprints.pairing_of(pair.prompt_id),
            pair=live.number,
            first_iteration=pair.first.iteration,
            first_draft=pair.first.draft_id,
            second_iteration=pair.second.iteration,
            second_draft=pair.second.draft_id,
            first_share=pairing.rubric.first_share(outcome.value) if outcome.value else None,
            margins=json.dumps(outcome.value) if outcome.value else None,
            reply=outcome.text,
            **call_columns(self.caller, judge, [outcome], outcome.origin),
        )

    def _text(self, side: Side) -> str | None:
        partition = side.model_key, side.iteration
        if partition not in self._texts:
            self._texts[partition] = {r.draft_id: r.text for r in self.setup.store.rows(DraftRow, *partition)}
        return self._texts[partition].get(side.draft_id)

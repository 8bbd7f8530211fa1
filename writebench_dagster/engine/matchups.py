"""The matchups stage: choose pairs and judge them, in rounds that cover many models at once."""

import json
from collections.abc import Sequence
from dataclasses import replace

from writebench_dagster.engine.caller import Caller
from writebench_dagster.engine.evidence import Evidence, LivePair
from writebench_dagster.engine.imported_pairs import record_imported_pairs
from writebench_dagster.engine.job import Job
from writebench_dagster.engine.outcomes import Outcome, Purpose
from writebench_dagster.engine.pair_book import Side
from writebench_dagster.engine.pairing import admit_arrivals, choose_pairs, deal_pairs, open_iterations
from writebench_dagster.engine.rows import Coverage, call_columns, coverage_of, stands, store_partition
from writebench_dagster.engine.sources import find_verdict
from writebench_dagster.judging.pairwise import first_share, read_margins
from writebench_dagster.providers.types import Model, Request
from writebench_dagster.records import fingerprint
from writebench_dagster.store.tables import Row

VERDICT_TOKENS = 600
FEWEST_TO_HALVE = 8  # models


async def judge_matchups(job: Job, caller: Caller) -> dict[tuple[str, int], Coverage]:
    """Partitions that are waiting for their drafts' scores, or for other iterations, are left out."""
    bench = job.bench
    if bench.pairing is None:
        return {(model.name, iteration): Coverage() for model, iteration in job.partitions}
    if bench.pairing.protocol == "eqbench":  # its schedule spans all iterations
        job = replace(job, iterations=tuple(bench.iterations))
    with bench.workspace.lease.lock(bench.name):
        admit_arrivals(job, Evidence(bench))
        record_imported_pairs(job)
    # Two halves take turns, so that one's calls fill the slots while the other ends a round. The later half's
    # choices then depend on timing, so a small job stays whole and repeatable.
    is_large = len(job.models) >= FEWEST_TO_HALVE and bench.pairing.protocol == "adaptive"
    middle = len(job.models) // 2 if is_large else len(job.models)
    halves = [replace(job, models=half) for half in (job.models[:middle], job.models[middle:]) if half]
    reached = await caller.together(_play_rounds(half, caller) for half in halves)
    return {place: coverage for each in reached for place, coverage in each.items()}


async def _play_rounds(job: Job, caller: Caller) -> dict[tuple[str, int], Coverage]:
    bench, referee, lock = job.bench, Referee(job, caller), job.bench.workspace.lease.lock
    while True:
        with lock(bench.name):
            evidence = Evidence(bench)
            owners = [model for model in job.models if referee.may_choose_for(evidence, model)]
            if owners:
                choose_pairs(job, evidence, owners)
            for model in job.models:
                deal_pairs(evidence, model)
        if not await referee.judge_recorded(evidence):
            break
    coverage = {}
    for model in job.models:
        still_open, closed = open_iterations(evidence, model), evidence.book(model.key).closed
        drafts = evidence.coverage(model, "drafts")
        for iteration in job.iterations:
            rows = referee.rows.get((model.key, iteration), {})
            unchosen = [None] * (iteration in still_open)
            if rows or unchosen or str(iteration) in closed or not drafts[iteration].done:
                coverage[model.name, iteration] = coverage_of([*rows.values(), *unchosen])
    return coverage


class Referee:
    """Judges a job's recorded pairs, each once, and stores their rows."""

    def __init__(self, job: Job, caller: Caller) -> None:
        self.job, self.bench, self.caller = job, job.bench, caller
        self.rows: dict[tuple[str, int], dict[str, Row | None]] = {}  # by partition, then recipe
        self._judges = {judge.key: judge for judge in job.bench.pair_judges}
        self._seen: dict[tuple[str, int], Row | None] = {}  # by owner and pair number
        self._texts: dict[tuple[str, int], dict[str, str]] = {}

    def may_choose_for(self, evidence: Evidence, model: Model) -> bool:
        """A next batch is chosen from the verdicts so far, so it waits until most of them are in."""
        if model.key not in evidence.arrived or not set(open_iterations(evidence, model)) & set(
            self.job.iterations
        ):
            return False
        own = [(model.key, live.number) for live, _ in self._selected(evidence, model)]
        rows = [self._seen.get(pair) for pair in own]
        return None not in rows and 2 * coverage_of(rows).failed <= len(rows)

    async def judge_recorded(self, evidence: Evidence) -> bool:
        """Says whether there was anything new."""
        jobs = []
        for model in self.job.models:
            selected = self._selected(evidence, model)
            for iteration in self.job.iterations:
                new = [
                    (live, self._judges[judge_key])
                    for live, judge_key in selected
                    if judge_key and live.pair.side_of(model.key).iteration == iteration
                    if (model.key, live.number) not in self._seen
                ]
                if new or (model.key, iteration) not in self.rows:
                    jobs.append((model, iteration, new))
        await self.caller.together(self._judge_partition(evidence, *job) for job in jobs)
        return any(new for _, _, new in jobs)

    def _selected(self, evidence: Evidence, model: Model) -> list[tuple[LivePair, str | None]]:
        return [
            (live, judge_key)
            for live, judge_key, _ in evidence.dealt(model.key)
            if live.pair.side_of(model.key).iteration in self.job.iterations
        ]

    async def _judge_partition(
        self, evidence: Evidence, model: Model, iteration: int, new: Sequence[tuple[LivePair, Model]]
    ) -> None:
        bench, caller = self.bench, self.caller
        purpose = Purpose(bench.name, "matchups", model.name, iteration)
        stored = {row["recipe"]: row for row in bench.rows("matchups", model.key, iteration)}
        rows = self.rows.setdefault((model.key, iteration), {})

        async def verdict(live: LivePair, judge: Model) -> None:
            recipe = fingerprint(live.number, live.pair[:3], judge.key, bench.pairing_mark)
            rows[recipe] = None
            row = stored.get(recipe)
            if row and stands(row, judge, caller.retry_failed):
                caller.tallies[purpose].reused += coverage_of([row]).calls
                if row["status"] == "given_up":
                    caller.count_failure(purpose, judge.name, row["error"])
            else:
                row = await caller.admit(judge, purpose, lambda: self._ask(live, judge, purpose))
            self._seen[model.key, live.number] = rows[recipe] = row and row | _names(evidence, live, judge)

        await caller.together(verdict(live, judge) for live, judge in new)
        if rows or stored:
            store_partition(bench, "matchups", model, iteration, rows, evidence.matchup_basis(model))

    async def _ask(self, live: LivePair, judge: Model, purpose: Purpose) -> Row | None:
        bench, pair = self.bench, live.pair
        assert bench.pairing
        source = find_verdict(bench, judge, pair)
        outcome: Outcome[dict[str, int]]
        if source:
            outcome = Outcome("ok", source["margins"], text=source["reply"])
        else:
            first, second = self._text(pair.first), self._text(pair.second)
            if first is None or second is None:  # its file was damaged a moment ago
                return None
            request = Request(judge, (bench.pairing.message(bench.prompts[pair.prompt_id], first, second),))
            outcome = await self.caller.ask(
                request, purpose, lambda answer: read_margins(answer, (first, second)), VERDICT_TOKENS
            )
        if outcome.status == "stopped":
            return None
        return {
            "prompt_id": pair.prompt_id,
            "status": outcome.status,
            "judge_key": judge.key,
            "rubric": bench.pairing_mark,
            "pair": live.number,
            "first_share": first_share(outcome.value) if outcome.value else None,
            "margins": json.dumps(outcome.value) if outcome.value else None,
            "reply": outcome.text,
            **call_columns(bench, judge, [outcome], "import" if source else "call"),
        }

    def _text(self, side: Side) -> str | None:
        if side[:2] not in self._texts:
            rows = self.bench.rows("drafts", side.model_key, side.iteration)
            self._texts[side.model_key, side.iteration] = {row["draft_id"]: row["text"] for row in rows}
        return self._texts[side.model_key, side.iteration].get(side.draft_id)


def _names(evidence: Evidence, live: LivePair, judge: Model) -> Row:
    names: Row = {"judge": judge.name}
    for place, side in (("first", live.pair.first), ("second", live.pair.second)):
        model = evidence.models[evidence.index[side.model_key]]
        names[f"{place}_model"] = model.name if model else side.model_key
        names |= {f"{place}_iteration": side.iteration, f"{place}_draft": side.draft_id}
    return names

"""The calls of a race. They are a run's own, and leave nothing but their replies in the ledger.

So no board shows a rank from four prompts, and the plan still lists all the work, which then costs less.
"""

from dataclasses import dataclass, field
from functools import cache
from math import nan

from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.outcomes import Purpose, total_cost
from writebench_dagster.models.judges import Opinion, ask_panel
from writebench_dagster.models.writers import Writer
from writebench_dagster.pipeline.job import Job
from writebench_dagster.pipeline.picked_pairs import JudgedPair
from writebench_dagster.pipeline.rows import reuse
from writebench_dagster.rating.race import balanced_order
from writebench_dagster.rating.race_pairs import RacePair
from writebench_dagster.records import Piece, Prompt
from writebench_dagster.results.coverage import ANSWERED
from writebench_dagster.results.pair_log import Side
from writebench_dagster.results.partitions import DraftPartition, piece_of, unanswered_row
from writebench_dagster.store.rows import DraftRow, JudgmentRow, MatchupRow
from writebench_dagster.suites.broken import broken_flags, unanswered_as

_FAILED = ("failed", "rejected", "given_up")


@dataclass(frozen=True)
class RaceDraft:
    """What came of one slot of one model."""

    # answered; unanswered, if it is empty or a refusal; absent; failed; or waiting, if it is not answered yet
    state: str
    scores: list[float] = field(default_factory=list)  # in the order of the panel, NaN where missing
    cost_usd: float | None = None  # of writing it. A text from a folder or an import has none
    awaits_judges: bool = False  # it has no score, because a judge has not answered yet


class RaceCalls:
    """Models are numbered as in the job, and slots as in `RaceResults`."""

    def __init__(self, job: Job, caller: Caller) -> None:
        self.job, self.setup, self.caller = job, job.setup, caller
        self.order = balanced_order(list(job.setup.prompts.values()))
        self._pieces: dict[tuple[int, int], Piece] = {}
        self._stored = cache(self._read_rows)

    def place(self, slot: int) -> tuple[Prompt, int]:
        """Give a slot's prompt and iteration."""
        return self.order[slot % len(self.order)], slot // len(self.order) + 1

    def stored_costs(self, model: int) -> list[float | None]:
        """List what each of a model's stored answers cost to write."""
        rows = (each for i in self.job.iterations for each in self._stored(model, i).items())
        return [
            row.cost_usd
            for id_, row in rows
            if row.draft_id and row.origin == "call"
            if not unanswered_row(self.setup.suite, self.setup.prompts[id_], row)
        ]

    async def attempt(self, model: int, slot: int) -> RaceDraft:
        """Get a draft and have it judged."""
        state, cost = await self._write(model, slot)
        if state != "answered":
            return RaceDraft(state, cost_usd=cost)
        return await self._judged(self.job.writers[model], self._pieces[model, slot], cost)

    async def check(self, model: int, slot: int) -> bool:
        """Get a draft, and say whether it is there and not broken."""
        state, _ = await self._write(model, slot)
        return state == "answered" and not broken_flags(self.setup.suite, self._pieces[model, slot])

    async def compare(self, pair: RacePair) -> tuple[float, JudgedPair]:
        """Get the share of the draft that is shown first, or NaN."""
        pairing, writers = self.setup.pairing, [self.job.writers[model] for model in pair[:2]]
        first, second = (self._piece(model, pair.prompt) for model in pair[:2])
        assert pairing
        judges = sorted(self.setup.roster.pair_judges, key=lambda judge: judge.key)
        judge = judges[pair.prompt % len(judges)]  # one for both orders, whose position bias then cancels
        purpose = Purpose(self.setup.name, MatchupRow.table, self.job.writers[max(pair[:2])].name, 1)
        outcome = await self.caller.admit(
            judge,
            purpose,
            lambda: judge.compare(self.caller, pairing, first.prompt, (first.text, second.text), purpose),
        )
        sides = Side(writers[0].key, 1, first.id), Side(writers[1].key, 1, second.id)
        share = pairing.rubric.first_share(outcome.value) if outcome.value else nan
        return share, (first.prompt.id, *sides, judge.key)

    async def _write(self, model: int, slot: int) -> tuple[str, float | None]:
        """Give the draft's state, and its cost unless that is among the stored ones."""
        writer, (prompt, iteration) = self.job.writers[model], self.place(slot)
        purpose = Purpose(self.setup.name, DraftRow.table, writer.name, iteration)
        row, cost = self._stored(model, iteration).get(prompt.id), None
        if row and reuse(row, writer, self.caller, purpose):
            status, piece = row.status, piece_of(prompt, row) if row.draft_id else None
        else:
            written = await writer.write(self.caller, prompt, purpose, self.job.may_draft(writer))
            status, piece = written.status, written.piece
            if written.origin == "call" and status in ANSWERED:
                cost = total_cost(outcome.cost_usd for outcome in written.outcomes)
        is_blank_file = status == "absent" and writer.source(prompt.id, iteration) == ""
        if is_blank_file or (status in ANSWERED and (not piece or unanswered_as(self.setup.suite, piece))):
            return "unanswered", cost
        if not piece:
            return "failed" if status in _FAILED else status if status == "absent" else "waiting", None
        self._pieces[model, slot] = piece
        return "answered", cost

    async def _judged(self, writer: Writer, piece: Piece, cost: float | None) -> RaceDraft:
        if not (panel := self.setup.roster.panel):
            assessment = self.setup.suite.assess(piece, {})
            return RaceDraft("answered", [assessment.score if assessment else nan], cost)
        purpose = Purpose(self.setup.name, JudgmentRow.table, writer.name, piece.iteration)
        opinions = (await ask_panel(self.caller, panel, piece, purpose)).values()
        scores = [o.assessment.score if o.assessment and not _is_waiting(o) else nan for o in opinions]
        is_lacking = all(_is_waiting(o) or not o.assessment for o in opinions)
        return RaceDraft("answered", scores, cost, is_lacking and any(map(_is_waiting, opinions)))

    def _piece(self, model: int, slot: int) -> Piece:
        prompt, iteration = self.place(slot)
        return self._pieces.get((model, slot)) or piece_of(prompt, self._stored(model, iteration)[prompt.id])

    def _read_rows(self, model: int, iteration: int) -> dict[str, DraftRow]:
        partition = DraftPartition(self.setup, self.job.writers[model], iteration)
        return {p.id: row for p, row in zip(partition.wanted.values(), partition.rows, strict=True) if row}


def _is_waiting(opinion: Opinion) -> bool:
    return any(outcome.status not in ("ok", *_FAILED) for outcome in opinion.outcomes.values())

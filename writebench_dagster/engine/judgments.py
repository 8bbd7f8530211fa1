"""The judgments stage: every judge answers every question about every draft."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.caller import Caller
from writebench_dagster.engine.drafts import DraftPartition
from writebench_dagster.engine.job import Job
from writebench_dagster.engine.outcomes import Outcome, Purpose
from writebench_dagster.engine.rows import (
    Coverage,
    call_columns,
    coverage_of,
    is_tidy,
    needs_more_room,
    stands,
    store_partition,
)
from writebench_dagster.engine.sources import SCORE_ONLY, find_judgment
from writebench_dagster.errors import Unreadable
from writebench_dagster.providers.types import Model, Request
from writebench_dagster.readers.bundled import bundled_files
from writebench_dagster.readers.word_lists import bundled_style_model
from writebench_dagster.records import Answer, Assessment, JudgedPiece, Judgment, Piece, Question, fingerprint
from writebench_dagster.store.tables import Row
from writebench_dagster.text.style import style_score

CODE = "code"  # stands for the judge in a suite that has none
STYLE = "style"


@dataclass(frozen=True)
class Asking:
    """One question to one judge. It holds no request, since thousands wait at once."""

    piece: Piece
    judge: Model
    part: str


class JudgmentPartition:
    """The judgments that one model's iteration should have, set against those stored."""

    def __init__(self, drafts: DraftPartition) -> None:
        self.bench = bench = drafts.bench
        self.drafts = drafts.pieces
        self.askings = dict(
            a for piece, _ in self.drafts for judge in bench.panel for a in askings(bench, piece, judge)
        )
        self.stored = bench.rows("judgments", drafts.model.key, drafts.iteration) if bench.panel else []
        by_recipe = {row["recipe"]: row for row in self.stored}
        self.rows: list[Row | None] = [by_recipe.get(recipe) for recipe in self.askings]
        names = [drafts.model.name, *(judge.name for judge in bench.panel)]
        self.basis = fingerprint(names, list(self.askings), bench.scoring_mark)

    @property
    def coverage(self) -> Coverage:
        found = zip(self.askings.values(), self.rows, strict=True)
        rows = [None if row and needs_more_room(row, asking.judge) else row for asking, row in found]
        return coverage_of(rows, is_tidy(self.stored, self.basis))

    @property
    def judged(self) -> list[JudgedPiece]:
        suite, marks = self.bench.suite, self._marks()
        judged = []
        for piece, row in self.drafts:
            opinions = {
                judge.name: assess(self.bench, piece, judge, marks.get((piece.prompt.id, judge.key), {}))
                for judge in self.bench.panel
            }
            opinions = opinions if suite.uses_judges else {CODE: suite.assess(piece, {})}
            judged.append(JudgedPiece(piece, {name: a for name, a in opinions.items() if a}, row["cost_usd"]))
        return judged

    def _marks(self) -> dict[tuple[str, str], dict[str, Judgment]]:
        marks: dict[tuple[str, str], dict[str, Judgment]] = {}
        for asking, row in zip(self.askings.values(), self.rows, strict=True):
            if row and row["status"] == "ok":
                marks.setdefault((asking.piece.prompt.id, asking.judge.key), {})[asking.part] = marks_of(row)
        return marks


def judged_pieces(bench: Bench, model: Model) -> list[JudgedPiece]:
    """A model's current drafts, each with the panel's assessments."""
    partitions = (JudgmentPartition(DraftPartition(bench, model, i)) for i in bench.iterations)
    return [piece for partition in partitions for piece in partition.judged]


def marks_of(row: Row) -> Judgment:
    return Judgment(json.loads(row["scores"]), json.loads(row["notes"]), tuple(row["flags"]))


def assess(bench: Bench, piece: Piece, judge: Model, marks: dict[str, Judgment]) -> Assessment | None:
    if not marks:
        return None
    if judge.config.provider == "builtin":
        return Assessment(marks[STYLE].scores[STYLE])
    if bare := [each.scores[SCORE_ONLY] for each in marks.values() if SCORE_ONLY in each.flags]:
        return Assessment(bare[0], flags=(SCORE_ONLY,))
    return bench.suite.assess(piece, marks)


def askings(bench: Bench, piece: Piece, judge: Model) -> Iterator[tuple[str, Asking]]:
    """Each question for this judge, with the recipe of its row."""
    if judge.config.provider == "builtin":
        yield fingerprint(piece.prompt.id, piece.id, _style_version()), Asking(piece, judge, STYLE)
        return
    for question in bench.suite.questions(piece, judge.config.typed):
        recipe = fingerprint(piece.prompt.id, piece.id, question.part, _request(judge, question).key)
        yield recipe, Asking(piece, judge, question.part)


async def judge_piece(
    bench: Bench, caller: Caller, piece: Piece, judge: Model, purpose: Purpose
) -> tuple[Assessment | None, dict[str, Judgment]]:
    """Have one judge assess any piece, through the ledger and outside the tables."""
    asked = [asking for _, asking in askings(bench, piece, judge)]
    rows = await caller.together(_answer(bench, caller, asking, purpose) for asking in asked)
    marks = {row["part"]: marks_of(row) for row in rows if row and row["status"] == "ok"}
    return assess(bench, piece, judge, marks), marks


async def judge_drafts(job: Job, caller: Caller) -> dict[tuple[str, int], Coverage]:
    done = await caller.together(_judge_partition(job.bench, caller, *place) for place in job.partitions)
    return {(model.name, i): coverage for (model, i), coverage in zip(job.partitions, done, strict=True)}


async def _judge_partition(bench: Bench, caller: Caller, model: Model, iteration: int) -> Coverage:
    drafts = DraftPartition(bench, model, iteration)
    partition, purpose = JudgmentPartition(drafts), Purpose(bench.name, "judgments", model.name, iteration)

    async def judgment(asking: Asking, stored: Row | None) -> Row | None:
        # An imported answer is free to read again, and a later import may have bettered it.
        is_imported_score = stored and stored["origin"] == "import" and stored["status"] == "ok"
        if is_imported_score or not (stored and stands(stored, asking.judge, caller.retry_failed)):
            return await _answer(bench, caller, asking, purpose)
        caller.tallies[purpose].reused += coverage_of([stored]).calls
        if stored["status"] == "given_up":
            caller.count_failure(purpose, asking.judge.name, stored["error"])
        return stored | {"judge": asking.judge.name}

    partition.rows = await caller.together(map(judgment, partition.askings.values(), partition.rows))
    if bench.panel:
        wanted = dict(zip(partition.askings, _with_scores(partition.rows, partition.judged), strict=True))
        store_partition(bench, "judgments", model, iteration, wanted, partition.basis)
    return coverage_of(partition.rows)


def _with_scores(rows: Sequence[Row | None], judged: Sequence[JudgedPiece]) -> list[Row | None]:
    """The rows, each with its judge's score for the whole draft."""
    scores = {(j.piece.prompt.id, name): a.score for j in judged for name, a in j.assessments.items()}
    return [row and row | {"score": scores.get((row["prompt_id"], row["judge"]))} for row in rows]


async def _answer(bench: Bench, caller: Caller, asking: Asking, purpose: Purpose) -> Row | None:
    piece, judge = asking.piece, asking.judge

    async def ask() -> tuple[Outcome[Judgment], str]:
        if judge.config.provider == "builtin":
            score = style_score(piece.text, bundled_style_model())
            if score is None:
                caller.count_failure(
                    purpose, judge.name, error := "the text is too short for the style judge"
                )
                return Outcome("given_up", error=error), "builtin"
            return Outcome("ok", Judgment({STYLE: score})), "builtin"
        question = next(q for q in bench.suite.questions(piece, judge.config.typed) if q.part == asking.part)
        imported = _imported(bench, asking, question)
        if imported and (imported.status == "ok" or not caller.retry_failed):
            return imported, "import"
        outcome = await caller.ask(
            _request(judge, question),
            purpose,
            lambda answer: bench.suite.read(piece, question, answer),
            1 if question.logprobs else bench.suite.judge_tokens,
        )
        return outcome, "call"

    outcome, origin = await caller.admit(judge, purpose, ask)
    marks = outcome.value
    if outcome.status == "stopped":
        return None
    return {
        "prompt_id": piece.prompt.id,
        "draft_id": piece.id,
        "status": outcome.status,
        "judge": judge.name,
        "judge_key": judge.key,
        "rubric": bench.rubric_mark,
        "part": asking.part,
        "scores": marks and json.dumps(dict(marks.scores)),
        "notes": marks and json.dumps({name: dict(note) for name, note in marks.notes.items()}),
        "flags": list(marks.flags) if marks else [],
        "reply": outcome.text,
        **call_columns(bench, judge, [outcome], origin),
    }


def _imported(bench: Bench, asking: Asking, question: Question) -> Outcome[Judgment] | None:
    source = find_judgment(bench, asking.judge, asking.piece, asking.part)
    if source is None:
        return None
    if source["overall"] is not None:
        return Outcome("ok", Judgment({SCORE_ONLY: source["overall"]}, flags=(SCORE_ONLY,)))
    listed = "\n".join(f"{name}: {score:g}" for name, score in source["scores"].items())
    error = None
    for text in (source["reply"], listed):
        try:
            return Outcome("ok", bench.suite.read(asking.piece, question, Answer(text)), text=source["reply"])
        except Unreadable as fault:
            error = str(fault)
    # It was paid for once already; --retry-failed is the way to pay for it again.
    return Outcome("given_up", error=f"imported, and {error}", text=source["reply"], unreadable=1)


def _request(judge: Model, question: Question) -> Request:
    return Request(judge, question.messages, logprobs=question.logprobs)


@cache
def _style_version() -> str:
    return fingerprint(bundled_files("style"))

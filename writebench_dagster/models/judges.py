"""Judges, and the one way to judge a piece."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.outcomes import Outcome, Purpose
from writebench_dagster.errors import Unreadable
from writebench_dagster.judging.pairwise import Pairing
from writebench_dagster.providers.types import Model, Request
from writebench_dagster.rating.scores import fill_missing_judges
from writebench_dagster.readers.bundled import bundled_files
from writebench_dagster.readers.word_lists import bundled_style_model
from writebench_dagster.records import Answer, Assessment, Judgment, Piece, Prompt, Question, fingerprint
from writebench_dagster.store.imports import (
    ImportedJudgment,
    ImportedVerdict,
    Imports,
    judgment_key,
    story_fingerprint_of,
    verdict_key,
)
from writebench_dagster.suites.base import JudgedSuite, Suite
from writebench_dagster.text.language import is_english
from writebench_dagster.text.style import STYLE_LIMITS, style_score

CODE = "code"  # stands for the judge in a suite that has none
STYLE = "style"
SCORE_ONLY = "imported without criteria"  # a flag, and the name of the one score that such a judgment has
VERDICT_TOKENS = 600  # a typical reply about a pair, for an estimate


@dataclass(frozen=True)
class Opinion:
    """All that one judge made of one piece."""

    assessment: Assessment | None
    outcomes: Mapping[str, Outcome[Judgment]]  # by part

    @property
    def notes(self) -> dict[str, Mapping[str, str]]:
        """Its quotes and reasons, by criterion."""
        judgments = (outcome.value for outcome in self.outcomes.values() if outcome.value)
        return {name: note for judgment in judgments for name, note in judgment.notes.items()}


@dataclass(frozen=True, eq=False)
class Judge(Model, ABC):
    suite: JudgedSuite[Any]
    imports: Imports
    limits: ClassVar[str | None] = None  # what a reader of its scores must be told

    @property
    def label(self) -> str:
        """What other tools' files call it. A bare id cannot speak for a particular revision or effort."""
        return self.name if self.config.revision or self.config.effort else self.config.id

    @abstractmethod
    def parts(self, piece: Piece) -> dict[str, str]:
        """List the questions that it gets about a piece, each with the fingerprint of its row."""

    @abstractmethod
    def assess(self, piece: Piece, judgments: Mapping[str, Judgment]) -> Assessment | None:
        """Score a piece from the parts that it has answered."""

    @abstractmethod
    async def _answer(
        self, caller: Caller, piece: Piece, part: str, purpose: Purpose, sample: str
    ) -> Outcome[Judgment]: ...

    async def answer(
        self, caller: Caller, piece: Piece, part: str, purpose: Purpose, sample: str = ""
    ) -> Outcome[Judgment]:
        """Answer one question. A `sample` label keeps the answer apart from the board's."""
        return await caller.admit(self, purpose, lambda: self._answer(caller, piece, part, purpose, sample))

    async def judge(self, caller: Caller, piece: Piece, purpose: Purpose, sample: str = "") -> Opinion:
        """Answer every question about a piece, and score it."""
        parts = list(self.parts(piece))
        answers = await caller.together(self.answer(caller, piece, part, purpose, sample) for part in parts)
        outcomes = dict(zip(parts, answers, strict=True))
        judgments = {part: outcome.value for part, outcome in outcomes.items() if outcome.value}
        return Opinion(self.assess(piece, judgments), outcomes)


@dataclass(frozen=True, eq=False)
class ModelJudge(Judge):
    """A language model, whose answers may also have been imported."""

    def parts(self, piece: Piece) -> dict[str, str]:
        return {
            question.part: fingerprint(piece.prompt.id, piece.id, question.part, self._request(question).key)
            for question in self.suite.questions(piece, self.config.typed)
        }

    def assess(self, piece: Piece, judgments: Mapping[str, Judgment]) -> Assessment | None:
        if bare := [each.scores[SCORE_ONLY] for each in judgments.values() if SCORE_ONLY in each.flags]:
            return Assessment(bare[0], flags=(SCORE_ONLY,))
        return self.suite.assess(piece, judgments) if judgments else None

    async def compare(
        self, caller: Caller, pairing: Pairing, prompt: Prompt, drafts: tuple[str, str], purpose: Purpose
    ) -> Outcome[dict[str, int]]:
        """Get its margins between two drafts, shown in this order."""
        request = Request(self, (pairing.message(prompt, *drafts),))
        return await caller.ask(
            request, purpose, lambda said: pairing.rubric.read(said, drafts), VERDICT_TOKENS
        )

    @property
    def has_imports(self) -> bool:
        return bool(self.imports.index.version) and self.suite.takes_imports

    def imported_judgment(self, piece: Piece, part: str) -> ImportedJudgment | None:
        if not self.has_imports:
            return None
        story = story_fingerprint_of(piece.prompt.text, piece.parts or (piece.text,))
        return self.imports.find(ImportedJudgment, judgment_key(self.label, story, part))

    def imported_verdict(self, first_story: str, second_story: str) -> ImportedVerdict | None:
        return self.imports.find(ImportedVerdict, verdict_key(self.label, first_story, second_story))

    async def _answer(
        self, caller: Caller, piece: Piece, part: str, purpose: Purpose, sample: str
    ) -> Outcome[Judgment]:
        question = next(each for each in self.suite.questions(piece, self.config.typed) if each.part == part)
        if not sample and (record := self.imported_judgment(piece, part)):
            imported = self._read_imported(record, piece, question)
            if imported.status == "ok" or not caller.retry_failed:
                return imported
        return await caller.ask(
            self._request(question, sample),
            purpose,
            lambda answer: self.suite.read(piece, question, answer),
            1 if question.logprobs else self.suite.judge_tokens,
        )

    def _request(self, question: Question, sample: str = "") -> Request:
        return Request(self, question.messages, sample, question.logprobs)

    def _read_imported(self, record: ImportedJudgment, piece: Piece, question: Question) -> Outcome[Judgment]:
        if record.overall is not None:
            return Outcome("ok", Judgment({SCORE_ONLY: record.overall}, flags=(SCORE_ONLY,)), origin="import")
        listed = "\n".join(f"{name}: {score:g}" for name, score in record.scores.items())
        error = None
        for text in (record.reply, listed):
            try:
                judgment = self.suite.read(piece, question, Answer(text))
                return Outcome("ok", judgment, text=record.reply, origin="import")
            except Unreadable as fault:
                error = f"imported, and {fault}"
        # It was paid for once already; --retry-failed is the way to pay for it again.
        return Outcome("given_up", error=error, text=record.reply, unreadable=1, origin="import")


@dataclass(frozen=True, eq=False)
class StyleJudge(Judge):
    """The free judge that ships with the package."""

    limits = STYLE_LIMITS

    def parts(self, piece: Piece) -> dict[str, str]:
        if not is_english(piece.text):
            return {}
        return {STYLE: fingerprint(piece.prompt.id, piece.id, _style_version())}

    def assess(self, piece: Piece, judgments: Mapping[str, Judgment]) -> Assessment | None:
        return Assessment(judgments[STYLE].scores[STYLE]) if judgments else None

    async def _answer(
        self, caller: Caller, piece: Piece, part: str, purpose: Purpose, sample: str
    ) -> Outcome[Judgment]:
        score = style_score(piece.text, bundled_style_model())
        if score is None:
            caller.count_failure(purpose, self.name, error := "the text is too short for the style judge")
            return Outcome("given_up", error=error, origin="builtin")
        return Outcome("ok", Judgment({STYLE: score}), origin="builtin")


async def ask_panel(
    caller: Caller, judges: Sequence[Judge], piece: Piece, purpose: Purpose, sample: str = ""
) -> dict[str, Opinion]:
    """Have each judge judge a piece. The opinions are by judge name."""
    opinions = await caller.together(judge.judge(caller, piece, purpose, sample) for judge in judges)
    return dict(zip((judge.name for judge in judges), opinions, strict=True))


def panel_scores(suite: Suite[Any], judge_scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Combine a (pieces, judges) matrix with gaps, so that no piece gains by a harsh judge's absence."""
    scores, known = np.full(len(judge_scores), np.nan), ~np.isnan(judge_scores)
    if known.any():
        filled = fill_missing_judges(judge_scores[:, known.any(axis=0)])[known.any(axis=1)]
        scores[known.any(axis=1)] = suite.combine(filled) if isinstance(suite, JudgedSuite) else filled[:, 0]
    return scores


def opinion_scores(suite: Suite[Any], opinions: Sequence[Mapping[str, Opinion]]) -> NDArray[np.float64]:
    """Work out the panel's score for each piece, from what `ask_panel` gave for it."""
    given = [[o.assessment.score if o.assessment else np.nan for o in each.values()] for each in opinions]
    return panel_scores(suite, np.array(given, dtype=float))


def limits_of(judges: Sequence[Judge]) -> list[str]:
    return list(dict.fromkeys(judge.limits for judge in judges if judge.limits))


@cache
def _style_version() -> str:
    return fingerprint(bundled_files("style"))

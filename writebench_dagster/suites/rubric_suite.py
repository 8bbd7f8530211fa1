"""What creative and a user's task share: one call scores a draft on a rubric, and drafts meet in pairs."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from pydantic import Field

from writebench_dagster.config.schema import SuiteOptions
from writebench_dagster.errors import InputError, Unreadable
from writebench_dagster.judging.formula import Formula, has_most_weight
from writebench_dagster.judging.length import words_asked
from writebench_dagster.judging.template import request
from writebench_dagster.records import Answer, Assessment, Judgment, Piece, Prompt, Question
from writebench_dagster.suites.base import JudgedSuite, Paired
from writebench_dagster.suites.placeholders import as_text, bound_columns
from writebench_dagster.suites.rubric_files import Criteria
from writebench_dagster.suites.working import WorkedStep, formula_rules, formula_steps

PART = "rubric"


class RubricOptions(SuiteOptions):
    categories: list[str] | None = Field(None, min_length=1)
    pairwise_calls: int = Field(48, ge=0)  # 0: no pairwise judge, so matchups come from rubric scores
    rubric: str | None = None
    judge_prompt_file: str | None = None
    pairwise_prompt_file: str | None = None


RubricOptionsT = TypeVar("RubricOptionsT", bound=RubricOptions)


class RubricSuite(JudgedSuite[RubricOptionsT], Paired):
    """A subclass reads the three private parts as it is made, so that a bad file stops a run at once."""

    criteria_range = (0.0, 20.0)
    _criteria: Criteria
    _formula: Formula
    _template: str

    def choose(self, prompts: list[Prompt]) -> list[Prompt]:
        if self.options.categories is None:
            return prompts
        known = {prompt.category.casefold(): prompt.category for prompt in prompts if prompt.category}
        wanted = {name.strip().casefold(): name for name in self.options.categories}
        if unknown := [name for key, name in wanted.items() if key not in known]:
            choices = ", ".join(map(repr, sorted(known.values())))
            advice = f"Choose from {choices}." if known else "Give your prompts a `category` field."
            raise InputError(f"categories: no prompt is in the category {unknown[0]!r}. {advice}")
        return [prompt for prompt in prompts if prompt.category.casefold() in wanted]

    @property
    def criteria(self) -> Mapping[str, str]:
        return self._criteria.for_people

    @property
    def flaws(self) -> frozenset[str]:
        return self._criteria.rubric.flaws

    @property
    def judges_columns(self) -> list[str]:
        return bound_columns(self._template)

    def private_texts(self, prompt: Prompt) -> list[str]:
        columns = [*self.judges_columns, *(bound_columns(self.pairing.template) if self.pairing else ())]
        public = self.public_prompt(prompt).text
        texts = (as_text(prompt.details.get(name)).strip() for name in columns)
        return [text for text in texts if text not in public]

    def read(self, piece: Piece, question: Question, answer: Answer) -> Judgment:
        scores = self._criteria.rubric.read(answer, piece.text)
        if not has_most_weight(self._criteria.weights, scores):
            lacking = ", ".join(name for name in self._criteria.weights if name not in scores)
            raise Unreadable(f"the reply leaves out {lacking}, over a third of the rubric's weight")
        return Judgment(scores)

    def assess(self, piece: Piece, judgments: Mapping[str, Judgment]) -> Assessment | None:
        rubric = self._criteria.rubric
        scores = rubric.recognized(judgments[PART].scores) if PART in judgments else {}
        if not rubric.enough(scores):
            return None
        upright = rubric.upright(scores)
        score = self._formula.score(upright, rubric.top, rubric.flaws)
        return None if score is None else Assessment(score, upright, flags=judgments[PART].flags)

    @property
    def score_rules(self) -> list[str]:
        top = self._criteria.rubric.top
        marking = f"Each judge marks the draft from 0 to {top:g} on each of the rubric's criteria."
        return [marking, *formula_rules(self._formula, top, self.criteria, bool(self.flaws))]

    def working(self, piece: Piece, judgments: Mapping[str, Judgment], found: Assessment) -> list[WorkedStep]:
        return formula_steps(self._formula, found.criteria, self._criteria.rubric.top, self.flaws)

    def _question(self, piece: Piece, task: str, context: Mapping[str, str]) -> Question:
        varying = {"writing_prompt": task, "test_model_response": piece.text, **context}
        if self.rules.length:
            varying |= self.rules.length.fields(words_asked(piece.prompt), words_written=piece.text)
        return Question(PART, (request(self._template, self._criteria.fields, varying),))

    def _own_file(self, key: str) -> Path | None:
        own = getattr(self.options, key)
        return (self.root / Path(own).expanduser()).resolve() if own else None

    def _columns(self) -> list[str]:
        return self.prompt_columns

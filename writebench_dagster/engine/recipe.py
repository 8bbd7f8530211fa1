"""ToneBench's recipe: many cheap drafts, scored, merged by a strong model, then reviewed and rewritten."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, TypeVar

import numpy as np

from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.caller import Caller
from writebench_dagster.engine.outcomes import Outcome, Purpose
from writebench_dagster.engine.recipe_crew import Crew
from writebench_dagster.errors import Unreadable
from writebench_dagster.providers.types import Model, Request
from writebench_dagster.rating.scores import fill_missing_judges
from writebench_dagster.readers.word_lists import bundled_style_model
from writebench_dagster.records import Answer, Assessment, Judgment, Message, Piece, Prompt, Question
from writebench_dagster.suites.recipe import Review, UnsupportedClaim
from writebench_dagster.text.style import style_score

T = TypeVar("T")
TOKENS_PER_WORD = 1.4
CLAIM_TOKENS = 300


@dataclass(frozen=True)
class Stage:
    """One text on the way to the finished piece."""

    name: str  # draft-01, merged, rewrite-1
    is_single: bool  # written in one go by the drafter
    piece: Piece | None
    assessments: Mapping[str, Assessment] = field(default_factory=dict)  # by judge name
    notes: tuple[Mapping[str, Mapping[str, str]], ...] = ()
    fault: str | None = None  # why it has no score
    is_refused: bool = False
    sent: Mapping[str, Any] = field(default_factory=dict)  # the settings that its writer was sent


class RecipeRun:
    """One piece's way through the recipe. Every call is in the ledger, so a second run is free."""

    def __init__(self, bench: Bench, caller: Caller, crew: Crew, prompt: Prompt, purpose: Purpose) -> None:
        """`purpose.iteration` tells apart runs of one prompt."""
        assert bench.suite.recipe
        self.suite, self.recipe = bench.suite, bench.suite.recipe
        self.caller, self.crew, self.prompt, self.purpose = caller, crew, prompt, purpose
        self.stages: list[Stage] = []
        self.outcomes: dict[str, Outcome[Any]] = {}  # by ledger key: equal drafts share their verdicts
        self._is_rehearsal = bench.workspace.rehearsal

    @property
    def setback(self) -> Outcome[Any] | None:
        """A call that another run may get answered. Going on without it would mean paying twice."""
        found = (outcome for outcome in self.outcomes.values() if outcome.status in ("failed", "stopped"))
        return None if self._is_rehearsal else min(found, key=lambda o: o.status != "failed", default=None)

    async def cook(self) -> None:
        crew, script = self.crew, self.suite.script(self.prompt, self.purpose.iteration)
        asked = (script.system, *script.turns) if script.system else script.turns
        names = [f"draft-{number:02}" for number in range(1, crew.drafts + 1)]
        self.stages += await self.caller.together(self._stage(n, crew.drafter, asked, True) for n in names)
        drafts = [review for _, review in self.ranked()]
        if len(drafts) > 1 and not self.setback:
            self.stages.append(await self._stage("merged", crew.editor, (self.recipe.merge(drafts),)))
        for number in range(1, crew.rounds + 1):
            ranked = self.ranked()
            if self.setback or not ranked:
                return
            # A rewrite that did harm is not built on.
            review = next((review for stage, review in ranked if not stage.is_single), ranked[0][1])
            request = (self.recipe.rewrite(review),)
            self.stages.append(await self._stage(f"rewrite-{number}", crew.editor, request))

    def ranked(self) -> list[tuple[Stage, Review]]:
        """The scored stages, best first, and the later first where they tie."""
        judged = [
            (stage, stage.piece) for stage in reversed(self.stages) if stage.piece and stage.assessments
        ]
        if not judged:
            return []
        judges = [j.name for j in self.crew.judges if any(j.name in stage.assessments for stage, _ in judged)]
        given = [
            [s.assessments[j].score if j in s.assessments else np.nan for j in judges] for s, _ in judged
        ]
        # As on the board, a stage gains nothing by a harsh judge's absence.
        scores = self.suite.combine(fill_missing_judges(np.array(given, dtype=float)))
        reviews = [
            (stage, Review(piece, round(float(score), 6), _mean_criteria(stage), stage.notes))
            for (stage, piece), score in zip(judged, scores, strict=True)
        ]
        return sorted(reviews, key=lambda pair: -pair[1].score)

    async def unsupported_claims(self, piece: Piece) -> list[UnsupportedClaim] | None:
        """None if the check could not be made."""
        checker = Model(self.crew.editor.config, self.crew.editor.endpoint, self.suite.judge_sampling)
        request = Request(checker, (self.recipe.check_claims(piece),))
        outcome = await self._ask(
            request, lambda answer: self.recipe.read_claims(piece, answer), CLAIM_TOKENS
        )
        return outcome.value

    async def _stage(
        self, name: str, writer: Model, asked: Sequence[Message], is_single: bool = False
    ) -> Stage:
        iteration = self.purpose.iteration
        request = Request(writer, tuple(asked), f"{self.purpose.stage} {iteration} {name}")
        outcome = await self._ask(
            request, _any_text, round(TOKENS_PER_WORD * self.recipe.target(self.prompt))
        )
        answer = outcome.value
        if answer is None:
            return Stage(name, is_single, None, fault=outcome.error or "not written")
        if answer.refused:
            return Stage(name, is_single, None, fault=f"{writer.name} refused", is_refused=True)
        piece = self.suite.assemble(self.prompt, iteration, [answer.text])
        if answer.cut_off:
            self.caller.count_failure(self.purpose, writer.name, "a reply was cut off; raise its max_tokens")
            return Stage(name, is_single, piece, fault="cut off")
        opinions = await self.caller.together(self._judge(piece, judge) for judge in self.crew.judges)
        named = zip(self.crew.judges, opinions, strict=True)
        assessments = {judge.name: assessment for judge, (assessment, _) in named if assessment}
        notes = tuple(notes for _, notes in opinions)
        fault = None if assessments else "no judge scored it"
        return Stage(name, is_single, piece, assessments, notes, fault, sent=outcome.sent)

    async def _judge(
        self, piece: Piece, judge: Model
    ) -> tuple[Assessment | None, dict[str, Mapping[str, str]]]:
        if judge.config.provider == "builtin":
            score = style_score(piece.text, bundled_style_model())
            return None if score is None else Assessment(score), {}

        async def answer(question: Question) -> Judgment | None:
            # Its own label, so that the board does not reuse the very verdict that chose the piece.
            request = Request(judge, question.messages, "recipe", question.logprobs)
            tokens = 1 if question.logprobs else self.suite.judge_tokens
            return (
                await self._ask(request, lambda said: self.suite.read(piece, question, said), tokens)
            ).value

        questions = self.suite.questions(piece, judge.config.typed)
        answers = await self.caller.together(map(answer, questions))
        marks = {question.part: found for question, found in zip(questions, answers, strict=True) if found}
        if self._is_rehearsal and not marks:
            return Assessment(0.0), {}  # a stand-in, so that the later stages are priced
        notes = {name: note for part in marks.values() for name, note in part.notes.items()}
        return self.suite.assess(piece, marks), notes

    async def _ask(self, request: Request, read: Callable[[Answer], T], tokens: int) -> Outcome[T]:
        outcome = await self.caller.ask(request, self.purpose, read, tokens)
        self.outcomes[request.key] = outcome
        return outcome


def _any_text(answer: Answer) -> Answer:
    if not (answer.text or answer.refused):
        raise Unreadable("the reply is empty")
    return answer


def _mean_criteria(stage: Stage) -> dict[str, float]:
    given = [assessment.criteria for assessment in stage.assessments.values()]
    names = dict.fromkeys(name for criteria in given for name in criteria)
    return {name: fmean(criteria[name] for criteria in given if name in criteria) for name in names}

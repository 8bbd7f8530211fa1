"""ToneBench's recipe: many cheap drafts, scored, merged by a strong model, then reviewed and rewritten."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, TypeVar

from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.outcomes import Outcome, Purpose
from writebench_dagster.errors import Unreadable
from writebench_dagster.models.crew import Crew
from writebench_dagster.models.judges import Opinion, ask_panel, opinion_scores
from writebench_dagster.providers.types import Model, Request
from writebench_dagster.records import Answer, Assessment, Message, Piece, Prompt
from writebench_dagster.suites.base import JudgedSuite, Rewritable, Suite
from writebench_dagster.suites.broken import says_nothing
from writebench_dagster.suites.recipe import Edit, Recipe, Review, UnsupportedClaim

T = TypeVar("T")
TOKENS_PER_WORD = 1.4
CLAIM_TOKENS, TITLE_TOKENS = 300, 100
CUT_OFF = "cut off"
# Judgments get their own label, so that the board does not reuse the very ones that chose the piece.
_SAMPLE = "recipe"


@dataclass(frozen=True)
class Step:
    """One text on the way to the finished piece."""

    name: str  # draft-01, merged, rewrite-1, revised, mended
    is_single: bool  # written in one go by the drafter
    piece: Piece | None
    opinions: Mapping[str, Opinion] = field(default_factory=dict)  # by judge name
    fault: str | None = None  # why it has no score
    is_refused: bool = False
    sent: Mapping[str, Any] = field(default_factory=dict)  # the settings that its writer was sent

    @property
    def assessments(self) -> list[Assessment]:
        return [opinion.assessment for opinion in self.opinions.values() if opinion.assessment]

    @property
    def whole_piece(self) -> Piece | None:
        return (
            None if not self.piece or self.fault == CUT_OFF or says_nothing(self.piece.text) else self.piece
        )


@dataclass(frozen=True)
class Finished:
    """The step to hand over. A list is None if its call failed."""

    step: Step
    piece: Piece
    claims: list[UnsupportedClaim] | None
    mended: Sequence[UnsupportedClaim] = ()
    titles: Sequence[str] | None = ()


class RecipeRun:
    """One piece's way through the recipe. Every call is in the ledger, so a second run is free."""

    def __init__(
        self, suite: Suite[Any], caller: Caller, crew: Crew, prompt: Prompt, purpose: Purpose
    ) -> None:
        """`purpose.iteration` tells apart runs of one prompt."""
        assert isinstance(suite, JudgedSuite)
        self.suite, self.recipe = suite, recipe_of(suite)
        self.caller, self.crew, self.prompt, self.purpose = caller, crew, prompt, purpose
        self.brief = prompt.text
        self.edit: Edit | None = None
        self.steps: list[Step] = []
        self.outcomes: dict[str, Outcome[Any]] = {}  # by ledger key: equal drafts share their judgments

    @property
    def setback(self) -> Outcome[Any] | None:
        """A call that another run may get answered. Going on without it would mean paying twice."""
        found = (outcome for outcome in self.outcomes.values() if outcome.status in ("failed", "stopped"))
        if self.caller.store.is_dry_run:
            return None
        return min(found, key=lambda outcome: outcome.status != "failed", default=None)

    async def write(self) -> None:
        """Draft, merge and rewrite, as far as the calls are answered."""
        crew, script = self.crew, self.suite.script(self.prompt, self.purpose.iteration)
        asked = (*script.opening, *script.turns)
        names = [f"draft-{number:02}" for number in range(1, crew.drafts + 1)]
        self.steps += await self.caller.together(self._step(n, crew.drafter, asked, True) for n in names)
        drafts = [review for _, review in self.ranked()]
        if len(drafts) > 1 and not self.setback:
            self.steps.append(await self._step("merged", crew.editor, (self.recipe.merge(drafts),)))
        for number in range(1, crew.rounds + 1):
            ranked = self.ranked()
            if self.setback or not ranked:
                return
            # A rewrite that did harm is not built on.
            review = next((review for step, review in ranked if not step.is_single), ranked[0][1])
            request = (self.recipe.rewrite(review),)
            self.steps.append(await self._step(f"rewrite-{number}", crew.editor, request))

    async def revise(self, edit: Edit) -> None:
        """Have the editor follow a person's note. They are the judge now, so the panel is not asked."""
        request = (self.recipe.revise(self.prompt, edit),)
        self.edit, self.prompt = edit, self.recipe.vouched(self.prompt, edit)
        self.steps.append(await self._step("revised", self.crew.editor, request))

    async def finish(self, step: Step, piece: Piece) -> Finished:
        """Check a step's claims, have them mended once, and ask for titles."""
        done = Finished(step, piece, await self._unsupported_claims(piece))
        if self.recipe.is_earlier:
            return done
        if done.claims is None and self.caller.store.is_dry_run:
            done = replace(done, claims=[UnsupportedClaim("", "", False)])  # so that mending is priced
        if done.claims:
            done = await self._mended(done, done.claims)
        request = Request(self.crew.editor, (self.recipe.titles(done.piece),))
        titles = await self._ask(
            request, lambda said: self.recipe.read_titles(done.piece, said), TITLE_TOKENS
        )
        return replace(done, titles=titles.value)

    def ranked(self) -> list[tuple[Step, Review]]:
        """List the scored steps, best first, and the later first where they tie."""
        judged = [(step, step.piece) for step in reversed(self.steps) if step.piece and step.assessments]
        if not judged:
            return []
        scores = opinion_scores(self.suite, [step.opinions for step, _ in judged])
        reviews = [
            (step, Review(piece, round(float(score), 6), _mean_criteria(step), _notes(step)))
            for (step, piece), score in zip(judged, scores, strict=True)
        ]
        return sorted(reviews, key=lambda pair: -pair[1].score)

    async def _mended(self, done: Finished, claims: list[UnsupportedClaim]) -> Finished:
        """A true piece is worth more than a few points, so the mended one wins whatever it scores."""
        step = await self._step("mended", self.crew.editor, (self.recipe.mend(done.piece, claims),))
        piece = step.whole_piece
        if piece and 2 * self.recipe.words(piece) < self.recipe.words(done.piece):
            step, piece = replace(step, fault="lost over half of the piece"), None
        self.steps.append(step)
        return Finished(step, piece, await self._unsupported_claims(piece), claims) if piece else done

    async def _unsupported_claims(self, piece: Piece) -> list[UnsupportedClaim] | None:
        """Have the editor check the piece against its research. None if the check could not be made."""
        checker = Model(self.crew.editor.config, self.crew.editor.endpoint, self.suite.judge_sampling)
        request = Request(checker, (self.recipe.check_claims(piece),))
        outcome = await self._ask(request, lambda said: self.recipe.read_claims(piece, said), CLAIM_TOKENS)
        return outcome.value

    async def _step(
        self, name: str, writer: Model, asked: Sequence[Message], is_single: bool = False
    ) -> Step:
        iteration, words = self.purpose.iteration, self.recipe.target(self.prompt)
        request = Request(writer, tuple(asked), f"{self.purpose.stage} {iteration} {name}")
        outcome = await self._ask(request, read_draft, round(TOKENS_PER_WORD * words))
        answer = outcome.value
        if answer is None:
            return Step(name, is_single, None, fault=outcome.error or "not written")
        if answer.refused:
            return Step(name, is_single, None, fault=f"{writer.name} refused", is_refused=True)
        piece = self.suite.assemble(self.prompt, iteration, [answer.text])
        if answer.cut_off:
            self.caller.count_failure(self.purpose, writer.name, "a reply was cut off; raise its max_tokens")
            return Step(name, is_single, piece, fault=CUT_OFF)
        if self.edit:
            return Step(
                name, is_single, piece, fault="empty or a refusal" if says_nothing(piece.text) else None
            )
        step = Step(name, is_single, piece, await self._opinions(piece), sent=outcome.sent)
        return step if step.assessments else replace(step, fault="no judge scored it")

    async def _opinions(self, piece: Piece) -> dict[str, Opinion]:
        opinions = await ask_panel(self.caller, self.crew.judges, piece, self.purpose, _SAMPLE)
        for name, opinion in opinions.items():
            self.outcomes |= {outcome.key: outcome for outcome in opinion.outcomes.values() if outcome.key}
            if self.caller.store.is_dry_run and not any(o.value for o in opinion.outcomes.values()):
                # A stand-in, so that the later steps are priced.
                opinions[name] = replace(opinion, assessment=Assessment(0.0))
        return opinions

    async def _ask(self, request: Request, read: Callable[[Answer], T], tokens: int) -> Outcome[T]:
        outcome = self.outcomes[request.key] = await self.caller.ask(request, self.purpose, read, tokens)
        return outcome


def recipe_of(suite: Suite[Any]) -> Recipe:
    assert isinstance(suite, Rewritable)
    return suite.recipe


def read_draft(answer: Answer) -> Answer:
    """Accept any reply that says something or refuses."""
    if not (answer.text or answer.refused):
        raise Unreadable("the reply is empty")
    return answer


def _notes(step: Step) -> tuple[Mapping[str, Mapping[str, str]], ...]:
    return tuple(opinion.notes for opinion in step.opinions.values())


def _mean_criteria(step: Step) -> dict[str, float]:
    given = [assessment.criteria for assessment in step.assessments]
    names = dict.fromkeys(name for criteria in given for name in criteria)
    return {name: fmean(criteria[name] for criteria in given if name in criteria) for name in names}

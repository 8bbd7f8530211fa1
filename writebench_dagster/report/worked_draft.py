"""How a board's scores are made, and one real draft worked through."""

from typing import NamedTuple

from writebench_dagster.models.judges import SCORE_ONLY, StyleJudge
from writebench_dagster.readers.word_lists import bundled_style_model
from writebench_dagster.records import Assessment, Piece
from writebench_dagster.report.draft_pages import Draft, draft_slug, read_drafts
from writebench_dagster.report.view import Entrant, SuiteView
from writebench_dagster.suites.working import WorkedStep
from writebench_dagster.text.style import STYLE_LIMITS, style_factors

_STYLE_RULES = [
    "The style judge is no language model, and reads no rubric. A regression estimates a score of 0 to 100 "
    "from features such as the variety of the words and the lengths of the sentences.",
    "Four guards then each multiply that estimate by at most 1. They lower it for shuffled words, for loops, "
    "for a very short text and for a flood of dashes.",
    STYLE_LIMITS,
]


class WorkedDraft(NamedTuple):
    entrant: Entrant
    draft: Draft
    slug: str
    judge: str
    steps: list[WorkedStep]


def score_rules(view: SuiteView) -> list[str]:
    own = _STYLE_RULES if view.has_only_style_judges else view.setup.suite.score_rules
    return [*own, view.figures["score"].meaning]


def worked_draft(view: SuiteView) -> WorkedDraft | None:
    """Take the middling draft of the highest model that has one scored by `score_rules`."""
    is_style = view.has_only_style_judges
    skipped = [] if is_style else [j.name for j in view.setup.roster.panel if isinstance(j, StyleJudge)]
    for entrant in view.entrants:
        if not entrant.model or entrant.is_reference:
            continue
        scored = [
            (draft, opinion, opinion.assessment)
            for draft in read_drafts(view.setup, entrant.model)[0].values()
            for opinion in draft.opinions
            if opinion.assessment and opinion.judge not in skipped
            if SCORE_ONLY not in opinion.assessment.flags
        ]
        if scored:
            draft, opinion, found = sorted(scored, key=lambda each: each[2].score)[len(scored) // 2]
            piece = draft.judged.piece
            judgments = {reply.part: reply.judgment for reply in opinion.replies if reply.judgment}
            steps = (
                _style_steps(piece, found) if is_style else view.setup.suite.working(piece, judgments, found)
            )
            slug = draft_slug(piece.prompt.id, piece.iteration)
            return WorkedDraft(entrant, draft, slug, opinion.judge, steps)
    return None


def _style_steps(piece: Piece, found: Assessment) -> list[WorkedStep]:
    estimate, guards = style_factors(piece.text, bundled_style_model()) or (None, {})
    return [
        WorkedStep("The regression's estimate", estimate),
        *(WorkedStep(f"Times the guard on {name}", factor) for name, factor in guards.items()),
        WorkedStep("Their product", found.score),
    ]

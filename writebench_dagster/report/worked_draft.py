"""One real draft, worked through from a judge's marks to the board."""

from typing import NamedTuple

from writebench_dagster.models.judges import SCORE_ONLY, StyleJudge
from writebench_dagster.report.draft_pages import Draft, draft_slug, read_drafts
from writebench_dagster.report.view import Entrant, SuiteView
from writebench_dagster.suites.working import WorkedStep


class WorkedDraft(NamedTuple):
    entrant: Entrant
    draft: Draft
    slug: str
    judge: str
    steps: list[WorkedStep]


def worked_draft(view: SuiteView) -> WorkedDraft | None:
    """Take the middling draft of the highest model that has one scored by the suite's own rules."""
    styles = [judge.name for judge in view.setup.roster.panel if isinstance(judge, StyleJudge)]
    if view.has_only_style_judges:
        return None
    for entrant in view.entrants:
        if not entrant.model or entrant.is_reference:
            continue
        scored = [
            (draft, opinion, opinion.assessment)
            for draft in read_drafts(view.setup, entrant.model)[0].values()
            for opinion in draft.opinions
            if opinion.assessment
            and opinion.judge not in styles
            and SCORE_ONLY not in opinion.assessment.flags
        ]
        if scored:
            draft, opinion, found = sorted(scored, key=lambda each: each[2].score)[len(scored) // 2]
            piece = draft.judged.piece
            judgments = {reply.part: reply.judgment for reply in opinion.replies if reply.judgment}
            steps = view.setup.suite.working(piece, judgments, found)
            return WorkedDraft(
                entrant, draft, draft_slug(piece.prompt.id, piece.iteration), opinion.judge, steps
            )
    return None

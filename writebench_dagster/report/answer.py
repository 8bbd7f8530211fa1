"""The first screen, which puts into words the choice that `board.answer` makes."""

from collections.abc import Sequence
from itertools import dropwhile
from typing import NamedTuple

from writebench_dagster.board.answer import NEAR, are_tied, leaders
from writebench_dagster.report.figures import brief, figure, price
from writebench_dagster.report.view import Entrant, SuiteView
from writebench_dagster.suites.figures import SCORE_SCALE
from writebench_dagster.text.wording import counted, listed


class Finding(NamedTuple):
    question: str
    short: str
    why: str
    entrant: Entrant | None = None


class FirstScreen(NamedTuple):
    headline: str
    findings: Sequence[Finding] = ()


def first_screen(view: SuiteView) -> FirstScreen:
    """The author's own row is what the models are measured against, and is never the answer."""
    models = {each.name: each for each in view.entrants if each.row.rank and not each.is_reference}
    within = _near(view)
    found = leaders(view.board, {each.key for each in models.values()}, within)
    if not found:
        return FirstScreen("No ranked model has a score yet." if models else "No model is ranked yet.")
    best, *below = dropwhile(lambda each: each.name != found.best.model, models.values())
    if not below:
        return FirstScreen(f"{best.name} has no rival on this board yet.", [_best(view, best)])
    ending, sureness = _sureness(view, best, below)
    return FirstScreen(
        f"{best.name} is {'first' if best.row.rank == 1 else 'the best model'}, {ending}.",
        [_best(view, best), _best_value(best, models[found.best_value.model], within), sureness],
    )


def _near(view: SuiteView) -> float:
    """Find how far behind the best still counts as near. A scale with no top is measured by its best."""
    if view.figures["score"].scale == SCORE_SCALE:
        return NEAR
    return round(NEAR / 100 * max((abs(row.score or 0) for row in view.board.rows), default=0), 1)


def _best(view: SuiteView, best: Entrant) -> Finding:
    own = next((e.row.score for e in view.entrants if e.is_reference and e.row.score is not None), None)
    against = "" if own is None else f" against the author's own {figure(own)}"
    why = f"It scores {figure(best.row.score)}{against}{_at_its_price(best)}."
    if above := [each.name for each in view.entrants[: view.entrants.index(best)] if not each.is_reference]:
        why += f" Too many scores are missing to choose {listed(above, 3)}."
    return Finding("The best", best.name, why, best)


def _best_value(best: Entrant, value: Entrant, within: float) -> Finding:
    question = "The best for the money"
    if best.draft_cost is None:
        return Finding(question, "Not known", "The best model has no known price.")
    if value is best:
        why = f"No model within {brief(within)} points of it is known to cost less."
    else:
        standing = f"{figure(value.row.score)}{_at_its_price(value)}"
        why = f"It scores {standing}: the cheapest within {brief(within)} points of the best."
    return Finding(question, value.name, why, value)


def _at_its_price(entrant: Entrant) -> str:
    return "" if entrant.draft_cost is None else f", at {price(entrant.draft_cost)} a draft"


def _sureness(view: SuiteView, best: Entrant, below: Sequence[Entrant]) -> tuple[str, Finding]:
    """Give the end of the headline, and the finding."""
    second = below[0]
    is_tied = are_tied(view.board.rows, best.row, second.row)
    rivals = [
        each.name
        for each in below
        if (each is second and is_tied) or (each.row.rank_low and each.row.rank_low <= (best.row.rank or 1))
    ]
    prompts = counted(view.board.prompts, "prompt")
    if best.row.rank_low is None or second.row.rank_low is None:
        ending = "on too few prompts to say how sure that is"
        short, why = "Too soon to say", "There are too few prompts for an interval."
    elif rivals:
        doubt = "too close to call against" if second.name in rivals else "the data cannot rule out"
        ending = f"but {doubt} {listed(rivals, 3)}"
        short, why = "Not settled", f"On {prompts}, {counted(len(rivals), 'other model')} could be the best."
    else:
        ending = f"clearly ahead of {second.name}"
        short, why = "A clear lead", f"On {prompts}, its lead by this scoring is beyond the 95% interval."
    if best.row.lacks_scores(len(view.board.panel)):
        why += f" It has only {best.row.judged} of its {best.row.expected} scores."
    return ending, Finding("How sure that is", short, why)

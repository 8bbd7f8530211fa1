"""The first screen: the best model, the best for the money, and how sure that is."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from writebench_dagster.audit.wording import counted, listed
from writebench_dagster.board.answer import NEAR, Leaders, leaders
from writebench_dagster.report.figures import figure, price
from writebench_dagster.report.view import Entrant, SuiteView
from writebench_dagster.store.board_records import BoardRow


class Finding(NamedTuple):
    question: str
    short: str
    why: str
    entrant: Entrant | None = None


class FirstScreen(NamedTuple):
    headline: str
    findings: Sequence[Finding] = ()


def answer_of(view: SuiteView) -> FirstScreen:
    """The author's own row is what the models are measured against, and is never the answer."""
    ranked = [each for each in view.entrants if each.row.rank and not each.is_reference]
    if not ranked:
        return FirstScreen("No model is ranked yet.")
    best, *others = ranked
    if not others:
        return FirstScreen(f"{best.name} is the only model ranked so far.", [_best(view, best)])
    rows = [replace(each.row, own={"cost_per_draft_usd": each.draft_cost}) for each in view.entrants]
    value = _value(view, best, leaders(replace(view.board, rows=rows)))
    ending, sureness = _sureness(view, best.row, [each.row for each in others])
    is_measured = any(each.is_reference for each in view.entrants)
    headline = f"{best.name} is {'the best model' if is_measured else 'first'}, {ending}."
    return FirstScreen(headline, [_best(view, best), value, sureness])


def _best(view: SuiteView, best: Entrant) -> Finding:
    own = next((e.row.score for e in view.entrants if e.is_reference and e.row.score is not None), None)
    against = "" if own is None else f" against the author's own {figure(own)}"
    return Finding("The best", best.name, f"It scores {figure(best.row.score)}{against}{_at(best)}.", best)


def _value(view: SuiteView, first: Entrant, found: Leaders | None) -> Finding:
    question, named = "The best for the money", {each.name: each for each in view.entrants}
    if not found or named[found.best.model].draft_cost is None:
        return Finding(question, "Not known", "The leading model has no known price.")
    best, value = named[found.best.model], named[found.best_value.model]
    scores = f"It scores {figure(value.row.score)}{_at(value)}."
    top = "the best" if best is first else f"{best.name}, the best that has its scores and can be called"
    why = f"{scores} No model with a known price is cheaper and within {NEAR} points of {top}."
    return Finding(question, value.name, why, value)


def _at(entrant: Entrant) -> str:
    return "" if entrant.draft_cost is None else f", at {price(entrant.draft_cost)} a draft"


def _sureness(view: SuiteView, best: BoardRow, others: Sequence[BoardRow]) -> tuple[str, Finding]:
    """Give the end of the headline, and the finding."""
    rows, second = view.board.rows, others[0]
    is_tied = all(row.tied_with_next for row in rows[rows.index(best) : rows.index(second)])
    rivals = [
        row
        for row in others
        if (row.rank_low and row.rank_low <= (best.rank or 1)) or (row is second and is_tied)
    ]
    prompts, names = counted(view.board.prompts, "prompt"), listed((row.model for row in rivals), 3)
    if best.rank_low is None or second.rank_low is None:
        ending = "on too few prompts to say how sure that is"
        short, why = "Too soon to say", "There are too few prompts for an interval."
    elif rivals:
        ending = f"but {'too close to call against' if rivals[0] is second else 'the data cannot rule out'} {names}"
        short, why = "Not settled", f"On {prompts}, {counted(len(rivals), 'other model')} could be the best."
    else:
        ending = f"clearly ahead of {second.model}"
        short, why = "A clear lead", f"On {prompts}, its lead is beyond the 95% interval, by this scoring."
    if best.lacks_scores(len(view.board.panel)):
        why += f" It has only {best.judged} of its {best.expected} scores."
    return ending, Finding("How sure that is", short, why)

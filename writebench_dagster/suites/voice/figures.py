"""What the voice suite's figures mean, and how its score is made."""

from collections.abc import Mapping
from dataclasses import replace

from writebench_dagster.judging.formula import Formula
from writebench_dagster.records import Assessment
from writebench_dagster.suites.figures import COMMON_FIGURES, POINTS, SCORE_SCALE, Figure
from writebench_dagster.suites.voice.rubric import LENGTH, SLOP
from writebench_dagster.suites.voice.scoring import LENGTH_GRACE, LENGTH_LIMIT, SLOP_LIMIT, writing_score
from writebench_dagster.suites.working import WorkedStep, ceiling_rules
from writebench_dagster.text.wording import listed

_KEPT = "if every model kept only its {} draft of each task."
_PLACE = COMMON_FIGURES["rank"].scale

FIGURES = {
    "spread": Figure(
        "Spread",
        "The standard deviation of a model's drafts of one task, averaged over the tasks.",
        POINTS,
        "lower",
        on_board=True,
    ),
    "best_rank": Figure("Best", f"Its rank by score {_KEPT.format('best')}", _PLACE, "lower", on_board=True),
    "worst_rank": Figure(
        "Worst", f"Its rank by score {_KEPT.format('worst')}", _PLACE, "lower", on_board=True
    ),
    "cost_per_draft_usd": replace(COMMON_FIGURES["cost_per_draft_usd"], name="$/draft", on_board=True),
    "best_score": Figure("Best score", f"Its score {_KEPT.format('best')}", SCORE_SCALE),
    "worst_score": Figure("Worst score", f"Its score {_KEPT.format('worst')}", SCORE_SCALE),
    "best_margin": Figure(
        "Best margin", "How far its best draft of a task lies above its mean, on average.", POINTS, "neither"
    ),
    "worst_margin": Figure(
        "Worst margin", "Its worst draft of a task less its mean, on average. It is never above 0.", POINTS
    ),
    "word_count": Figure("Words", "The length of one draft.", "words", "neither"),
    "slop_counted": Figure(
        "Slop mark, counted",
        f"The half of a draft's Slop mark that code works out: 100 with no slop, and 0 at {SLOP_LIMIT:g} "
        "per 1,000 words.",
        SCORE_SCALE,
    ),
    "slop_judged": Figure("Slop mark, judged", "The half of that mark that the judge gives.", SCORE_SCALE),
}


def score_rules(formula: Formula | None, weights: Mapping[str, float]) -> list[str]:
    counted = [name for name, weight in weights.items() if weight]
    weighed = listed((f"{name} ({weights[name]:g})" for name in counted), len(counted))
    return [
        "Each judge reads the draft beside the author's guides and past pieces, and marks each metric from "
        "0 to 100. A mark with a false quote, or one outside the level that the judge chose, does not count.",
        f"Code gives the {LENGTH} mark: 100 within {LENGTH_GRACE:.0%} of the length asked, falling to 0 at "
        f"{LENGTH_LIMIT:.0%} off. In English, the {SLOP} mark is half the judge's and half a count of stock "
        f"phrases. For both marks higher is better; they are not the board's {SLOP} and {LENGTH} columns.",
        f"The judge's score is the weighted mean of {weighed}.",
        *(ceiling_rules(formula, 100, counted) if formula else ()),
        "A draft that is copied from a past piece scores 0.",
    ]


def working(assessment: Assessment, weights: Mapping[str, float]) -> list[WorkedStep]:
    marks = assessment.criteria
    return [
        *(WorkedStep(f"{name} mark", mark, weights[name]) for name, mark in marks.items()),
        WorkedStep("Their weighted mean", writing_score(marks, weights)),
        WorkedStep("After any ceiling, and the test for copying", assessment.score),
    ]

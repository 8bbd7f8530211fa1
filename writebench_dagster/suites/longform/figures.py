"""What the longform suite's figures mean, and how its score is made."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from writebench_dagster.judging.formula import Formula
from writebench_dagster.records import Assessment
from writebench_dagster.suites.figures import COMMON_FIGURES, COUNT, POINTS, SCORE_SCALE, Figure
from writebench_dagster.suites.longform.formulas import METAPHOR_EXPONENT, TOP, curved
from writebench_dagster.suites.longform.penalty import FREE_SHARE, SHORT_WORDS, short_paragraph_share
from writebench_dagster.suites.working import WorkedStep, formula_rules, formula_steps

_EACH_CHAPTER = "The mean score of each chapter, first to last"

FIGURES = {
    "length": replace(
        COMMON_FIGURES["length"], name="Chapter length", meaning="The mean length of one chapter."
    ),
    "sparkline": Figure("Chapters", f"{_EACH_CHAPTER}, as a line.", "a shape", on_board=True),
    "degradation": Figure(
        "Drop",
        "The first chapter's score less the last one's. Below zero, the story improves.",
        POINTS,
        "lower",
        on_board=True,
    ),
    "degradation_trend": Figure(
        "Trend of decline",
        "EQ-Bench's measure: ten times the points lost with each chapter, by a fitted line, over the mean "
        "of the first five chapters. A story that improves has 0.",
        "0 or more",
        "lower",
    ),
    "score_unpenalized": Figure(
        "Score before the penalty",
        "The plain mean of the judgments, without the penalty for short paragraphs.",
        SCORE_SCALE,
    ),
    "chapters": Figure("Chapter scores", f"{_EACH_CHAPTER}.", SCORE_SCALE),
    "chapters_unpenalized": Figure(
        "Chapter scores before the penalty",
        f"{_EACH_CHAPTER}, without the penalty for short paragraphs.",
        SCORE_SCALE,
    ),
    "partly_judged": Figure("Partly judged", "Stories that lack some of their judgments.", COUNT, "lower"),
    "chapter_N": Figure("Chapter N", "One story's score for that chapter.", SCORE_SCALE),
    "chapter_N_unpenalized": Figure(
        "Chapter N before the penalty",
        "One story's score for that chapter, without the penalty for short paragraphs.",
        SCORE_SCALE,
    ),
    "final": Figure("The whole story", "One story's score when it is read whole.", SCORE_SCALE),
}


def score_rules(formula: Formula, criteria: Collection[str]) -> list[str]:
    return [
        f"Each judge marks every chapter, and then the whole story, from 0 to {TOP} on each criterion.",
        *formula_rules(formula, TOP, criteria, has_flaws=True),
        "Before it is weighed, the mark for avoiding forced metaphor is bent down: as a share of "
        f"{TOP}, it is raised to the power {METAPHOR_EXPONENT}.",
        f"A chapter is penalised if over {FREE_SHARE:.0%} of its paragraphs are one sentence of at most "
        f"{SHORT_WORDS} words. It loses 1% of its score for each point of share above that.",
        "The judge's score is the mean over the chapters and the whole, of those that it judged.",
    ]


def working(
    first: Mapping[str, float],
    formula: Formula,
    flaws: Collection[str],
    chapters: Sequence[str],
    found: Assessment,
) -> list[WorkedStep]:
    """Work the first chapter through from its marks, and then the story from its parts."""
    marks = {name: TOP * share for name, share in curved(first).items()}
    steps = [WorkedStep("The marks for chapter 1", None), *formula_steps(formula, marks, TOP, flaws)]
    steps = [*(steps if marks else ()), WorkedStep("Each part, after any penalty", None)]
    for number, text in enumerate(chapters, 1):
        if (before := found.values.get(f"chapter_{number}_unpenalized")) is not None:
            remark = f"from {before:.1f}, with {short_paragraph_share(text):.0%} short paragraphs"
            steps.append(WorkedStep(f"Chapter {number}", found.values[f"chapter_{number}"], 1, remark))
    whole = WorkedStep(FIGURES["final"].name, found.values.get("final"), 1)
    return [*steps, whole, WorkedStep("Their mean", found.score)]

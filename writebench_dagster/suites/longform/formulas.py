"""The formulas of EQ-Bench Longform: a judgment's weighted mean, and decline over the chapters."""

from collections.abc import Collection, Mapping, Sequence
from statistics import fmean, linear_regression

from writebench_dagster.judging.formula import Formula
from writebench_dagster.judging.rubric import letters

TOP = 20
METAPHOR = letters("Forced Poetry or Metaphor")
METAPHOR_EXPONENT = 1.7
EQBENCH_FORMULA = Formula({METAPHOR: 5.0})
_BARS = "▁▂▃▄▅▆▇█"
SPARKLINE_SPAN = 20  # points; a narrower range is not stretched, or noise would look like collapse


def curved(upright: Mapping[str, float]) -> dict[str, float]:
    """Put marks on 0-1, with the one for metaphor bent down."""
    return {
        name: (value / TOP) ** (METAPHOR_EXPONENT if letters(name) == METAPHOR else 1)
        for name, value in upright.items()
    }


def weighted_score(upright: Mapping[str, float], formula: Formula, flaws: Collection[str]) -> float | None:
    """One judgment on 0-100. Flaws are inverted already."""
    return formula.score(curved(upright), 1, flaws)


def degradation(chapters: Sequence[float | None]) -> float | None:
    """The first chapter's mean less the last one's: negative when the story improves."""
    first, last = chapters[0], chapters[-1]
    return None if first is None or last is None else first - last


def degradation_trend(chapters: Sequence[float | None]) -> float | None:
    """max(0, -10 s / m): s is the least-squares slope, and m the mean of the first five chapters."""
    scores = [score for score in chapters if score is not None]
    if len(scores) < len(chapters) or not (start := fmean(scores[:5])):
        return None
    return max(0.0, -10 * linear_regression(range(len(scores)), scores).slope / start)


def sparkline(chapters: Sequence[float | None]) -> str | None:
    """A bar for each chapter, full at the best one. A dot is a chapter without a score."""
    scores = [score for score in chapters if score is not None]
    if not scores:
        return None
    best = max(scores)
    step = max(best - min(scores), SPARKLINE_SPAN) / (len(_BARS) - 1)
    return "".join("·" if score is None else _BARS[-1 - round((best - score) / step)] for score in chapters)

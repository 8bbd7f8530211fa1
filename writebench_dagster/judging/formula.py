"""Turn a judge's marks into one score."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from writebench_dagster.judging.rubric import letters


def has_most_weight(weights: Mapping[str, float], answered: Collection[str]) -> bool:
    """Say whether the criteria that were answered carry two thirds of the weight."""
    return 3 * sum(weights[name] for name in answered) >= 2 * sum(weights.values()) - 1e-9


@dataclass(frozen=True)
class Ceiling:
    """A limit on a score that follows the mark on one criterion. Scores and marks are on 0-100."""

    least: float  # at a mark of 0
    lifted_at: float  # the mark from which there is no ceiling
    kept: float  # the share of any excess that still counts, so that pieces at one ceiling keep their order

    def lowered(self, score: float, mark: float) -> float:
        height = self.least + (100 - self.least) * mark / self.lifted_at
        return min(score, height + self.kept * (score - height))


@dataclass(frozen=True)
class Formula:
    """A weighted mean of the criteria. The default is the plain mean."""

    weights: Mapping[str, float] = field(default_factory=dict)  # by criterion; 1 if absent
    # A flaw then counts as no better than the qualities' mean, so its absence cannot lift a dull piece.
    caps_flaws: bool = False
    ceilings: Mapping[str, Ceiling] = field(default_factory=dict)  # by criterion

    def score(self, upright: Mapping[str, float], top: float, flaws: Collection[str] = ()) -> float | None:
        """Score marks from 0 to `top`, flaws inverted already, on 0-100. None if they carry no weight."""
        counted = dict(upright)
        if self.caps_flaws:
            merit = self._mean({name: mark for name, mark in upright.items() if name not in flaws})
            if merit is None:
                return None
            counted |= {name: min(mark, merit) for name, mark in upright.items() if name in flaws}
        mean = self._mean(counted)
        if mean is None:
            return None
        return self.limited(100 * mean / top, {name: 100 * mark / top for name, mark in upright.items()})

    def limited(self, score: float, marks: Mapping[str, float]) -> float:
        """Bring a score down to the ceilings that these marks, on 0-100, set."""
        lowered = (each.lowered(score, marks[name]) for name, each in self.ceilings.items() if name in marks)
        return min(lowered, default=score)

    def weight(self, criterion: str) -> float:
        return self._by_letters.get(letters(criterion), 1.0)

    def _mean(self, marks: Mapping[str, float]) -> float | None:
        weights = [self.weight(name) for name in marks]
        return fmean(marks.values(), weights) if any(weights) else None

    @cached_property
    def _by_letters(self) -> dict[str, float]:
        return {letters(name): weight for name, weight in self.weights.items()}

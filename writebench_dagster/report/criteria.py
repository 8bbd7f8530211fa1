"""Criteria by model, and what sets one model apart."""

from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

from writebench_dagster.report.view import Entrant, SuiteView

_SHADES = 3  # on either side of the mean
_EQUAL = 1e-6
_NAMED = 4  # strengths, and as many weaknesses


class CriterionScore(NamedTuple):
    name: str
    value: float | None
    mean: float  # of the board's models
    shade: int

    @property
    def lead(self) -> float | None:
        return None if self.value is None else self.value - self.mean


class CriteriaTable:
    def __init__(self, view: SuiteView) -> None:
        self.view = view
        values = defaultdict(list)
        for entrant in view.entrants:
            for name, value in entrant.about.criteria.items():
                values[name].append(value)
        order = dict.fromkeys([*view.setup.criteria, *values])
        self.means = {name: fmean(values[name]) for name in order if name in values}
        leads = [value - self.means[name] for name in values for value in values[name]]
        # Each side has its own reach, or one very weak model would leave all the strong ones one shade.
        self._above, self._below = max(leads, default=0), -min(leads, default=0)

    def scores(self, entrant: Entrant) -> list[CriterionScore]:
        found = ((name, entrant.about.criteria.get(name), mean) for name, mean in self.means.items())
        return [
            CriterionScore(
                self.view.criterion(name), value, mean, 0 if value is None else self._shade(value - mean)
            )
            for name, value, mean in found
        ]

    def _shade(self, lead: float) -> int:
        reach = self._above if lead > 0 else self._below
        return round((_SHADES + 0.49) * lead / reach) if reach > _EQUAL else 0

    def extremes(self, entrant: Entrant) -> tuple[list[CriterionScore], list[CriterionScore]]:
        """Where it does best against the other models, then worst."""
        known = [score for score in self.scores(entrant) if score.value is not None]
        known.sort(key=lambda score: -(score.lead or 0))
        count = min(_NAMED, len(known) // 2) if self._above > _EQUAL else 0
        return known[:count], known[::-1][:count]

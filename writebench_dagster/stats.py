"""Figures with intervals. SciPy is imported on first use, since most commands never need it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

Z_95 = 1.959964
_JACKKNIFE_GROUPS = 20


@dataclass(frozen=True)
class Interval:
    """A figure with its 95% interval."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    def fields(self, name: str) -> dict[str, float | None]:
        """As a row's own figure: `name`, `low`, `high`."""
        return {name: number(self.value), "low": number(self.low), "high": number(self.high)}

    def prefixed(self, name: str) -> dict[str, float | None]:
        """As one figure among several: `name`, `name_low`, `name_high`."""
        return {name: number(self.value), f"{name}_low": number(self.low), f"{name}_high": number(self.high)}

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves out zero."""
        return (
            self.low is not None
            and self.high is not None
            and not round(self.low, 6) <= 0 <= round(self.high, 6)
        )

    def map(self, rising: Callable[[float], float]) -> "Interval":
        return Interval(*(None if end is None else rising(end) for end in (self.value, self.low, self.high)))


def number(value: float | None) -> float | None:
    """A JSON number, without rounding noise that would pass for a finding."""
    return round(float(value), 6) + 0.0 if value is not None and math.isfinite(value) else None


@cache
def student_t(freedom: float, level: float) -> float:
    """Find the t within which `level` of the distribution lies."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, (1 + level) / 2))


def t_interval(value: float, variance: float, freedom: float) -> Interval:
    if not math.isfinite(value):
        return Interval()
    if freedom < 1 or not math.isfinite(variance):
        return Interval(value)
    margin = student_t(freedom, 0.95) * math.sqrt(max(variance, 0))
    return Interval(value, value - margin, value + margin)


def jackknife(statistic: Callable[[Mask], float], units: Indices) -> Interval:
    """The delete-a-group jackknife (Kott 2001). Rows of one unit leave together; NaN means undefined."""
    groups = np.unique(units, return_inverse=True)[1] % _JACKKNIFE_GROUPS
    if not len(groups):
        return Interval()
    count = int(groups.max()) + 1
    value = statistic(np.ones(len(groups), bool))
    if count < 3:
        return t_interval(value, math.nan, 0)
    replicates = np.array([statistic(groups != group) for group in range(count)])
    return t_interval(value, float((count - 1) * replicates.var()), count - 1)


def wilson(share: float, count: int) -> Interval:
    """Wilson's (1927) interval for a proportion."""
    if not count:
        return Interval()
    pull = Z_95**2 / count
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return Interval(share, (share + pull / 2 - margin) / (1 + pull), (share + pull / 2 + margin) / (1 + pull))


def present_mean(values: Floats, axis: int) -> Floats:
    """The mean of what is not NaN; NaN, with no warning, where nothing is."""
    counts = (~np.isnan(values)).sum(axis=axis)
    return np.where(counts > 0, np.nansum(values, axis=axis) / np.maximum(counts, 1), np.nan)


def group_means(values: Floats, groups: Indices, count: int) -> Floats:
    """`present_mean` within each of `count` groups."""
    seen = ~np.isnan(values)
    sizes = np.bincount(groups[seen], minlength=count)
    return np.where(sizes > 0, np.bincount(groups[seen], values[seen], count) / np.maximum(sizes, 1), np.nan)

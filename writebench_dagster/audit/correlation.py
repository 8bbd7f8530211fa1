"""How far two sets of scores, or several raters, agree."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from writebench_dagster.stats import Z_95, Floats, Indices, Interval, Mask, jackknife

_ALMOST_ONE = 0.999  # Fisher's z is infinite at 1
_BOOTSTRAPS = 1000


def levels(values: Floats) -> Indices:
    """Each value's place among the distinct values. Means that differ only by rounding are tied."""
    return np.unique(values.round(9), return_inverse=True)[1]


def midranks(places: Indices) -> Floats:
    from scipy.stats import rankdata

    return rankdata(places)


def _rank_correlation(first: Indices, second: Indices) -> float:
    if len(first) < 3:
        return math.nan
    x, y = (midranks(places) - (len(places) + 1) / 2 for places in (first, second))
    norm = math.sqrt((x @ x) * (y @ y))
    return float(x @ y / norm) if norm else math.nan


def _fisher(correlation: float) -> float:
    return math.atanh(float(np.clip(correlation, -_ALMOST_ONE, _ALMOST_ONE)))


def spearman(first: Floats, second: Floats) -> Interval:
    """With Bonett and Wright's (2000) interval. Undefined under three pairs, or for constant scores."""
    value = _rank_correlation(levels(first), levels(second))
    if math.isnan(value):
        return Interval()
    count = len(first)
    if count < 5:
        return Interval(value)
    margin = Z_95 * math.sqrt((1 + value**2 / 2) / (count - 3))
    # A perfect order in a small sample would give an interval of no width: allow for one swap.
    nearly = 1 - 12 / (count * (count**2 - 1))
    centre = _fisher(min(max(value, -nearly), nearly))
    return Interval(value, min(value, math.tanh(centre - margin)), max(value, math.tanh(centre + margin)))


def clustered_spearman(first: Floats, second: Floats, units: Indices) -> Interval:
    """With a jackknife over units, for drafts that are not independent."""
    x, y = levels(first), levels(second)

    def statistic(kept: Mask) -> float:
        return _fisher(_rank_correlation(x[kept], y[kept]))

    estimate, value = jackknife(statistic, units).map(math.tanh), _rank_correlation(x, y)
    if estimate.low is None or estimate.high is None:
        return Interval(None if math.isnan(value) else value)
    return Interval(value, min(estimate.low, value), max(estimate.high, value))


def spearman_change(target: Floats, before: Floats, after: Floats, seed: int = 0) -> Interval:
    """How much better `after` tracks `target` than `before` did, with a paired bootstrap interval."""
    goal, old, new = levels(target), levels(before), levels(after)

    def change(rows: Indices) -> float:
        return _rank_correlation(goal[rows], new[rows]) - _rank_correlation(goal[rows], old[rows])

    if math.isnan(value := change(np.arange(len(goal)))):
        return Interval()
    if len(goal) < 10:
        return Interval(value)
    random = np.random.default_rng(seed)
    replicates = [change(random.integers(len(goal), size=len(goal))) for _ in range(_BOOTSTRAPS)]
    low, high = np.nanpercentile(replicates, [2.5, 97.5])
    return Interval(value, low, high)


def ordinal_alpha(units: Iterable[Sequence[float]]) -> float | None:
    """Krippendorff's alpha for ordinal data, from each unit's ratings. None where it is undefined.

    His ordinal distance is the squared difference of midranks, so this is interval alpha on those.
    """
    shared = [unit for unit in units if len(unit) > 1]
    if len(shared) < 2:
        return None
    ranks = midranks(levels(np.array([value for unit in shared for value in unit], dtype=float)))
    if not (expected := ranks.var(ddof=1)):
        return None
    parts = np.split(ranks, np.cumsum([len(unit) for unit in shared])[:-1])
    observed = sum(len(part) * part.var(ddof=1) for part in parts) / len(ranks)
    return float(1 - observed / expected)

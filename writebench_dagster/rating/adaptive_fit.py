"""The adaptive protocol's fit: margins, each judge's habits, and the rubric."""

from dataclasses import dataclass, replace

import numpy as np

from writebench_dagster.rating import bradley_terry as bt
from writebench_dagster.rating.evidence import Floats
from writebench_dagster.rating.matchups import Matchups
from writebench_dagster.rating.prior import rubric_precision

# Verdicts come in whole pluses, so even a perfectly consistent judge is about one plus from the truth.
MIN_DISPERSION = 1e-3
# Weak priors, as a share of one even matchup's information. They decide only what the data cannot.
_HABIT_PRIOR = 0.05
_NOISE_PRIOR_CALLS = 20


@dataclass(frozen=True)
class AdaptiveFit:
    fit: bt.Fit
    dispersion: float  # the verdicts' variance, as a share of a coin's
    pull: Floats  # (models, models): the rubric prior's part of the penalty
    level_slope: float  # logits of strength per unit of a model's rubric level


def adaptive_fit(n_models: int, matchups: Matchups, level: Floats) -> AdaptiveFit:
    """Fit one connected group: first to learn how noisy the judges and the rubric are, then with that."""
    present = np.bincount(matchups.judge) > 0
    matchups = replace(matchups, judge=(present.cumsum() - 1)[matchups.judge])
    layout = bt.Layout(n_models, int(present.sum()))
    penalty = _habit_penalty(layout, matchups)
    start = np.zeros(layout.size)
    start[:n_models] = bt.plain_fit(n_models, matchups).strengths
    free = bt.fit(layout, matchups, penalty, start)

    dispersion, trust = _noise(free)
    covariance = dispersion * bt.solve(free.information + penalty, np.eye(layout.size))
    precision, level_slope = rubric_precision(free.strengths, covariance[:n_models, :n_models], level)
    pull = dispersion * precision
    penalty = penalty + np.pad(pull, (0, layout.size - n_models))
    weighted = replace(matchups, weight=matchups.weight * trust[matchups.judge])
    return AdaptiveFit(bt.fit(layout, weighted, penalty, free.parameters), dispersion, pull, level_slope)


def _habit_penalty(layout: bt.Layout, matchups: Matchups) -> Floats:
    penalty = bt.centring(layout)
    habits = np.arange(layout.n_models, layout.size)
    penalty[habits, habits] = _HABIT_PRIOR
    # The scales average 1 over all calls, which keeps strengths on the scale of the panel's own margins.
    calls = np.bincount(matchups.judge)
    penalty[layout.scales, layout.scales] += 100 * np.outer(calls, calls) / calls.sum()
    return penalty


def _noise(fit: bt.Fit) -> tuple[float, Floats]:
    """The panel's dispersion, and each judge's weight: the inverse of its own, relative to that."""
    matchups = fit.matchups
    expected = bt.logistic(bt.predict(fit.layout, matchups, fit.parameters))
    squares = np.bincount(matchups.judge, (matchups.share - expected) ** 2)
    coin = np.bincount(matchups.judge, expected * (1 - expected))
    calls = np.bincount(matchups.judge)
    spare = calls.sum() - fit.layout.size
    if spare <= 0:
        return 1.0, np.ones(len(calls))
    pooled = max(squares.sum() / coin.sum(), MIN_DISPERSION)
    # A judge that gives every pair the same verdict has no noise, and must not gain weight by that.
    own = np.maximum(squares / np.maximum(coin, 1e-9), pooled / 4)
    own = (calls * own + _NOISE_PRIOR_CALLS * pooled) / (calls + _NOISE_PRIOR_CALLS)
    return float(pooled * calls.sum() / spare), pooled / own

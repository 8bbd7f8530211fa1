"""The adaptive protocol's fit: margins, each judge's habits, and the rubric."""

from dataclasses import dataclass, replace

import numpy as np

from writebench_dagster.rating import bradley_terry as bt
from writebench_dagster.rating.inputs import Floats
from writebench_dagster.rating.matchups import Matchups
from writebench_dagster.rating.prior import rubric_precision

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
    """Fit one connected group: first to learn how noisy the judges and the rubric are, then with that.

    The first covariate is the rubric's surprise: how far each draft scored above what is usual for it.
    """
    present = np.bincount(matchups.judge) > 0
    matchups = replace(matchups, judge=(present.cumsum() - 1)[matchups.judge])
    layout = bt.Layout(n_models, int(present.sum()), matchups.covariates.shape[1])
    penalty = _habit_penalty(layout, matchups)
    start = np.zeros(layout.size)
    start[:n_models] = bt.plain_fit(n_models, matchups).strengths
    free = bt.fit(layout, matchups, penalty, start, tolerance=1e-3)

    dispersion = bt.dispersion(free)
    precision, level_slope = rubric_precision(free.strengths, dispersion * free.response(), level)
    pull = dispersion * precision
    penalty = penalty + np.pad(pull, (0, layout.size - n_models))
    weighted = replace(matchups, weight=matchups.weight * _trust(free, dispersion)[matchups.judge])
    return AdaptiveFit(
        bt.fit(layout, weighted, penalty, free.parameters, tolerance=1e-5), dispersion, pull, level_slope
    )


def _habit_penalty(layout: bt.Layout, matchups: Matchups) -> Floats:
    penalty = bt.centring(layout)
    habits = np.arange(layout.n_models, layout.size)
    penalty[habits, habits] = _HABIT_PRIOR
    # The scales average 1 over all calls, which keeps strengths on the scale of the panel's own margins.
    calls = np.bincount(matchups.judge)
    penalty[layout.scales, layout.scales] += 100 * np.outer(calls, calls) / calls.sum()
    return penalty


def _trust(fit: bt.Fit, dispersion: float) -> Floats:
    """Each judge's weight: the inverse of its dispersion, relative to the panel's."""
    matchups = fit.matchups
    expected = bt.logistic(bt.predict(fit.layout, matchups, fit.parameters))
    squares = np.bincount(matchups.judge, (matchups.share - expected) ** 2)
    own = squares / np.maximum(np.bincount(matchups.judge, expected * (1 - expected)), 1e-9)
    calls = np.bincount(matchups.judge)
    # A judge that gives every pair the same verdict has no noise, and must not gain much weight by that.
    own = (calls * np.maximum(own, dispersion / 4) + _NOISE_PRIOR_CALLS * dispersion) / (
        calls + _NOISE_PRIOR_CALLS
    )
    return np.asarray(1 / own / np.average(1 / own, weights=calls))

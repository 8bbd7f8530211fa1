"""The adaptive protocol's fit: margins, each judge's habits, and the rubric."""

from dataclasses import dataclass, replace

import numpy as np

from writebench_dagster.rating import bradley_terry as bt
from writebench_dagster.rating.groups import groups
from writebench_dagster.rating.inputs import NO_JUDGE, Floats
from writebench_dagster.rating.lopsided import lopsided_weights
from writebench_dagster.rating.matchups import Matchups
from writebench_dagster.rating.prior import rubric_precision

# Weak priors, as a share of one even matchup's information. They decide only what the data cannot.
_HABIT_PRIOR = 0.05
_NOISE_PRIOR_CALLS = 20


@dataclass(frozen=True)
class AdaptiveFit:
    fit: bt.Fit
    judged: bt.Fit  # of the matchups that a judge gave. Without forfeits, it is `fit`
    dispersion: float  # the verdicts' variance, as a share of a coin's
    pull: Floats  # (models, models): the rubric prior's part of the penalty
    level_slope: float  # logits of strength per unit of a model's rubric level


def adaptive_fit(n_models: int, matchups: Matchups, level: Floats) -> AdaptiveFit:
    """Fit one connected group: first to learn how noisy the judges and the rubric are, then with that.

    At least one matchup must be a judge's. All that is learnt about the judges and the covariates comes from
    those. Forfeits are added last, and move only the strengths.
    """
    is_judged = matchups.judge != NO_JUDGE
    present = np.bincount(matchups.judge[is_judged]) > 0
    matchups = replace(matchups, judge=np.append(present.cumsum() - 1, NO_JUDGE)[matchups.judge])
    judged = matchups if is_judged.all() else matchups.select(is_judged)
    layout = bt.Layout(n_models, int(present.sum()), matchups.covariates.shape[1])
    penalty = _habit_penalty(layout, judged)
    start = np.zeros(layout.size)
    start[:n_models] = bt.plain_fit(n_models, judged).strengths
    free = bt.fit(layout, judged, penalty, start, tolerance=1e-3)

    dispersion, forfeited = bt.dispersion(free), matchups.forfeited(n_models)
    if judged is not matchups:
        # The rubric knows nothing of forfeits, nor can it be checked on a model that only they link.
        linked = groups(judged.totals(n_models)[1] > 0, np.ones(n_models, dtype=bool))[0]
        level = np.where(np.isin(np.arange(n_models), linked) & (forfeited == 0), level, np.nan)
    precision, level_slope = rubric_precision(free.strengths, dispersion * free.response(), level)
    pull = dispersion * precision
    penalty = penalty + np.pad(pull, (0, layout.size - n_models))
    trust = np.append(_trust(free, dispersion), 1)

    def weighted(these: Matchups, strengths: Floats) -> Matchups:
        weight = trust[these.judge] * lopsided_weights(strengths, these, dispersion)
        return replace(these, weight=these.weight * weight)

    fit = bt.fit(layout, weighted(judged, free.strengths), penalty, free.parameters, tolerance=1e-5)
    if judged is matchups:
        return AdaptiveFit(fit, fit, dispersion, pull, level_slope)
    start = fit.parameters.copy()
    start[:n_models] = bt.plain_fit(n_models, matchups).strengths
    every = weighted(_discounted(matchups, forfeited, dispersion), start[:n_models])
    whole = bt.fit(layout, every, penalty, start, tolerance=1e-5, free=slice(n_models))
    return AdaptiveFit(whole, fit, dispersion, pull, level_slope)


def _discounted(matchups: Matchups, forfeited: Floats, dispersion: float) -> Matchups:
    """Weigh all of a model's matchups by the variance that its forfeits add to an even one.

    Its own rating stays as it is. Its opponents' depend less on which of its drafts they happened to meet.
    """
    added = forfeited / (1 + forfeited)
    weight = dispersion / (dispersion + np.maximum(added[matchups.first], added[matchups.second]))
    return replace(matchups, weight=matchups.weight * weight)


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

"""How ratings would vary with other prompts: leave each out in turn, and take one Newton step."""

from dataclasses import dataclass

import numpy as np

from writebench_dagster.rating import bradley_terry as bt
from writebench_dagster.rating.adaptive_fit import AdaptiveFit
from writebench_dagster.rating.groups import components
from writebench_dagster.rating.inputs import Bools, Floats, Ints

_MAX_FOLDS = 128  # beyond this, prompts are left out several at a time


@dataclass(frozen=True)
class Spread:
    """In logits."""

    covariance: Floats  # of the strengths
    judge_covariance: Floats  # the part of it that more matchups on the same prompts would remove
    dispersion: float
    prompts: Ints  # by model: how many its strength rests on


def plain_spread(fit: bt.Fit) -> Spread:
    nothing = np.zeros((fit.layout.n_models, int(fit.matchups.prompt.max()) + 1))
    covariance, prompts = _jackknife(fit, nothing, nothing)
    response, dispersion = fit.response(), bt.dispersion(fit)
    return Spread(covariance + bt.MIN_DISPERSION * response, dispersion * response, dispersion, prompts)


def adaptive_spread(adaptive: AdaptiveFit, without: Floats) -> Spread:
    """With the rubric means recomputed in each replicate (`RubricSignal.without`).

    The control variate ties a strength to its model's rubric mean, so that mean's error is part of its own.
    """
    fit, dispersion = adaptive.fit, adaptive.dispersion
    slope = fit.parameters[fit.layout.slopes.start]
    push = (adaptive.level_slope - slope) * adaptive.pull @ without
    covariance, prompts = _jackknife(fit, slope * without, push)
    response = fit.response()
    # No choice of prompts reveals how far the rubric misjudges a model, so add what the prior may cost.
    covariance += dispersion * response @ adaptive.pull @ response + bt.MIN_DISPERSION * response
    return Spread(covariance, dispersion * response, dispersion, prompts)


def _jackknife(fit: bt.Fit, shift: Floats, push: Floats) -> tuple[Floats, Ints]:
    """Leaving prompt p out also moves the strengths by `shift[:, p]` and their gradient by `push[:, p]`."""
    layout, matchups, n_models = fit.layout, fit.matchups, fit.layout.n_models
    used = (np.bincount(matchups.prompt, minlength=shift.shape[1]) > 0) | shift.any(axis=0)
    n_folds = min(int(used.sum()), _MAX_FOLDS)
    fold_of_prompt = ((used.cumsum() - 1) % n_folds).astype(np.uint8)
    fold = fold_of_prompt[matchups.prompt]
    folds = np.split(np.argsort(fold, kind="stable"), np.bincount(fold, minlength=n_folds).cumsum()[:-1])

    precision = fit.information + fit.penalty
    played = matchups.totals(n_models)[1]
    moves = np.zeros((n_folds, n_models))
    prompts = np.zeros(n_models, dtype=np.int64)
    attached = np.ones(n_models, dtype=bool)
    for index, rows in enumerate(folds):
        left_out, these = matchups.select(rows), fold_of_prompt == index
        gradient, information = bt.derivatives(layout, left_out, fit.parameters)
        gradient -= fit.gradient
        gradient[:n_models] -= push[:, these].sum(axis=1)
        moves[index] = shift[:, these].sum(axis=1) - bt.solve(precision - information, gradient)[:n_models]
        played_here = left_out.totals(n_models)[1]
        prompts += played_here.any(axis=1)
        attached &= _still_linked(played, played_here)
    moves -= moves.mean(axis=0)
    # A model whose only link to the rest is one prompt rests on that prompt, however many others it has.
    return (n_folds - 1) / n_folds * moves.T @ moves, np.where(attached, prompts, 1)


def _still_linked(played: Floats, left_out: Floats) -> Bools:
    linked = played - left_out > 1e-6
    if np.count_nonzero(linked) == np.count_nonzero(played):
        return np.ones(len(played), dtype=bool)
    labels = components(linked)
    sizes = np.bincount(labels)
    return (labels == sizes.argmax()) & (np.count_nonzero(sizes == sizes.max()) == 1)

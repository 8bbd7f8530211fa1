"""Take the judges' taste for length and Markdown out of the strengths."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from writebench_dagster.rating.adaptive_fit import adaptive_fit
from writebench_dagster.rating.folds import Folds
from writebench_dagster.rating.jackknife import Fitted, adaptive_estimate
from writebench_dagster.rating.matchups import Matchups
from writebench_dagster.rating.signals import Signal
from writebench_dagster.stats import present_mean


def without_taste(strengths: Fitted, judged: Matchups, styles: Sequence[Signal], folds: Folds) -> Fitted:
    """Move each model to where it would stand if all wrote in one style.

    `judged` has the styles' surprises as its covariates, so a taste is what a draft gains by differing from
    its own model's others: that good models write more is no taste. The rubric is left out of this fit,
    since its judge may share the taste and would hide it.
    """
    n_models = len(strengths.value)
    fit = adaptive_fit(n_models, judged, np.full(n_models, np.nan))
    taste = adaptive_estimate(fit, folds).part(fit.fit.layout.slopes)
    # A model with no measured draft is left where it is.
    levels = np.column_stack([style.level for style in styles])
    levels = np.nan_to_num(levels - present_mean(levels, axis=0))
    level_moves = np.stack([folds.totals(style.without) for style in styles], axis=-1)
    return replace(
        strengths,
        value=strengths.value - levels @ taste.value,
        moves=strengths.moves - taste.moves @ levels.T - level_moves @ taste.value,
        unseen=strengths.unseen + levels @ taste.unseen @ levels.T,
    )

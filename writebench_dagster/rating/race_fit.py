"""Mean scores and their gaps from a race, in which some models have drafted far more prompts than others."""

from dataclasses import dataclass

import numpy as np

from writebench_dagster.rating.inputs import Floats

_POOLED_PROMPTS = 2  # how many prompts' worth of the field's variance each model's own starts from
_SPARE_FREEDOM = 12  # pooling only ever raises a variance, so Student's t can be milder than for one model
_LEAST_VARIANCE = 1.0  # a few equal marks do not show that a model never varies
_PASSES = 5


@dataclass(frozen=True)
class RaceFit:
    score: Floats  # by model
    error: Floats  # (models, models): the standard error of each gap
    freedom: Floats  # (models, models): its degrees of freedom
    skew: Floats  # by model: the third moment of its score's error


def fit_race(cells: Floats) -> RaceFit:
    """Fit a (models, prompts) table with gaps, in which every model has a score.

    It is generalised least squares with a random effect for each prompt and a variance for each model. So
    what the leader drafts after a model has left still sharpens the gap between them.
    """
    cells = cells[:, np.isfinite(cells).any(axis=0)]
    known, values = np.isfinite(cells), np.nan_to_num(cells)
    counts = known.sum(axis=1)
    scatter = (known * (values - (values.sum(axis=1) / counts)[:, None]) ** 2).sum()
    by_prompt = max(scatter / max((counts - 1).sum(), 1), _LEAST_VARIANCE)
    variance = np.full(len(cells), by_prompt)
    for _ in range(_PASSES):
        weights = known / variance[:, None]
        shares = weights / (1 / by_prompt + weights.sum(axis=0))  # of each model in each prompt's effect
        covariance = np.linalg.inv(np.diag(weights.sum(axis=1)) - shares @ weights.T)
        centred = values - (shares * values).sum(axis=0)
        score = covariance @ (weights * centred).sum(axis=1)
        effects = (shares * (values - score[:, None])).sum(axis=0)
        residuals = known * (values - score[:, None] - effects)
        freedom = (known - shares).sum(axis=1) * (1 - 1 / counts)
        variance = _variances((residuals**2).sum(axis=1), freedom)
        by_prompt = max((effects**2).sum() / max(shares.sum() - 1, 1), _LEAST_VARIANCE)
    own = np.diag(covariance)
    error = np.sqrt(np.maximum(own[:, None] + own - 2 * covariance, 0))
    np.fill_diagonal(error, 0)
    part, prompts = variance / counts, freedom + _SPARE_FREEDOM
    unsure = part**2 / prompts
    satterthwaite = (part[:, None] + part) ** 2 / (unsure[:, None] + unsure)
    return RaceFit(score, error, satterthwaite, (residuals**3).sum(axis=1) / counts**3)


def _variances(squares: Floats, freedom: Floats) -> Floats:
    """Raise a model's variance toward the field's, and never lower it.

    One empty draft sinks a mean of four, and only the model's own variance keeps that from ending its race.
    """
    # Those who have drafted most speak for the field: the weak models, which left early, vary far more.
    pooled = (squares * freedom**2).sum() / max((freedom**3).sum(), 1)
    shrunk = (squares + _POOLED_PROMPTS * pooled) / (freedom + _POOLED_PROMPTS)
    return np.maximum(np.maximum(shrunk, squares / np.maximum(freedom, 1)), _LEAST_VARIANCE)

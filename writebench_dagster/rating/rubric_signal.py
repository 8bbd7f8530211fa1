"""What the rubric scores say about models and drafts, on a normal scale made from their ranks."""

from dataclasses import dataclass, replace

import numpy as np

from writebench_dagster.rating.inputs import Floats, Pieces
from writebench_dagster.rating.scores import additive_fit, prompt_means, row_means


@dataclass(frozen=True)
class RubricSignal:
    level: Floats  # by model; NaN without scores
    surprise: Floats  # by draft: its score less what its model and prompt lead one to expect; 0 if unjudged
    without: Floats  # (models, prompts): how `level` moves when the prompt is left out


def read_rubric(n_models: int, pieces: Pieces) -> RubricSignal:
    score = _normal_scores(pieces.score)
    cells = prompt_means(n_models, replace(pieces, score=score))
    expected = additive_fit(cells)
    others = np.maximum(np.isfinite(cells).sum(axis=1, keepdims=True) - 1, 1)
    return RubricSignal(
        level=row_means(expected),
        surprise=np.nan_to_num(score - expected[pieces.model, pieces.prompt]),
        without=np.nan_to_num(expected - cells) / others,
    )


def _normal_scores(score: Floats) -> Floats:
    """Van der Waerden's scores. Ranks undo the crowding near the ends of a scale, and tame outliers."""
    from scipy.special import ndtri

    known = np.isfinite(score)
    _, level, counts = np.unique(score[known], return_inverse=True, return_counts=True)
    result = np.full(len(score), np.nan)
    if len(counts) > 1:
        quantiles = (counts.cumsum() - (counts - 1) / 2) / (counts.sum() + 1)
        result[known] = ndtri(quantiles)[level]
    return result

"""What the rubric scores say about models and drafts, in standard deviations of all scores."""

from dataclasses import dataclass, replace

import numpy as np

from writebench_dagster.rating.evidence import Floats, Pieces
from writebench_dagster.rating.scores import additive_fit, prompt_means, row_means


@dataclass(frozen=True)
class Rubric:
    level: Floats  # by model; NaN without scores
    surprise: Floats  # by draft: its score less what its model and prompt lead one to expect; 0 if unjudged
    without: Floats  # (models, prompts): how `level` moves when the prompt is left out


def read_rubric(n_models: int, pieces: Pieces) -> Rubric:
    score = _standardised(pieces.score)
    cells = prompt_means(n_models, replace(pieces, score=score))
    expected = additive_fit(cells)
    others = np.maximum(np.isfinite(cells).sum(axis=1, keepdims=True) - 1, 1)
    return Rubric(
        level=row_means(expected),
        surprise=np.nan_to_num(score - expected[pieces.model, pieces.prompt]),
        without=np.nan_to_num(expected - cells) / others,
    )


def _standardised(score: Floats) -> Floats:
    known = score[np.isfinite(score)]
    if not len(known) or known.min() == known.max():
        return np.full(len(score), np.nan)
    return np.where(np.isfinite(score), (score - known.mean()) / known.std(), np.nan)

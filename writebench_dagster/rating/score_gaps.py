"""Differences in score between models, paired by prompt."""

from collections.abc import Sequence

import numpy as np

from writebench_dagster.rating.inputs import Floats, Pieces
from writebench_dagster.rating.intervals import Gaps
from writebench_dagster.rating.scores import prompt_means


def score_gaps(n_models: int, pieces: Pieces) -> Gaps:
    """Compare each two models' prompt means, on the prompts that both have."""
    return _paired(prompt_means(n_models, pieces))


def paired_mean(differences: Sequence[float]) -> tuple[float, float, float]:
    """Give the mean of one difference per prompt, with its 95% interval."""
    gap = _paired(np.array([differences, np.zeros(len(differences))])).between(0, 1)
    return gap.difference, gap.low, gap.high


def _paired(cells: Floats) -> Gaps:
    """From a (models, prompts) table with NaN where a model lacks the prompt."""
    known, values = np.isfinite(cells).astype(float), np.nan_to_num(cells)
    prompts, sums, squares = known @ known.T, values @ known.T, values**2 @ known.T
    mean = (sums - sums.T) / np.where(prompts > 0, prompts, np.nan)
    scatter = squares + squares.T - 2 * values @ values.T - prompts * mean**2
    variance = np.maximum(scatter, 0) / np.maximum(prompts * (prompts - 1), 1)
    return Gaps(mean, np.sqrt(variance), prompts.astype(np.int64))

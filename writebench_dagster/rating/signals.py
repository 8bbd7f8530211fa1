"""What a measure of drafts, such as the rubric score or the length, says of models and of single drafts."""

from dataclasses import dataclass, replace

import numpy as np

from writebench_dagster.rating.inputs import NO_JUDGE, Bools, Floats, Ints, Pieces, Verdicts
from writebench_dagster.rating.scores import additive_fit, prompt_means, row_means


@dataclass(frozen=True)
class Signal:
    level: Floats  # by model; NaN without a measured draft
    surprise: Floats  # by draft: its measure less what its model and prompt lead one to expect; 0 if none
    without: Floats  # (models, prompts): how `level` moves when the prompt is left out

    def among(self, members: Ints) -> "Signal":
        return replace(self, level=self.level[members], without=self.without[members])


def read_rubric(n_models: int, pieces: Pieces, verdicts: Verdicts) -> Signal:
    """Read the answered drafts' scores, on a normal scale made from their ranks."""
    score = np.where(_unanswered(pieces, verdicts), np.nan, pieces.score)
    return _read(n_models, pieces, _normal_scores(score))


def read_styles(n_models: int, pieces: Pieces, verdicts: Verdicts) -> list[Signal]:
    """Read each measure of style that the answered drafts have."""
    if pieces.style is None:
        return []
    style = np.where(_unanswered(pieces, verdicts)[:, None], np.nan, pieces.style)
    return [_read(n_models, pieces, measure) for measure in style.T if np.isfinite(measure).any()]


def _read(n_models: int, pieces: Pieces, measure: Floats) -> Signal:
    cells = prompt_means(n_models, replace(pieces, score=measure))
    expected = additive_fit(cells)
    others = np.maximum(np.isfinite(cells).sum(axis=1, keepdims=True) - 1, 1)
    return Signal(
        level=row_means(expected),
        surprise=np.nan_to_num(measure - expected[pieces.model, pieces.prompt]),
        without=np.nan_to_num(expected - cells) / others,
    )


def _unanswered(pieces: Pieces, verdicts: Verdicts) -> Bools:
    """Mark the drafts that forfeited a matchup. If they have the lowest score, so do those never paired."""
    forfeit, found = verdicts.judge == NO_JUDGE, np.zeros(len(pieces.model), dtype=bool)
    found[verdicts.first[forfeit & (verdicts.outcome <= 0.5)]] = True
    found[verdicts.second[forfeit & (verdicts.outcome >= 0.5)]] = True
    at_floor = pieces.score == np.nanmin(pieces.score, initial=np.inf)
    return found | at_floor if (found & at_floor).any() else found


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

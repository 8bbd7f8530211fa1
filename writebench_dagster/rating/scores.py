"""Mean scores that do not depend on which judges or prompts a model happens to lack."""

import numpy as np

from writebench_dagster.rating.groups import components
from writebench_dagster.rating.inputs import Floats, Pieces
from writebench_dagster.rating.intervals import Intervals, around, critical_values


def fill_missing_judges(scores: Floats) -> Floats:
    """Fill a (drafts, judges) matrix from each draft's other judges and the offsets between judges.

    A draft that nobody judged and a judge that judged nothing stay NaN.
    """
    missing = np.isnan(scores)
    if missing.all() or not missing.any():
        return scores.copy()
    filled = np.where(missing, _within_scale(additive_fit(scores), scores), scores)
    # Judges that share no draft have no known offset.
    unlinked = np.isnan(filled) & ~missing.all(axis=0)
    return np.where(unlinked, row_means(filled)[:, None], filled)


def model_scores(n_models: int, pieces: Pieces) -> Intervals:
    """The mean over drafts, then prompts. What is missing is filled from how the others did on it."""
    cells = prompt_means(n_models, pieces)
    prompts = np.isfinite(cells).sum(axis=1)
    spread = np.nansum((cells - row_means(cells)[:, None]) ** 2, axis=1) / np.maximum(prompts - 1, 1)
    found = around(_filled_means(cells, pieces), spread / np.maximum(prompts, 1), critical_values(prompts))
    return Intervals(found.value, _within_scale(found.low, cells), _within_scale(found.high, cells))


def _filled_means(cells: Floats, pieces: Pieces) -> Floats:
    judged, drafts = np.isfinite(pieces.score), np.zeros(cells.shape)
    np.add.at(drafts, (pieces.model[judged], pieces.prompt[judged]), 1)
    # A prompt's lone draft stands for itself only, not for the drafts that are missing beside it.
    held = drafts / np.maximum(drafts.max(axis=1, keepdims=True, initial=0), 1)
    filled = held * np.nan_to_num(cells) + (1 - held) * additive_fit(cells)
    return _within_scale(row_means(filled), cells)


def prompt_means(n_models: int, pieces: Pieces) -> Floats:
    """(models, prompts): the mean score of the judged drafts, or NaN."""
    judged = np.isfinite(pieces.score)
    cell = pieces.model[judged].astype(np.int64) * pieces.n_prompts + pieces.prompt[judged]
    size = n_models * pieces.n_prompts
    means = _ratio(np.bincount(cell, pieces.score[judged], size), np.bincount(cell, minlength=size))
    return means.reshape(n_models, pieces.n_prompts)


def row_means(table: Floats) -> Floats:
    """The mean of each row's known values; NaN, with no warning, for a row with none."""
    return _ratio(np.nansum(table, axis=1), np.isfinite(table).sum(axis=1))


def additive_fit(table: Floats) -> Floats:
    """The least-squares row effect plus column effect. NaN where no chain of cells links the two."""
    if table.shape[1] > table.shape[0]:
        return additive_fit(table.T).T
    if not table.size:
        return table.copy()
    known = np.isfinite(table).astype(float)
    shares = known / np.maximum(known.sum(axis=1, keepdims=True), 1)
    overlap = shares.T @ known
    labels = components(overlap > 0)
    same = labels[:, None] == labels
    # Adding `same` pins each component's free constant.
    normal = np.diag(known.sum(axis=0)) - overlap + same
    columns = np.linalg.solve(normal, np.nansum(table - row_means(table)[:, None], axis=0))
    return np.where(known @ same > 0, row_means(table - columns)[:, None] + columns, np.nan)


def _within_scale(values: Floats, observed: Floats) -> Floats:
    """Keep estimates inside 0 to 100 when everything observed is."""
    return values if ((observed < 0) | (observed > 100)).any() else np.clip(values, 0, 100)


def _ratio(total: np.ndarray, count: np.ndarray) -> Floats:
    return np.where(count > 0, total / np.maximum(count, 1), np.nan)

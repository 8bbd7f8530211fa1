"""How the order of models changes when a judge is left out."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from writebench_dagster.audit.correlation import spearman
from writebench_dagster.audit.grid import Combine, Grid, filled
from writebench_dagster.stats import Floats, number


def panel_scores(grid: Grid, scores: Floats, combine: Combine) -> dict[str, float]:
    """Each model's mean panel score, from some of the grid's columns or from corrected ones."""
    judged = ~np.isnan(scores).all(axis=1)
    by_draft = np.full(len(scores), np.nan)
    if judged.any():
        # A filled gap stays within what was seen: a power mean takes no negative score.
        by_draft[judged] = combine(filled(scores[judged]).clip(np.nanmin(scores), np.nanmax(scores)))
    means = zip(grid.models, grid.by_model(by_draft), strict=True)
    return {model: float(mean) for model, mean in means if np.isfinite(mean)}


def ranks(values: Mapping[str, float]) -> dict[str, int]:
    """Best first; ties share a rank."""
    rounded = {model: round(value, 6) for model, value in values.items()}
    order = sorted(rounded, key=lambda model: (-rounded[model], model))
    return {model: 1 + sum(other > rounded[model] for other in rounded.values()) for model in order}


def board_change(whole: Mapping[str, float], without: Mapping[str, float]) -> dict[str, Any]:
    """Compare two boards on the models that both hold."""
    shared = sorted(whole.keys() & without.keys())
    before, after = (ranks({model: board[model] for model in shared}) for board in (whole, without))
    moves = [
        {"model": m, "rank": before[m], "rank_without": after[m]} for m in before if before[m] != after[m]
    ]
    correlation = spearman(*(np.array([board[model] for model in shared]) for board in (whole, without)))
    leader = next(iter(after), None)
    return {
        "leader": leader,
        "new_leader": leader is not None and before[leader] != 1,
        "spearman": number(correlation.value),
        "moved": len(moves),
        "largest_move": max((abs(before[model] - after[model]) for model in shared), default=0),
        "moves": moves,
    }

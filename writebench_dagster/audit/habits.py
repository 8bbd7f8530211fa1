"""A judge's habits: harshness, tastes, and how well it parts models."""

import math

import numpy as np

from writebench_dagster.audit.grid import Grid, filled
from writebench_dagster.stats import (
    Floats,
    Indices,
    Interval,
    Mask,
    group_means,
    jackknife,
    present_mean,
)

_FEWEST_DRAFTS = 12
_CENTRING_ROUNDS = 5


def excess(scores: Floats, judge: int) -> Floats:
    """For each draft, the judge's score less the other judges' mean; NaN where either is missing."""
    others = np.delete(scores, judge, axis=1)
    return scores[:, judge] - present_mean(filled(others), 1) if others.size else scores[:, judge] * np.nan


def mean_excess(differences: Floats, units: Indices) -> Interval:
    known = ~np.isnan(differences)
    values = differences[known]
    return jackknife(lambda kept: float(values[kept].mean()), units[known])


def tastes(surplus: Floats, traits: Floats, grid: Grid, prompts: Indices) -> list[Interval]:
    """The slope of a judge's surplus on each trait of (drafts, traits), with the other traits held fixed.

    Drafts are compared within a model and a prompt, so a liking for one model or topic is not counted.
    """
    present = [trait for trait in range(traits.shape[1]) if not np.isnan(traits[:, trait]).all()]
    table = np.column_stack([surplus, traits[:, present]])
    known = ~np.isnan(table).any(axis=1)
    estimates = [Interval()] * traits.shape[1]
    if not present or known.sum() < _FEWEST_DRAFTS:
        return estimates
    table = table[known]
    for _ in range(_CENTRING_ROUNDS):
        for groups in (grid.writer[known], prompts[known]):
            means = [group_means(column, groups, int(groups.max()) + 1) for column in table.T]
            table = table - np.column_stack(means)[groups]
    varied = [place for place in range(len(present)) if table[:, place + 1].std() > 1e-6]
    y, x = table[:, 0], table[:, [place + 1 for place in varied]]
    for column, place in enumerate(varied):

        def slope(kept: Mask, column: int = column) -> float:
            rows = x * kept[:, None]
            slopes, _, rank, _ = np.linalg.lstsq(rows.T @ x, rows.T @ y, 1e-10)
            return float(slopes[column]) if rank == len(varied) else math.nan

        estimates[present[place]] = jackknife(slope, grid.units[known])
    return estimates


def separation(scores: Floats, writer: Indices, units: Indices) -> Interval:
    """The share of a judge's variance that lies between models (Kelley's epsilon squared)."""
    known = ~np.isnan(scores)
    values, models = scores[known], writer[known]

    def share(kept: Mask) -> float:
        y, groups = values[kept], models[kept]
        count = int(np.count_nonzero(np.bincount(groups)))
        if count < 2 or len(y) <= count or np.ptp(y) < 1e-9:
            return math.nan
        within = y - group_means(y, groups, int(groups.max()) + 1)[groups]
        return float(1 - within @ within / (len(y) - count) / y.var(ddof=1))

    return jackknife(share, units[known]).map(lambda value: min(max(value, 0), 1))

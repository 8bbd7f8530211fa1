"""Scores as a matrix of drafts by judges."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from writebench_dagster.audit.inputs import OVERALL, Score
from writebench_dagster.stats import Floats, Indices, group_means, present_mean

Combine = Callable[[Floats], Floats]  # from (drafts, judges) to the panel's score for each draft
KeyT = TypeVar("KeyT", bound=Hashable)

_MODELS_TO_RESAMPLE = 5


def plain_mean(scores: Floats) -> Floats:
    return scores.mean(axis=1)


def coded(keys: Iterable[KeyT]) -> tuple[list[KeyT], Indices]:
    """The distinct keys, sorted so that the order of rows never matters, and each key's place among them."""
    given: list[Any] = list(keys)
    places = {key: place for place, key in enumerate(sorted(set(given)))}
    return list(places), np.array([places[key] for key in given], dtype=np.intp)


def filled(values: Floats) -> Floats:
    """Fill gaps from a fit of row plus column, so that no row gains by which columns it lacks."""
    gaps = np.isnan(values)
    if not gaps.any():
        return values
    seen = (~gaps).astype(float)
    shares = seen / np.maximum(seen.sum(axis=1, keepdims=True), 1)
    centred = np.nan_to_num(values - present_mean(values, 1)[:, None])
    columns = np.linalg.lstsq(np.diag(seen.sum(axis=0)) - seen.T @ shares, centred.sum(axis=0), 1e-10)[0]
    return np.where(gaps, present_mean(values - columns, 1)[:, None] + columns, values)


@dataclass(frozen=True)
class Grid:
    drafts: list[tuple[str, str]]  # model and draft
    models: list[str]
    judges: list[str]
    writer: Indices  # (drafts,) into `models`
    scores: Floats  # (drafts, judges); NaN where the judge gave none

    @cached_property
    def spreads(self) -> Floats:
        """Each judge's standard deviation over drafts; exactly 0 for a judge that gives one score."""
        constant = np.nanmax(self.scores, axis=0) - np.nanmin(self.scores, axis=0) < 1e-9
        return np.where(constant, 0.0, np.nanstd(self.scores, axis=0))

    @cached_property
    def model_means(self) -> Floats:
        """(models, judges). A judge that skipped a model's weak drafts does not seem to favour it."""
        means = np.full((len(self.models), len(self.judges)), np.nan)
        units = np.where(self.spreads > 0, self.spreads, 1.0)
        for model in range(len(self.models)):
            block = self.scores[self.writer == model]
            seen = ~np.isnan(block).all(axis=0)
            means[model, seen] = filled(block[:, seen] / units[seen]).mean(axis=0) * units[seen]
        return means

    @cached_property
    def units(self) -> Indices:
        """What intervals resample: models, since a judge's tastes run by model; drafts when those are few."""
        return self.writer if self.resamples_models else np.arange(len(self.drafts))

    @property
    def resamples_models(self) -> bool:
        return len(self.models) >= _MODELS_TO_RESAMPLE

    def by_model(self, values: Floats) -> Floats:
        return group_means(values, self.writer, len(self.models))


def overall_grid(scores: Sequence[Score]) -> Grid:
    """Each judge's `overall` score for each draft; for a judge that has none, the mean of its metrics."""
    whole = {score.judge for score in scores if score.metric == OVERALL}
    used = [score for score in scores if score.metric == OVERALL or score.judge not in whole]
    drafts, row = coded((score.model, score.draft) for score in used)
    judges, column = coded(score.judge for score in used)
    metric = coded(score.metric for score in used)[1]
    values = np.array([score.score for score in used], dtype=float)
    matrix = np.empty((len(drafts), len(judges)))
    for judge in range(len(judges)):
        own = column == judge
        # A draft that lacks a harsh metric gains nothing by it.
        levels = group_means(values[own], metric[own], int(metric.max()) + 1)
        level = values[own] - levels[metric[own]] + np.nanmean(levels)
        matrix[:, judge] = group_means(level, row[own], len(drafts))
    models, writer = coded(model for model, _ in drafts)
    return Grid(drafts, models, judges, writer, matrix.round(9))

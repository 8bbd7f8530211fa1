"""Verdicts or scores, as weighted results between models."""

from dataclasses import dataclass, fields, replace
from functools import cache

import numpy as np

from writebench_dagster.rating.inputs import NO_JUDGE, Bools, Floats, Ints, Method, Pieces, Verdicts


@dataclass(frozen=True)
class Matchups:
    first: Ints  # a model
    second: Ints
    prompt: Ints
    judge: Ints
    share: Floats  # the first model's
    weight: Floats
    covariates: Floats  # (matchups, covariates): the first draft's value less the second's

    def select(self, rows: Bools | Ints | slice) -> "Matchups":
        return Matchups(*(getattr(self, column.name)[rows] for column in fields(self)))

    def chunks(self, size: int = 2**14) -> list["Matchups"]:
        """Views small enough for their temporaries to stay in the processor's cache."""
        if len(self.share) <= size:
            return [self]
        return [self.select(slice(start, start + size)) for start in range(0, len(self.share), size)]

    def among(self, members: Ints, n_models: int) -> "Matchups":
        """The matchups of one connected group, with its members numbered from 0."""
        if len(members) == n_models:
            return self
        place = np.full(n_models, -1)
        place[members] = np.arange(len(members))
        inside = self.select(place[self.first] >= 0)
        return replace(inside, first=place[inside.first], second=place[inside.second])

    def totals(self, n_models: int) -> tuple[Floats, Floats]:
        """(models, models): what the row won from the column, and what they played."""
        cell = self.first * n_models + self.second
        won = np.bincount(cell, self.weight * self.share, n_models**2).reshape(n_models, n_models)
        played = np.bincount(cell, self.weight, n_models**2).reshape(n_models, n_models)
        return (won + (played - won).T).astype(float), (played + played.T).astype(float)

    def forfeited(self, n_models: int) -> Floats:
        """By model: the share of its matchups in which its draft was unanswered."""
        forfeit = self.judge == NO_JUDGE
        if not forfeit.any():
            return np.zeros(n_models)
        sides = np.concatenate([self.first, self.second])
        lost = np.concatenate([forfeit & (self.share <= 0.5), forfeit & (self.share >= 0.5)])
        return np.bincount(sides, lost, n_models) / np.maximum(np.bincount(sides, minlength=n_models), 1)

    def pooled(self, n_models: int) -> "Matchups":
        """One row for each two models that met: all that the plain fit needs."""
        won, played = self.totals(n_models)
        first, second = np.nonzero(np.triu(played))
        weight = played[first, second]
        return plain_matchups(first, second, np.zeros_like(first), won[first, second] / weight, weight)


def joined(*parts: Matchups) -> Matchups:
    return Matchups(*(np.concatenate([getattr(part, c.name) for part in parts]) for c in fields(Matchups)))


def plain_matchups(first: Ints, second: Ints, prompt: Ints, share: Floats, weight: Floats) -> Matchups:
    return Matchups(first, second, prompt, np.zeros_like(first), share, weight, np.zeros((len(first), 0)))


def matchups_by(method: Method, n_models: int, pieces: Pieces, verdicts: Verdicts) -> Matchups:
    if method == "scores":
        return from_scores(n_models, pieces)
    return from_both_orders(pieces, verdicts) if method == "eqbench" else from_calls(pieces, verdicts)


def from_calls(pieces: Pieces, verdicts: Verdicts, features: Floats | None = None) -> Matchups:
    """Make one matchup per call. `features` is (drafts, covariates), or (drafts,) for a single one."""
    verdicts = _valid(pieces, verdicts)
    first, second = verdicts.first, verdicts.second
    model, prompt = pieces.model.astype(np.int64), pieces.prompt.astype(np.int64)
    features = np.zeros((len(model), 0)) if features is None else np.column_stack([features])
    covariates = features[first] - features[second]
    covariates[verdicts.judge == NO_JUDGE] = 0
    weight = np.ones(len(first))
    return Matchups(
        model[first], model[second], prompt[first], verdicts.judge, verdicts.outcome, weight, covariates
    )


def from_both_orders(pieces: Pieces, verdicts: Verdicts) -> Matchups:
    """One matchup per two drafts: the mean over judges, then over the two orders.

    A pair with one readable order counts half. EQ-Bench drops it, which can leave a model unrated.
    A forfeit has no order, and counts whole.
    """
    verdicts = _valid(pieces, verdicts)
    n_pieces, swapped = len(pieces.model), verdicts.first > verdicts.second
    low, high = np.minimum(verdicts.first, verdicts.second), np.maximum(verdicts.first, verdicts.second)
    pairs, pair = np.unique(low * n_pieces + high, return_inverse=True)
    share = np.where(swapped, 1 - verdicts.outcome, verdicts.outcome)
    totals = np.bincount(2 * pair + swapped, share, 2 * len(pairs)).reshape(-1, 2)
    calls = np.bincount(2 * pair + swapped, minlength=2 * len(pairs)).reshape(-1, 2)
    orders = (calls > 0).sum(axis=1)
    first, second = np.divmod(pairs, max(n_pieces, 1))
    model, prompt = pieces.model.astype(np.int64), pieces.prompt.astype(np.int64)
    mean = (totals / np.maximum(calls, 1)).sum(axis=1) / orders
    weight = orders / 2
    weight[pair[verdicts.judge == NO_JUDGE]] = 1
    return plain_matchups(model[first], model[second], prompt[first], mean, weight)


def from_scores(n_models: int, pieces: Pieces) -> Matchups:
    """One matchup per prompt and two models: how often a draft of one outscores a draft of the other."""
    judged = np.flatnonzero(np.isfinite(pieces.score))
    judged = judged[np.lexsort((pieces.model[judged], pieces.prompt[judged]))]
    nothing = np.zeros(0, dtype=np.int64)
    parts = [(nothing, nothing, nothing, np.zeros(0))]
    upper_triangle = cache(lambda size: np.triu_indices(size, 1))
    prompts, starts = np.unique(pieces.prompt[judged], return_index=True)
    for prompt, drafts in zip(prompts, np.split(judged, starts[1:]), strict=False):
        models, model, counts = np.unique(pieces.model[drafts], return_inverse=True, return_counts=True)
        levels, level = np.unique(pieces.score[drafts], return_inverse=True)
        at_level = np.bincount(model * len(levels) + level, minlength=len(models) * len(levels))
        chance = at_level.reshape(len(models), len(levels)) / counts[:, None]
        shares = chance @ (chance.cumsum(axis=1) - chance / 2).T  # a tie is half a win
        a, b = upper_triangle(len(models))
        parts.append((models[a], models[b], np.full(len(a), prompt), shares[a, b]))
    first, second, on, share = (np.concatenate(column) for column in zip(*parts, strict=True))
    return plain_matchups(first, second, on, share, np.ones(len(first)))


def _valid(pieces: Pieces, verdicts: Verdicts) -> Verdicts:
    """Without the verdicts that say nothing about two different models."""
    first, second, judge = (
        np.asarray(c, np.int64) for c in (verdicts.first, verdicts.second, verdicts.judge)
    )
    keep = np.isfinite(verdicts.outcome) & (pieces.model[first] != pieces.model[second])
    return Verdicts(first[keep], second[keep], judge[keep], np.clip(verdicts.outcome[keep], 0, 1))

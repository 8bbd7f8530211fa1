"""The adaptive protocol: a fixed number of calls, against the opponents that say the most."""

from collections.abc import Mapping
from itertools import islice

import numpy as np

from writebench_dagster.rating.bradley_terry import logistic
from writebench_dagster.rating.inputs import Batch, Floats, Pairs, Pieces
from writebench_dagster.rating.pair_chooser import PairChooser
from writebench_dagster.rating.pair_pool import Pair, PairPool

ROUNDS = 3
OPPONENTS_PER_ROUND = 4
_UNRATED_PRECISION = 0.05  # a fifth of one even matchup: keeps the covariance of unlinked models finite


def calls_due(quota: int, made: int, rounds: int = ROUNDS) -> int:
    """What is left of the round that the next call belongs to."""
    ends = (-(-quota * (index + 1) // rounds) for index in range(rounds))
    return next((end - made for end in ends if end > made), 0)


def adaptive_batches(
    pool: PairPool, pieces: Pieces, recorded: Pairs, strengths: Floats, quotas: Mapping[int, int], rounds: int
) -> list[Batch]:
    expected = logistic(strengths[:, None] - strengths)
    worth = np.maximum(expected * (1 - expected), 1e-6)  # the information in one call
    calls = np.zeros_like(worth)
    np.add.at(calls, (pieces.model[recorded.first], pieces.model[recorded.second]), 1)
    links = (calls + calls.T) * worth
    covariance = np.linalg.inv(np.diag(links.sum(axis=1) + _UNRATED_PRECISION) - links)

    batches = []
    for owner in sorted(quotas):
        due = calls_due(quotas[owner], pool.scheduled(owner), rounds)
        pairs = _round(pool, owner, due, ROUNDS * OPPONENTS_PER_ROUND // rounds, worth[owner], covariance)
        if pairs:
            batches.append(
                Batch(owner, int(recorded.round[recorded.owner == owner].max(initial=-1)) + 1, pairs)
            )
    return batches


def _round(
    pool: PairPool, owner: int, due: int, blocks: int, worth: Floats, covariance: Floats
) -> list[Pair]:
    """Greedily shrink the variance of the owner's distance from the mean of the earlier models.

    `covariance` is updated in place, so that later owners build on what earlier ones are about to learn.
    """
    opponents, chooser = pool.opponents(owner), PairChooser(pool, owner)
    contrast = np.zeros(len(worth))
    contrast[opponents] = -1 / max(len(opponents), 1)
    contrast[owner] = 1
    block = 2 * -(-due // (2 * blocks))  # even, so that each side goes first equally often
    pairs: list[Pair] = []
    while len(pairs) < due and opponents:
        size = min(block, due - len(pairs))
        moved = covariance @ contrast
        gap_variance = covariance[owner, owner] + np.diag(covariance) - 2 * covariance[owner]
        gain = (moved[owner] - moved) ** 2 / (gap_variance + 1 / (size * worth))
        opponent = opponents[int(gain[opponents].argmax())]
        chosen = list(islice(chooser.choose(opponent), size))
        if len(chosen) < size:
            opponents.remove(opponent)
        if chosen:
            column = covariance[owner] - covariance[opponent]
            noise = 1 / (len(chosen) * worth[opponent])
            covariance -= np.outer(column, column / (gap_variance[opponent] + noise))
            pairs += chosen
    return pairs

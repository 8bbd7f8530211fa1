"""Which pairs to judge next. Deterministic and stateless: the recorded pairs are the only memory."""

from collections.abc import Mapping

from writebench_dagster.rating.adaptive_pairs import ROUNDS, adaptive_batches
from writebench_dagster.rating.eqbench_pairs import (
    SPARSE_PROMPTS,
    SPARSE_REACH,
    SPARSE_STRIDE,
    eqbench_batches,
)
from writebench_dagster.rating.inputs import Batch, Bools, Pairs, Pieces, Protocol, Verdicts
from writebench_dagster.rating.pair_pool import PairPool
from writebench_dagster.rating.standing import standing

__all__ = ["ROUNDS", "Batch", "expected_calls", "next_batches"]


def next_batches(
    protocol: Protocol,
    n_models: int,
    pieces: Pieces,
    verdicts: Verdicts,
    recorded: Pairs,
    wanted: Mapping[int, int],
    usable: Bools,
    rounds: int = ROUNDS,
) -> list[Batch]:
    """The next round of every owner in `wanted`. Record it, judge it, and ask again until it is empty.

    Models are numbered in order of arrival, and an owner meets only earlier ones. `wanted` gives each
    owner's total quota of calls, made in `rounds`; "eqbench" ignores both. Only `usable` pieces enter a new
    pair.
    """
    pool = PairPool(n_models, pieces, recorded, usable)
    quotas = {
        owner: quota
        for owner, quota in wanted.items()
        if (protocol == "eqbench" or pool.scheduled(owner) < quota) and pool.opponents(owner)
    }
    if not quotas:
        return []
    strengths = standing(protocol, n_models, pieces, verdicts)
    if protocol == "eqbench":
        return eqbench_batches(pool, pieces, recorded, strengths, quotas)
    return adaptive_batches(pool, pieces, recorded, strengths, quotas, rounds)


def expected_calls(protocol: Protocol, quota: int, opponents: int, prompts: int, iterations: int) -> int:
    """One new model's calls to each judge. Exact for "adaptive"; under "eqbench" the verdicts decide."""
    if protocol == "adaptive":
        return min(quota, 2 * opponents * prompts * iterations**2)
    # The usual course: the place moves once in each stage, which brings in one more opponent.
    sparse = min(opponents, 2 * SPARSE_REACH + 2) * min(SPARSE_PROMPTS, -(-prompts // SPARSE_STRIDE))
    full = min(opponents, 3 if opponents > 5 else 2) * prompts * iterations
    return 2 * min(full + sparse * (opponents > 1), opponents * prompts * iterations**2)

"""EQ-Bench's protocol: sparse matchups until a model's place holds, then all drafts against its neighbours.

A round's number is twice the board-wide step in which it was planned, plus 1 if it is comprehensive.
That is all the state there is.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from writebench_dagster.rating.inputs import Batch, Floats, Pairs, Pieces
from writebench_dagster.rating.pair_pool import Pair, PairPool

SPARSE_REACH = 2  # opponents on each side of the insertion point
SPARSE_PROMPTS = 7
SPARSE_STRIDE = 3
MAX_SPARSE_ROUNDS = 5
MAX_FULL_ROUNDS = 4  # the first, and three more while the place moves


def eqbench_batches(
    pool: PairPool, pieces: Pieces, recorded: Pairs, strengths: Floats, owners: Iterable[int]
) -> list[Batch]:
    step = int(recorded.round.max(initial=-1)) // 2 + 1
    score = np.where(np.isfinite(pieces.score), pieces.score, -np.inf)
    batches = []
    for owner in sorted(owners):
        rounds = recorded.round[recorded.owner == owner].tolist()
        history = [(n, *pool.sides(owner, pair)) for n, pair in zip(rounds, pool.owned(owner), strict=True)]
        full = [entry for entry in history if entry[0] >= 0 and entry[0] % 2]
        sparse = [entry for entry in history if entry[0] >= 0 and not entry[0] % 2]
        ladder = sorted(pool.opponents(owner), key=strengths.__getitem__)
        place = bisect_left(ladder, strengths[owner], key=strengths.__getitem__)

        if len(ladder) > 1 and not full and len({entry[0] for entry in sparse}) < MAX_SPARSE_ROUNDS:
            tested = {pool.model[other] for _, _, other in sparse}
            near = [
                m for m in ladder[max(place - SPARSE_REACH, 0) : place + SPARSE_REACH + 1] if m not in tested
            ]
            pairs = _both_orders(pool, [pair for m in near for pair in _sparse(pool, pieces, owner, m)])
            if pairs:
                batches.append(Batch(owner, 2 * step, pairs))
                continue

        done = {entry[0] for entry in full}
        neighbours = ladder[max(place - 1, 0) : place + 1]
        if done and (len(done) >= MAX_FULL_ROUNDS or max(done) // 2 < step - 1):
            # Its place held once, so other models' results never reopen it. Only new drafts are paired.
            neighbours = list(dict.fromkeys(pool.model[other] for _, _, other in reversed(full)))[:2]
        pairs = _both_orders(
            pool, [pair for m in neighbours for pair in _by_rank(pool, score, owner, m, full)]
        )
        if pairs:
            batches.append(Batch(owner, 2 * step + 1, pairs))
    return batches


def _sparse(pool: PairPool, pieces: Pieces, owner: int, opponent: int) -> list[Pair]:
    own, other = _best_iteration(pool, pieces, owner), _best_iteration(pool, pieces, opponent)
    shared = [prompt for prompt in own if prompt in other]
    return [(own[prompt], other[prompt]) for prompt in shared[::SPARSE_STRIDE][:SPARSE_PROMPTS]]


def _best_iteration(pool: PairPool, pieces: Pieces, model: int) -> dict[int, int]:
    """By prompt, the draft from the iteration with the best mean score among those that have one."""
    scores = defaultdict(list)
    for drafts in pool.drafts[model].values():
        for draft in drafts:
            if np.isfinite(pieces.score[draft]):
                scores[pieces.iteration[draft]].append(pieces.score[draft])
    means = {iteration: sum(values) / len(values) for iteration, values in scores.items()}
    return {
        prompt: max(drafts, key=lambda draft: means.get(pieces.iteration[draft], -np.inf))
        for prompt, drafts in pool.drafts[model].items()
    }


def _by_rank(
    pool: PairPool, score: Floats, owner: int, opponent: int, full: list[tuple[int, int, int]]
) -> list[Pair]:
    """On each prompt, best against best and so on, among the drafts that have not met the other model."""
    met = {draft for _, own, other in full if pool.model[other] == opponent for draft in (own, other)}

    def ranked(model: int, prompt: int) -> list[int]:
        waiting = [draft for draft in pool.drafts[model].get(prompt, []) if draft not in met]
        return sorted(waiting, key=lambda draft: -score[draft])

    return [
        pair
        for prompt in pool.drafts[owner]
        for pair in zip(ranked(owner, prompt), ranked(opponent, prompt), strict=False)
    ]


def _both_orders(pool: PairPool, pairs: list[Pair]) -> list[Pair]:
    return [shown for a, b in pairs for shown in ((a, b), (b, a)) if shown not in pool.taken]

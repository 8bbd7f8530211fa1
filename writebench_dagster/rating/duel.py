"""Is one model better than another, and if that is open, what would settle it?"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, inf, isfinite, isnan, nan

import numpy as np

from writebench_dagster.rating.bradley_terry import ELO_PER_LOGIT
from writebench_dagster.rating.inputs import Batch, Bools, Pairs, Pieces, Protocol
from writebench_dagster.rating.intervals import MIN_PROMPTS, student_t
from writebench_dagster.rating.pair_chooser import PairChooser
from writebench_dagster.rating.pair_pool import Pair, PairPool
from writebench_dagster.rating.solve import Ratings

_LIKELY = 0.84  # standard errors of room to spare, for a four in five chance if the gap is as it seems
_WORTHWHILE = 0.25  # calls stop paying once the judges' part of the variance is down to this share of itself


@dataclass(frozen=True)
class Duel:
    """a's Elo less b's. NaN is unknown."""

    difference: float
    low: float
    high: float
    level: float  # of the interval
    winner: int | None


@dataclass(frozen=True)
class Remedy:
    """What would probably settle an open duel, if the gap is as large as it seems."""

    calls: int  # direct verdicts worth buying, whether or not they will be enough
    calls_suffice: bool
    prompts: int | None  # in all, at today's calls per prompt; None when the two are exactly level


def level_after(purchases: int) -> float:
    """Each look at more evidence is another chance of a false winner, so later looks are stricter.

    Looks share their prompts and most of their verdicts, so their risks add up to far less than their sum.
    """
    return 1 - 0.02 / purchases if purchases else 0.95


def purchases_made(pieces: Pieces, recorded: Pairs, a: int, b: int) -> int:
    first, second = pieces.model[recorded.first], pieces.model[recorded.second]
    between = ((first == a) & (second == b)) | ((first == b) & (second == a))
    return -int(recorded.round[between].min(initial=0))


def duel(ratings: Ratings, a: int, b: int, purchases: int = 0) -> Duel:
    difference, low, _ = ratings.difference(a, b)
    level = level_after(purchases)
    reach = nan if isnan(low) else _critical(ratings, a, b, level) * ratings.standard_error(a, b)
    winner = a if difference > reach else b if difference < -reach else None
    return Duel(difference, difference - reach, difference + reach, level, winner)


def remedy(ratings: Ratings, a: int, b: int, purchases: int = 0) -> Remedy | None:
    """None when there is no interval to narrow."""
    difference, low, _ = ratings.difference(a, b)
    if isnan(low):
        return None
    variance = ratings.standard_error(a, b) ** 2
    noise = ratings.judge_covariance
    from_judges = min(noise[a, a] + noise[b, b] - 2 * noise[a, b], variance)
    per_call = 4 * ratings.dispersion[a] * ELO_PER_LOGIT**2  # of an even matchup

    def allowed(level: float) -> float:
        return (difference / (_critical(ratings, a, b, level) + _LIKELY)) ** 2

    def calls_to_reach(target: float) -> float:
        return per_call * (1 / target - 1 / from_judges) if target > 0 else inf

    needed = calls_to_reach(allowed(level_after(purchases + 1)) - (variance - from_judges))
    worthwhile = calls_to_reach(_WORTHWHILE * from_judges)
    prompts = min(ratings.prompts[a], ratings.prompts[b])
    growth = variance / allowed(level_after(purchases)) if abs(difference) > 1e-3 else inf
    return Remedy(
        calls=max(ceil(min(needed, worthwhile)), 2),
        calls_suffice=bool(needed <= worthwhile),
        prompts=ceil(prompts * growth) if isfinite(growth) else None,
    )


def extra_batch(
    protocol: Protocol,
    n_models: int,
    pieces: Pieces,
    recorded: Pairs,
    usable: Bools,
    a: int,
    b: int,
    calls: int,
) -> Batch:
    """Up to `calls` new pairs between two models. Any leading part of them is spread over the prompts."""
    owner, opponent = max(a, b), min(a, b)
    pool = PairPool(n_models, pieces, recorded, usable)
    offered = PairChooser(pool, owner).choose(opponent)
    pairs: list[Pair] = []
    orders = 2 if protocol == "eqbench" else 1
    while len(pairs) + orders <= calls and (pair := next(offered, None)):
        pairs.append(pair)
        if orders == 2 and (swapped := (pair[1], pair[0])) not in pool.taken:
            pool.add(swapped)
            pairs.append(swapped)
    return Batch(owner, -purchases_made(pieces, recorded, a, b) - 1, pairs)


def paired_mean(gaps: Sequence[float]) -> tuple[float, float, float]:
    """The mean of one difference per prompt, with its 95% interval."""
    mean = float(np.mean(gaps))
    if len(gaps) < MIN_PROMPTS:
        return mean, nan, nan
    reach = student_t(len(gaps) - 1, 0.95) * float(np.std(gaps, ddof=1) / np.sqrt(len(gaps)))
    return mean, mean - reach, mean + reach


def _critical(ratings: Ratings, a: int, b: int, level: float) -> float:
    return student_t(int(np.minimum(ratings.prompts[a], ratings.prompts[b])) - 1, level)

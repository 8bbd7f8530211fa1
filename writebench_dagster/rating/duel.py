"""Is one model better than another, and if that is open, what would settle it?"""

from dataclasses import dataclass
from math import ceil, inf, isfinite, isnan

from writebench_dagster.rating.bradley_terry import ELO_PER_LOGIT
from writebench_dagster.rating.inputs import Batch, Bools, Pairs, Pieces, Protocol
from writebench_dagster.rating.intervals import Gap
from writebench_dagster.rating.pair_chooser import PairChooser
from writebench_dagster.rating.pair_pool import Pair, PairPool
from writebench_dagster.rating.solve import Ratings
from writebench_dagster.stats import student_t

_LIKELY = 0.84  # standard errors of room to spare, for a four in five chance if the gap is as it seems
_WORTHWHILE = 0.25  # calls stop paying once the judges' part of the variance is down to this share of itself
# The chances of a false winner that each test may take. With later looks, they stay under 5% together.
_SOLE_RISK, _ELO_RISK, _SCORE_RISK, _PURCHASE_RISK = 0.05, 0.03, 0.01, 0.01


@dataclass(frozen=True)
class Duel:
    """a's figures less b's."""

    elo: Gap
    score: Gap
    winner: int | None
    is_conflict: bool  # both gaps are clear, and they favour different models


@dataclass(frozen=True)
class Remedy:
    """What would probably settle an open duel, if the gap is as large as it seems."""

    calls: int  # direct verdicts worth buying, whether or not they will be enough
    calls_suffice: bool
    prompts: int | None  # in all, at today's calls per prompt; None when the two are exactly level


def level_after(purchases: int) -> float:
    """Give the Elo interval's level, which is stricter at each look, as each risks a false winner.

    Looks share their prompts and most of their verdicts, so their risks add up to far less than their sum.
    """
    return 1 - (_PURCHASE_RISK / purchases if purchases else _ELO_RISK)


def purchases_made(pieces: Pieces, recorded: Pairs, a: int, b: int) -> int:
    first, second = pieces.model[recorded.first], pieces.model[recorded.second]
    between = ((first == a) & (second == b)) | ((first == b) & (second == a))
    return -int(recorded.round[between].min(initial=0))


def duel(ratings: Ratings, a: int, b: int, purchases: int = 0) -> Duel:
    """Test the Elo gap and the score gap. A clear one decides over an open one.

    Where matchups come from scores, Elo is the same evidence without its size, so the score decides alone.
    """
    by_scores = ratings.method == "scores"
    elo = ratings.elo_gaps.between(a, b, 1 - _SOLE_RISK if by_scores else level_after(purchases))
    score = ratings.score_gaps.between(a, b, 1 - (_SOLE_RISK if by_scores else _SCORE_RISK))
    lead = score.sign + (0 if by_scores else elo.sign)
    return Duel(elo, score, a if lead > 0 else b if lead < 0 else None, not lead and bool(score.sign))


def remedy(ratings: Ratings, a: int, b: int, purchases: int = 0) -> Remedy | None:
    """None when there is no interval to narrow."""
    gap, prompts = ratings.gaps.between(a, b), int(ratings.gaps.prompts[a, b])
    if isnan(gap.low):
        return None
    variance = float(ratings.gaps.standard_error[a, b]) ** 2

    def allowed(level: float) -> float:
        return (gap.difference / (student_t(prompts - 1, level) + _LIKELY)) ** 2

    def prompts_needed(level: float) -> int | None:
        growth = variance / allowed(level) if abs(gap.difference) > 1e-3 else inf
        return ceil(prompts * growth) if isfinite(growth) else None

    if ratings.method == "scores":
        return Remedy(0, False, prompts_needed(1 - _SOLE_RISK))
    noise = ratings.judge_covariance
    from_judges = min(noise[a, a] + noise[b, b] - 2 * noise[a, b], variance)
    per_call = 4 * ratings.dispersion[a] * ELO_PER_LOGIT**2  # of an even matchup

    def calls_to_reach(target: float) -> float:
        return per_call * (1 / target - 1 / from_judges) if target > 0 else inf

    needed = calls_to_reach(allowed(level_after(purchases + 1)) - (variance - from_judges))
    worthwhile = calls_to_reach(_WORTHWHILE * from_judges)
    return Remedy(
        calls=max(ceil(min(needed, worthwhile)), 2),
        calls_suffice=bool(needed <= worthwhile),
        prompts=prompts_needed(level_after(purchases)),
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

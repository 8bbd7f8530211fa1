"""The end of a race: pairs between the leader and the models whose scores are close to its own."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite, nan, sqrt
from statistics import fmean, variance
from typing import NamedTuple

import numpy as np

from writebench_dagster.rating.inputs import Bools, Floats
from writebench_dagster.stats import student_t

_LOOKS = (6, 12, 24)  # prompts, each judged in both orders
_RIVALS = 2
_LEVEL = 0.98  # for three looks
_FEWEST_PROMPTS = 4
_LEAST_VARIANCE = 0.05**2  # half a plus: a few equal verdicts do not show that they never vary
MOST_PAIR_CALLS = 2 * _LOOKS[-1] * _RIVALS


class RacePair(NamedTuple):
    first: int  # the model that is shown first
    second: int
    prompt: int


@dataclass(frozen=True)
class Final:
    """The rival's share of its matchups with the leader in score. NaN where the prompts are too few."""

    leader: int
    rival: int
    prompts: int
    share: float
    low: float
    high: float


def finals(score: Floats, within: float, shares: Mapping[RacePair, float]) -> list[Final]:
    """Set the highest score against the next that are `within` points of it. NaN takes no part."""
    leader, *others = np.argsort(-score, kind="stable")[: _RIVALS + 1].tolist()
    return [_final(leader, rival, shares) for rival in others if score[leader] - score[rival] <= within]


def pairs_wanted(
    played: Sequence[Final], may_pair: Bools, shares: Mapping[RacePair, float], calls: int
) -> list[RacePair]:
    """Bring each open final to its next look, with at most `calls` in all."""
    still_open = [final for final in played if not (final.low > 0.5 or final.high < 0.5)]
    wanted: list[RacePair] = []
    for final in still_open:
        a, b = final.leader, final.rival
        prompts = np.flatnonzero(may_pair[a] & may_pair[b]).tolist()
        pairs = [RacePair(*order, prompt) for prompt in prompts for order in ((a, b), (b, a))]
        looks = ([pair for pair in pairs[: 2 * look] if pair not in shares] for look in _LOOKS)
        new = next(filter(None, looks), [])[: (calls - len(wanted)) // 2 * 2]
        if final.prompts + len(new) // 2 >= _FEWEST_PROMPTS:
            wanted += new
    return wanted


def _final(leader: int, rival: int, shares: Mapping[RacePair, float]) -> Final:
    by_prompt = defaultdict(list)
    for pair, share in shares.items():
        if {pair.first, pair.second} == {leader, rival} and isfinite(share):
            by_prompt[pair.prompt].append(share if pair.first == rival else 1 - share)
    means = [fmean(each) for each in by_prompt.values()]
    if (count := len(means)) < _FEWEST_PROMPTS:
        return Final(leader, rival, count, nan, nan, nan)
    share, margin = (
        fmean(means),
        student_t(count - 1, _LEVEL) * sqrt(max(variance(means), _LEAST_VARIANCE) / count),
    )
    return Final(leader, rival, count, share, share - margin, share + margin)

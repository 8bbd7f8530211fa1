"""Put rated models in order, and lay out the columns and notes that the ratings decide."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from writebench_dagster.rating.duel import duel
from writebench_dagster.rating.intervals import Intervals
from writebench_dagster.rating.lopsided import LOPSIDED_SHARE
from writebench_dagster.rating.solve import Ratings
from writebench_dagster.text.wording import listed


def ranked(names: Mapping[int, str], ratings: Ratings, scores: Intervals) -> dict[int, dict[str, Any]]:
    """Give each named model's fields of `BoardRow`, by its number and in the board's order."""
    unlinked = len(ratings.elo)
    group = np.where(np.isnan(ratings.elo), unlinked, ratings.group)
    figures = np.nan_to_num(ratings.elo), np.nan_to_num(scores.value, nan=-np.inf)
    deciding, second = np.round(figures[::-1] if ratings.method == "scores" else figures, 6)
    order = sorted(names, key=lambda n: (group[n], -deciding[n], -second[n], names[n]))
    for place in reversed(range(len(order) - 1)):  # only a gulf in scores moves anyone
        while place + 1 < len(order) and ratings.beats[order[place + 1], order[place]]:
            order[place], order[place + 1] = order[place + 1], order[place]
            place += 1
    tied = {
        above
        for above, below in pairwise(order)
        if group[above] == group[below] < unlinked and ratings.gaps.between(above, below).is_open
        if not ratings.beats[above, below]
    }
    return {
        number: {
            # Models that never met the main group have no place in its order.
            "rank": place if group[number] == 0 or len(order) == 1 else None,
            "model": names[number],
            "tied_with_next": number in tied,
            **_figures(number, ratings, scores),
        }
        for place, number in enumerate(order, 1)
    }


def ranking_notes(names: Mapping[int, str], ratings: Ratings) -> list[str]:
    """Warn where the ratings say less than they seem to. `names` are in the board's order."""
    notes = list(ratings.notes)
    if far := [name for number, name in names.items() if ratings.outmatched[number]]:
        notes.append(
            f"No close opponent for {listed(far)}: every record is beyond {1 - LOPSIDED_SHARE:.0%} to "
            f"{LOPSIDED_SHARE:.0%}, so the distance in Elo may be further off than its interval says."
        )
    lower = [
        f"{names[above]} than {names[below]}"
        for above, below in pairwise(names)
        if ratings.method != "scores" and duel(ratings, above, below).score.sign < 0
    ]
    if lower:
        notes.append(
            f"Ranked higher by matchups, but scored clearly lower by the rubric: {listed(lower)}. "
            "`writebench compare` weighs both."
        )
    return notes


def _figures(number: int, ratings: Ratings, scores: Intervals) -> dict[str, Any]:
    with_intervals = {
        "elo": Intervals(ratings.elo, ratings.elo_low, ratings.elo_high),
        "elo_norm": Intervals(ratings.norm, ratings.norm_low, ratings.norm_high),
        "elo_controlled": Intervals(ratings.controlled, ratings.controlled_low, ratings.controlled_high),
        "score": scores,
    }
    figures = {
        "glicko": ratings.glicko[number],
        "rank_low": _whole(ratings.rank_low[number]),
        "rank_high": _whole(ratings.rank_high[number]),
        "group": None if math.isnan(ratings.elo[number]) else int(ratings.group[number]) + 1,
    }
    for name, each in with_intervals.items():
        figures |= {
            name: each.value[number],
            f"{name}_low": each.low[number],
            f"{name}_high": each.high[number],
        }
    return figures


def _whole(value: float) -> int | None:
    return None if math.isnan(value) else int(value)

"""Is one model surely worse than another, or surely more prone to fail?"""

from collections.abc import Sequence

import numpy as np

from writebench_dagster.rating.duel import Duel

# On EQ-Bench's published creative board, a point of score goes with 18 or 19 Elo.
ELO_PER_POINT = 20
FAILURE_RISK = 0.05


def worse_by(duel: Duel, is_by_scores: bool, points: float) -> list[str]:
    """Name the gaps whose whole interval lies more than `points` below zero. One is enough to fail."""
    gaps = {"score": (duel.score, points)} | (
        {} if is_by_scores else {"elo": (duel.elo, ELO_PER_POINT * points)}
    )
    return [name for name, (gap, allowed) in gaps.items() if gap.sign < 0 and gap.high < -allowed]


def fails_more_often(differences: Sequence[float]) -> bool:
    """Test the differences, by prompt, in the share of drafts that failed.

    This is the exact, one-sided sign-flip test, which with one draft to a prompt is McNemar's.
    """
    steps = np.rint(100 * np.array(differences)).astype(int)
    # The chance of each sum of the steps that come out positive, when a coin gives each its sign.
    chances = np.ones(1)
    for size in np.abs(steps[steps != 0]):
        chances = (np.pad(chances, (0, size)) + np.pad(chances, (size, 0))) / 2
    return bool(chances[steps[steps > 0].sum() :].sum() < FAILURE_RISK)

"""Margin-weighted Glicko-2 (Glickman), as a fixed point that no order of games can change."""

import numpy as np
from glicko2 import Player

from writebench_dagster.rating.bradley_terry import ELO_PER_LOGIT, logistic
from writebench_dagster.rating.evidence import Floats

_OWN_RD = 350.0
_DAMPING = 0.7  # two models that each take a full step towards the other overshoot
_SETTLED = 0.01  # Elo points
_MAX_PERIODS = 200


def glicko_fixed_point(won: Floats, played: Floats, start: Floats) -> Floats:
    """Repeat one rating period until nobody moves. Ratings are in Elo points, with mean 1500.

    `won` and `played` are `Matchups.totals` of one connected group. From the plain batch fit this takes
    one period; from equal ratings, hundreds.
    """
    ratings = start - start.mean() + 1500
    for _ in range(_MAX_PERIODS):
        after = np.array([_period(ratings, model, won[model], played[model]) for model in range(len(start))])
        step = _DAMPING * (after - ratings)
        step -= step.mean()
        ratings = ratings + step
        if np.abs(step).max() < _SETTLED:
            break
    return ratings


def _period(ratings: Floats, model: int, won: Floats, played: Floats) -> float:
    met = np.flatnonzero(played)
    # The package has no weights, and a list of every matchup is slow. So each opponent is one game whose
    # surprise is scaled by the number of matchups, which leaves the fixed point where it was.
    # Gaps are capped because the package divides by zero on a huge one.
    gaps = ratings[met] - ratings[model]
    capped = np.clip(gaps, -3000, 3000)
    surprise = (won[met] - played[met] * logistic(-gaps / ELO_PER_LOGIT)) / played.max()
    outcomes = logistic(-capped / ELO_PER_LOGIT) + surprise
    # Its volatility step reads the rating where the paper has RD, so the player always stands at 1500.
    player = Player(rating=1500, rd=_OWN_RD)
    player.update_player((1500 + capped).tolist(), [0.0] * len(met), outcomes.tolist())
    return float(ratings[model] + player.rating - 1500)

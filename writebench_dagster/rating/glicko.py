"""Margin-weighted Glicko-2 (Glickman), as a fixed point that no order of games can change."""

import numpy as np
from glicko2 import Player

from writebench_dagster.rating.bradley_terry import ELO_PER_LOGIT, logistic
from writebench_dagster.rating.inputs import Floats

_OWN_RD = 350.0
_DAMPING = 0.7  # two models that each take a full step towards the other overshoot
_SETTLED = 0.01  # Elo points
_BANDS = 16
_MAX_PERIODS = 200


def glicko_fixed_point(won: Floats, played: Floats, start: Floats) -> Floats:
    """Repeat one rating period until nobody moves. Ratings are in Elo points, with mean 1500.

    `won` and `played` are `Matchups.totals` of one connected group. From the plain batch fit this takes
    one period.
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
    """One model's rating after a period against opponents whose ratings are taken as certain.

    The package has no weights, and is slow on a list of every matchup. So each band of similar opponents
    is one game that carries the band's whole surprise, scaled down. That leaves the fixed point in place.
    """
    met = np.flatnonzero(played)
    met = met[np.argsort(ratings[met], kind="stable")]
    band = np.arange(len(met)) * min(_BANDS, len(met)) // len(met)
    gaps, weights = ratings[met] - ratings[model], np.bincount(band, played[met])
    surprise = np.bincount(band, won[met] - played[met] * logistic(-gaps / ELO_PER_LOGIT)) / weights.max()
    # The package divides by zero on a huge gap.
    band_gaps = np.clip(np.bincount(band, played[met] * gaps) / weights, -3000, 3000)
    outcomes = logistic(-band_gaps / ELO_PER_LOGIT) + surprise
    # Its volatility step reads the rating where the paper has RD, so the player always stands at 1500.
    player = Player(rating=1500, rd=_OWN_RD)
    player.update_player((1500 + band_gaps).tolist(), [0.0] * len(weights), outcomes.tolist())
    return float(ratings[model] + player.rating - 1500)

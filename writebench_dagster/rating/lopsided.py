"""Matchups between models that are far apart, which say less about the distance than their number suggests.

No judge's margins follow the logistic curve to its ends: some stop at four pluses, and some reach five early.
That error is the same on every prompt, so more calls do not shrink it and the jackknife cannot see it.
"""

import numpy as np

from writebench_dagster.rating.bradley_terry import Fit, logistic
from writebench_dagster.rating.inputs import Bools, Floats
from writebench_dagster.rating.matchups import Matchups

# The standard deviation of that error, over the squared gap, in logits: 9 Elo at a share of 70%, 60 at 90%.
_BEND = 0.07
_MOST_BEND = 0.15  # of the gap. However unsure its size, a wide gap never makes the order unsure
LOPSIDED_SHARE = 0.2


def lopsided_weights(strengths: Floats, matchups: Matchups, dispersion: float) -> Floats:
    """Weigh each matchup, so that all those of two models together are trusted no further than the curve."""
    information, error = _by_pair(strengths, matchups)
    weights = (1 / (1 + information * error**2 / dispersion))[matchups.first, matchups.second]
    return weights / weights.mean()


def lopsided_covariance(fit: Fit, response: Floats) -> Floats:
    """Work out what the curve's error adds to the covariance of the strengths."""
    information, error = _by_pair(fit.strengths, fit.matchups)
    pulls = (information * error) ** 2
    return response @ (np.diag(pulls.sum(axis=1)) - pulls) @ response


def outmatched(won: Floats, played: Floats) -> Bools:
    """Mark the models whose record is lopsided against every opponent. See `Matchups.totals`."""
    met = played > 0
    close = met & (np.minimum(won, played - won) >= LOPSIDED_SHARE * played)
    return np.asarray(met.any(axis=1) & ~close.any(axis=1))


def _by_pair(strengths: Floats, matchups: Matchups) -> tuple[Floats, Floats]:
    """(models, models): the information in their matchups, and the curve's error at their distance."""
    gaps = np.abs(strengths[:, None] - strengths)
    information = matchups.totals(len(strengths))[1] * logistic(gaps) * logistic(-gaps)
    return information, gaps * np.minimum(_BEND * gaps, _MOST_BEND)

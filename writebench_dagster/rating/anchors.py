"""Put ratings on the scale that the anchors define."""

from collections.abc import Mapping

import numpy as np

from writebench_dagster.rating.inputs import Floats
from writebench_dagster.rating.intervals import Intervals, around

REVERSED = "The anchors are not rated in the order of their values, so elo_norm is shifted and not stretched."
TOO_CLOSE = "The anchors cannot be told apart, so the scale of elo_norm is unsure and it has no interval."


def anchored(
    elo: Floats, covariance: Floats, critical: Floats, anchors: Mapping[int, float]
) -> tuple[Intervals, list[str]]:
    """Map one group's ratings by the least-squares line through its anchors. One anchor only shifts.

    The intervals carry the anchors' own error, by the delta method.
    """
    at, values = np.array(list(anchors)), np.array(list(anchors.values()), dtype=float)
    rated, wanted = elo[at] - elo[at].mean(), values - values.mean()
    critical = np.maximum(critical, critical[at].max())
    slope, slope_gradient, notes = 1.0, np.zeros(len(elo)), []
    if rated @ wanted > 1e-3 * np.abs(wanted).sum():
        slope = rated @ wanted / (rated @ rated)
        slope_gradient[at] = (wanted - 2 * slope * rated) / (rated @ rated)
        if critical[at].max() ** 2 * (slope_gradient @ covariance @ slope_gradient) >= slope**2:
            critical, notes = np.full(len(elo), np.nan), [TOO_CLOSE]
    elif np.ptp(values) > 0:
        notes = [REVERSED]
    offset = elo - elo[at].mean()
    gradient = slope * np.eye(len(elo)) + np.outer(offset, slope_gradient)
    gradient[:, at] -= slope / len(at)
    variance = ((gradient @ covariance) * gradient).sum(axis=1)
    return around(values.mean() + slope * offset, variance, critical), notes

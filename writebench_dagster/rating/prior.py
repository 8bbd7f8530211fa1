"""The rubric as a prior on strength, trusted as far as it predicts this board's verdicts."""

import numpy as np

from writebench_dagster.rating.inputs import Floats

_MIN_MODELS = 6  # a line through fewer leaves the scatter around it with no finite posterior mean


def rubric_precision(strengths: Floats, covariance: Floats, level: Floats) -> tuple[Floats, float]:
    """The precision of `strength ~ Normal(a + b * level, scatter)` with a and b free, and b's estimate.

    `strengths` and `covariance` come from the verdicts alone. The scatter is its posterior mean under the
    restricted likelihood and a flat prior on its root, so a small board or a poor rubric pulls little.
    """
    precision = np.zeros_like(covariance)
    scored = np.flatnonzero(np.isfinite(level))
    if len(scored) < _MIN_MODELS or np.ptp(level[scored]) < 1e-9:
        return precision, 0.0
    line = np.column_stack([np.ones(len(scored)), level[scored]])
    off_line = np.linalg.qr(line, mode="complete")[0][:, 2:]
    noise, axes = np.linalg.eigh(off_line.T @ covariance[np.ix_(scored, scored)] @ off_line)
    misses = (axes.T @ off_line.T @ strengths[scored]) ** 2
    scatters = (misses.mean() + np.median(noise)) * np.geomspace(1e-4, 1e3, 120)
    totals = scatters[:, None] + np.maximum(noise, 0)
    log_posterior = (np.log(scatters) - (np.log(totals) + misses / totals).sum(axis=1)) / 2
    scatter = np.average(scatters, weights=np.exp(log_posterior - log_posterior.max()))
    precision[np.ix_(scored, scored)] = off_line @ off_line.T / scatter
    return precision, float(np.linalg.lstsq(line, strengths[scored])[0][1])

"""95% intervals whose unit of evidence is the prompt."""

from dataclasses import dataclass

import numpy as np

from writebench_dagster.rating.evidence import Floats, Ints

MIN_PROMPTS = 4  # fewer say too little about how much prompts differ


@dataclass(frozen=True)
class Estimates:
    """One entry per model. NaN is unknown."""

    value: Floats
    low: Floats
    high: Floats


def critical_values(prompts: Ints, level: float = 0.95) -> Floats:
    """Student's t for a mean over this many prompts; NaN where they are too few."""
    from scipy.special import stdtrit  # slow to import, and scheduling never needs it

    return np.where(prompts >= MIN_PROMPTS, stdtrit(np.maximum(prompts - 1, 1), (1 + level) / 2), np.nan)


def around(value: Floats, variance: Floats, critical: Floats) -> Estimates:
    reach = critical * np.sqrt(np.maximum(variance, 0))
    return Estimates(value, value - reach, value + reach)

"""95% intervals whose unit of evidence is the prompt."""

from dataclasses import dataclass

import numpy as np

from writebench_dagster.rating.inputs import Floats, Ints
from writebench_dagster.stats import student_t

MIN_PROMPTS = 4  # fewer say too little about how much prompts differ


@dataclass(frozen=True)
class Intervals:
    """One entry per model. NaN is unknown."""

    value: Floats
    low: Floats
    high: Floats


def critical_values(prompts: Ints, level: float = 0.95) -> Floats:
    """Student's t for a mean over this many prompts; NaN where they are too few."""
    return np.array([student_t(n - 1, level) if n >= MIN_PROMPTS else np.nan for n in prompts.tolist()])


def around(value: Floats, variance: Floats, critical: Floats) -> Intervals:
    reach = critical * np.sqrt(np.maximum(variance, 0))
    return Intervals(value, value - reach, value + reach)

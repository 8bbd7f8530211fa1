"""95% intervals whose unit of evidence is the prompt."""

from dataclasses import dataclass
from functools import cache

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
    return np.array([student_t(n - 1, level) if n >= MIN_PROMPTS else np.nan for n in prompts.tolist()])


@cache
def student_t(freedom: int, level: float) -> float:
    """The t within which `level` of the distribution lies. Importing SciPy for it costs more than a solve.

    With t = sqrt(freedom) * tan(angle), the density of the angle is cos(angle) ** (freedom - 1).
    """
    angles = np.linspace(0, min(np.pi / 2, 10 / np.sqrt(freedom)), 8001)
    mass = np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1))
    return float(np.sqrt(freedom) * np.tan(np.interp(level * mass[-1], mass, angles[1:])))


def around(value: Floats, variance: Floats, critical: Floats) -> Estimates:
    reach = critical * np.sqrt(np.maximum(variance, 0))
    return Estimates(value, value - reach, value + reach)

"""Intervals whose unit of evidence is the prompt."""

from dataclasses import dataclass
from math import isnan

import numpy as np

from writebench_dagster.rating.inputs import Bools, Floats, Ints
from writebench_dagster.stats import student_t

MIN_PROMPTS = 4  # fewer say too little about how much prompts differ
_ROUNDING = 1e-9  # a gap no further from zero is noise in the arithmetic


@dataclass(frozen=True)
class Intervals:
    """One entry per model. NaN is unknown."""

    value: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Gap:
    """One model's figure less another's. NaN is unknown."""

    difference: float
    low: float
    high: float
    level: float  # of the interval

    @property
    def sign(self) -> int:
        """1 or -1 where the interval leaves out zero, and otherwise 0."""
        return int(self.low > _ROUNDING) - int(self.high < -_ROUNDING)

    @property
    def is_open(self) -> bool:
        """Whether there is an interval, and it includes zero."""
        return not isnan(self.low) and not self.sign


@dataclass(frozen=True)
class Gaps:
    """(models, models): the row's figure less the column's. NaN where nothing links them."""

    difference: Floats
    standard_error: Floats
    prompts: Ints  # how many it rests on

    def between(self, a: int, b: int, level: float = 0.95) -> Gap:
        difference = float(self.difference[a, b])
        reach = float(critical_values(self.prompts[a, [b]], level)[0] * self.standard_error[a, b])
        return Gap(difference, difference - reach, difference + reach, level)

    @property
    def low(self) -> Floats:
        """The low ends of the 95% intervals."""
        return self.difference - critical_values(self.prompts) * self.standard_error

    @property
    def is_clear(self) -> Bools:
        """Whether the row is surely above the column."""
        return self.low > _ROUNDING


def critical_values(prompts: Ints, level: float = 0.95) -> Floats:
    """Student's t for a mean over this many prompts; NaN where they are too few."""
    counts, place = np.unique(prompts, return_inverse=True)
    values = [student_t(n - 1, level) if n >= MIN_PROMPTS else np.nan for n in counts.tolist()]
    return np.array(values)[place].reshape(prompts.shape)


def around(value: Floats, variance: Floats, critical: Floats) -> Intervals:
    reach = critical * np.sqrt(np.maximum(variance, 0))
    return Intervals(value, value - reach, value + reach)

"""The elements suite's 18 grades: reading them from a reply, and their power mean."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from writebench_dagster.errors import Unreadable
from writebench_dagster.judging.rubric import Rubric
from writebench_dagster.records import Answer

TOP = 10.0
POWER = 0.5
CRAFT_WEIGHT = 0.6


def power_mean(values: ArrayLike, weights: ArrayLike | None = None) -> NDArray[np.float64]:
    """(Σ w·xᵖ / Σ w)^(1/p) along the last axis. With p below 1, a low grade weighs heavily."""
    # A score estimated for a missing judge can fall below zero.
    powers = np.maximum(np.asarray(values, dtype=float), 0) ** POWER
    shares = None if weights is None else np.asarray(weights, dtype=float)
    return np.average(powers, axis=-1, weights=shares) ** (1 / POWER)


@dataclass(frozen=True)
class GradeSheet:
    questions: Mapping[str, str]  # by label, such as "Q9B Object"; those numbered Q9 are about elements

    def read(self, answer: Answer, draft: str = "") -> dict[str, float]:
        """Grades by label. Two thirds of the craft questions, and of the element ones, must be answered."""
        by_number = self._rubric.read(replace(answer, text=self._bare(answer.text)), self._bare(draft))
        grades = {label: by_number[n] for n, label in self._labels.items() if n in by_number}
        asked = self.groups(dict.fromkeys(self.questions, 0.0))
        for kind, given, wanted in zip(("craft", "element"), self.groups(grades), asked, strict=True):
            if 3 * len(given) < 2 * len(wanted):
                raise Unreadable(f"the reply grades {len(given)} of {len(wanted)} {kind} questions")
        return grades

    @staticmethod
    def groups(grades: Mapping[str, float]) -> tuple[list[float], list[float]]:
        """The craft grades, then the element grades."""
        return (
            [grade for label, grade in grades.items() if not label.startswith("Q9")],
            [grade for label, grade in grades.items() if label.startswith("Q9")],
        )

    @cached_property
    def _labels(self) -> dict[str, str]:
        return {label.split()[0]: label for label in self.questions}

    @cached_property
    def _rubric(self) -> Rubric:
        return Rubric(tuple(self._labels), top=TOP)

    @cached_property
    def _titled(self) -> re.Pattern[str]:
        titles = "|".join(re.escape(label.split(maxsplit=1)[1]) for label in self.questions)
        title = rf"[ \t*_.:|)–—-]{{1,6}}(?:{titles}|characterisation)\b"
        return re.compile(rf"(?<![^\W_])(Q[1-9])(?:(?<=9)[ ._-]?([A-J])\b)?(?:{title})?", re.I)

    def _bare(self, text: str) -> str:
        """With "Q9-B. Object: 7" as "Q9B: 7"."""
        return self._titled.sub(r"\1\2", text)

"""What ratings are made from: columns of equal length, in which models and prompts are small integers."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Protocol = Literal["adaptive", "eqbench"]
Method = Literal["adaptive", "eqbench", "scores"]

# The judge of a forfeit: an unanswered draft loses with a share of 0, or of 0.5 against another such.
NO_JUDGE = -1


def _no_ints() -> Ints:
    return np.zeros(0, dtype=np.int64)


def style_of(length: Floats, markdown: Floats) -> Floats:
    """Lay out `Pieces.style` from each draft's length and its count of Markdown marks."""
    # Counts of marks vary about three times as much as lengths, and one prior serves both slopes.
    return np.column_stack([np.log(np.where(length > 0, length, np.nan)), np.log1p(markdown) / 3])


@dataclass(frozen=True)
class Pieces:
    """One entry per draft."""

    model: Ints
    prompt: Ints
    iteration: Ints
    score: Floats  # the panel's rubric score; NaN when unjudged
    style: Floats | None = None  # (drafts, measures), from `style_of`; NaN where unknown

    @property
    def n_prompts(self) -> int:
        return int(self.prompt.max(initial=-1)) + 1

    def select(self, rows: Bools) -> "Pieces":
        style = None if self.style is None else self.style[rows]
        return Pieces(self.model[rows], self.prompt[rows], self.iteration[rows], self.score[rows], style)


@dataclass(frozen=True)
class Verdicts:
    """One entry per readable pairwise call or forfeit. Both drafts answer the same prompt."""

    first: Ints  # the index in `Pieces` of the draft shown first
    second: Ints
    judge: Ints  # from 0, or NO_JUDGE
    outcome: Floats  # the first draft's share, in [0, 1]

    @classmethod
    def none(cls) -> "Verdicts":
        return cls(_no_ints(), _no_ints(), _no_ints(), np.zeros(0))

    def select(self, rows: Bools | Ints) -> "Verdicts":
        return Verdicts(self.first[rows], self.second[rows], self.judge[rows], self.outcome[rows])


@dataclass(frozen=True)
class Pairs:
    """One entry per pair recorded so far, judged or not."""

    first: Ints
    second: Ints
    owner: Ints  # the model whose run asked for the pair
    round: Ints  # negative for the extra pairs of a comparison: -1 for its first purchase, and so on

    @classmethod
    def none(cls) -> "Pairs":
        return cls(_no_ints(), _no_ints(), _no_ints(), _no_ints())


@dataclass(frozen=True)
class Batch:
    """Pairs to record and then judge: one entry per call, in the order in which the drafts are shown."""

    owner: int
    round: int
    pairs: list[tuple[int, int]]

"""What a suite must provide for its judges to be shown one person's ratings."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from writebench_dagster.records import Piece


@dataclass(frozen=True)
class RatedDraft:
    piece: Piece
    marks: Mapping[str, float]  # by metric, on 0-100
    comment: str


@dataclass(frozen=True)
class RatedPair:
    better: Piece
    worse: Piece
    comment: str


class Personal(ABC):
    """A part for a judged suite that stands for one person's taste."""

    @abstractmethod
    def is_scored_example(self, piece: Piece) -> bool:
        """Say whether judges are shown this piece with a person's rating of it."""

    @abstractmethod
    def may_be_shown(self, piece: Piece) -> bool:
        """Say whether this piece could become such an example."""

    @abstractmethod
    def scored_examples(self, drafts: Sequence[RatedDraft], pairs: Sequence[RatedPair]) -> dict[Path, str]:
        """Make the files to add, from as many of the first of these as there is room for."""

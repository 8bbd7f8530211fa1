"""What a suite must provide for many drafts to be merged, reviewed and rewritten."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from writebench_dagster.records import Answer, Message, Piece, Prompt


@dataclass(frozen=True)
class Brief:
    """What a person asks to have written."""

    name: str
    text: str
    source: str  # what an error calls it
    words: int | None = None  # in place of any length that the text gives
    research: Mapping[str, str] = field(default_factory=dict)  # texts, by what an error calls them


@dataclass(frozen=True)
class Review:
    """A piece, with the panel's opinion of it."""

    piece: Piece
    score: float
    criteria: Mapping[str, float]
    notes: tuple[Mapping[str, Mapping[str, str]], ...] = ()  # each judge's, by criterion


@dataclass(frozen=True)
class UnsupportedClaim:
    """A statement that the research does not support."""

    quote: str
    reason: str
    verbatim: bool  # whether the quote is in the piece as given


class Recipe(Protocol):
    @property
    def wording(self) -> Sequence[str]:
        """The templates that shape a piece. A change makes the recipe's drafts stale."""

    def prompt(self, brief: Brief) -> Prompt: ...

    def merge(self, drafts: Sequence[Review]) -> Message:
        """`drafts` answer one prompt, and come best first."""

    def rewrite(self, review: Review) -> Message: ...

    def check_claims(self, piece: Piece) -> Message: ...

    def read_claims(self, piece: Piece, answer: Answer) -> list[UnsupportedClaim]:
        """Raises `Unreadable`."""

    def target(self, prompt: Prompt) -> int:
        """The length asked for, in words."""

    def words(self, piece: Piece) -> int: ...

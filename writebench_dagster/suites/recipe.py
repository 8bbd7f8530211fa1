"""What a suite must provide for many drafts to be merged, reviewed and rewritten."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from writebench_dagster.records import Answer, Message, Piece, Prompt


@dataclass(frozen=True)
class Brief:
    """What a person asks to have written."""

    name: str
    text: str | None  # None for a revision whose brief was not kept
    source: str  # what an error calls it
    words: int | None = None  # in place of any length that the text gives
    research: Mapping[str, str] = field(default_factory=dict)  # texts, by what an error calls them


@dataclass(frozen=True)
class Edit:
    """A person's own version of a piece, and what they want done to it."""

    text: str
    note: str
    words: int | None = None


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

    @property
    def is_earlier(self) -> bool:
        """Whether the suite's pinned data lacks the words for mending, titles and revisions."""

    def prompt(self, brief: Brief) -> Prompt: ...

    def merge(self, drafts: Sequence[Review]) -> Message:
        """`drafts` answer one prompt, and come best first."""

    def rewrite(self, review: Review) -> Message: ...

    def check_claims(self, piece: Piece) -> Message: ...

    def read_claims(self, piece: Piece, answer: Answer) -> list[UnsupportedClaim]:
        """Raises `Unreadable`."""

    def mend(self, piece: Piece, claims: Sequence[UnsupportedClaim]) -> Message: ...

    def titles(self, piece: Piece) -> Message: ...

    def read_titles(self, piece: Piece, answer: Answer) -> list[str]:
        """Raises `Unreadable`."""

    def revise(self, prompt: Prompt, edit: Edit) -> Message: ...

    def vouched(self, prompt: Prompt, edit: Edit) -> Prompt:
        """The prompt with the person's own words among its facts."""

    def target(self, prompt: Prompt) -> int:
        """The length asked for, in words."""

    def words(self, piece: Piece) -> int: ...

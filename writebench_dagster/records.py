"""The frozen types that every layer shares."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

SEED_MARK = "<SEED>"
LEAKED = "reasoning left in"  # a flag on a draft that format 1 stored so
EMPTY, REFUSED, LOOPING, COPIED = "empty", "refused", "looping", "copied"
UNANSWERED = (EMPTY, REFUSED)  # drafts of these kinds are never judged
BROKEN = (*UNANSWERED, LOOPING, COPIED)  # each is a flag on a draft, and a count on a board


def fingerprint(*values: Any) -> str:
    """A stable hash of JSON values. Stored keys depend on it, so it never changes."""
    text = json.dumps(values, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Message:
    role: str
    content: str
    shared: int = 0  # leading characters that many calls have in common, for the provider's cache


@dataclass(frozen=True)
class Prompt:
    id: str
    text: str
    category: str = ""
    title: str = ""
    modifiers: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)  # the suite's own JSON values

    def seeded(self, iteration: int) -> str:
        """The text with this iteration's modifier in place of the seed mark, or else after it."""
        modifier = self.modifiers[(iteration - 1) % len(self.modifiers)] if self.modifiers else ""
        if SEED_MARK in self.text:
            return self.text.replace(SEED_MARK, modifier)
        return f"{self.text}\n\n{modifier}" if modifier else self.text


@dataclass(frozen=True)
class Sampling:
    temperature: float | None = None
    min_p: float | None = None
    max_tokens: int = 16_000


@dataclass(frozen=True)
class Script:
    """What a writer is told: each turn is sent with the conversation so far."""

    turns: tuple[Message, ...]
    system: Message | None = None
    history: tuple[Message, ...] = ()  # a conversation that was held before the first turn

    @property
    def opening(self) -> tuple[Message, ...]:
        """All that comes before the first turn."""
        return (self.system, *self.history) if self.system else self.history


@dataclass(frozen=True)
class Piece:
    """A finished draft."""

    prompt: Prompt
    iteration: int
    text: str  # what is judged and counted
    parts: tuple[str, ...] = ()  # every turn's reply, when there are several turns
    flags: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        return fingerprint(self.prompt.text, self.text, self.parts)[:20]


@dataclass(frozen=True)
class Question:
    """One call to a judge about one piece."""

    part: str  # unique within the piece: "rubric", "chapter 3", ...
    messages: tuple[Message, ...]
    logprobs: bool = False


@dataclass(frozen=True)
class Answer:
    """What a model said, with its reasoning removed."""

    text: str
    cut_off: bool = False
    refused: bool = False
    # For each token of the reply, the likeliest tokens with their log probabilities.
    logprobs: tuple[tuple[tuple[str, float], ...], ...] = ()


@dataclass(frozen=True)
class Judgment:
    """A judge's answer to one question."""

    scores: Mapping[str, float]  # by criterion, as given: flaws are not inverted
    notes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by criterion: quote, reason, level
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Assessment:
    """One judge's whole opinion of one piece."""

    score: float  # on the suite's scale
    criteria: Mapping[str, float] = field(default_factory=dict)  # higher is better, on `criteria_range`
    values: Mapping[str, float] = field(default_factory=dict)  # the suite's own figures
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class JudgedPiece:
    piece: Piece
    assessments: Mapping[str, Assessment]  # by judge name; a judge that is missing has no entry
    cost_usd: float | None  # of writing it

"""What the audit and the calibration are given."""

from collections.abc import Mapping
from dataclasses import dataclass, field

OVERALL = "overall"  # the metric that stands for a draft's whole score
PANEL = "panel"  # the judges together
Scale = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Score:
    draft: str
    model: str
    judge: str
    metric: str
    score: float


@dataclass(frozen=True, slots=True)
class DraftFacts:
    prompt: str | None = None
    length: float | None = None
    slop: float | None = None


@dataclass(frozen=True, slots=True)
class ShownPair:
    """A pairwise verdict, in the order that the judge saw it."""

    judge: str
    first: str  # a model
    second: str
    outcome: float  # the first's share of the win, 0 to 1


@dataclass(frozen=True)
class JudgeCalls:
    replies: int
    unreadable: int
    cost_usd: float | None


@dataclass(frozen=True)
class AuditInput:
    scores: list[Score]
    model_labs: Mapping[str, str | None] = field(default_factory=dict)
    judge_labs: Mapping[str, str | None] = field(default_factory=dict)
    facts: Mapping[tuple[str, str], DraftFacts] = field(default_factory=dict)  # by model and draft
    pairs: list[ShownPair] = field(default_factory=list)
    calls: Mapping[str, JudgeCalls] = field(default_factory=dict)  # by judge
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class HumanScore:
    draft: str
    rater: str
    metric: str
    score: float
    scale: Scale | None = None
    comment: str = ""  # on the whole draft


@dataclass(frozen=True)
class HumanChoice:
    draft_a: str
    draft_b: str
    rater: str
    outcome: float  # 1: a is better; 0: b is; 0.5: a tie
    comment: str = ""


@dataclass(frozen=True)
class HumanRatings:
    scores: tuple[HumanScore, ...] = ()
    choices: tuple[HumanChoice, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def drafts(self) -> set[str]:
        paired = {draft for choice in self.choices for draft in (choice.draft_a, choice.draft_b)}
        return paired | {rating.draft for rating in self.scores}

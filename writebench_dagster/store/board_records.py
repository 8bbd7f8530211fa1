"""A board and its rows, and the JSON that they are stored and printed as."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from itertools import takewhile
from typing import Any, Self

Json = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class BoardRow:
    """One model's figures. docs/commands.md describes them."""

    rank: int | None
    model: str
    elo: float | None
    elo_low: float | None
    elo_high: float | None
    elo_norm: float | None
    glicko: float | None
    score: float | None
    score_low: float | None
    score_high: float | None
    judged: int
    expected: int
    refused: int
    cost_usd: float | None
    length: float | None
    slop: float | None
    repetition: float | None
    own: Mapping[str, Any] = field(default_factory=dict)  # the suite's own columns
    elo_norm_low: float | None
    elo_norm_high: float | None
    elo_controlled: float | None = None
    elo_controlled_low: float | None = None
    elo_controlled_high: float | None = None
    rank_low: int | None
    rank_high: int | None
    tied_with_next: bool
    group: int | None
    lab: str | None
    drafts: int
    cut_off: int
    empty: int = 0
    looping: int = 0
    copied: int = 0
    unreadable: int
    pairs_judged: int
    pairs_expected: int
    writing_cost_usd: float | None
    judging_cost_usd: float | None
    dropped: list[str]
    served: list[str] = field(default_factory=list)
    relative: Mapping[str, Any] = field(default_factory=dict)  # columns that depend on the other rows

    def get(self, column: str) -> Any:
        """Look up any column by name, the suite's own included."""
        if column in ROW_COLUMNS:
            return getattr(self, column)
        return self.own.get(column, self.relative.get(column))

    def lacks_scores(self, judges: int) -> bool:
        """Say whether any score is missing, besides those of the drafts that no judge is shown."""
        return self.judged + (self.empty + self.refused) * max(judges, 1) < self.expected

    def to_json(self) -> Json:
        flat: Json = {}
        for name, value in vars(self).items():
            flat |= {name: value} if name in ROW_COLUMNS else value
        return flat

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        early = set(takewhile(lambda name: name != "elo_norm_low", stored))
        others = {name: value for name, value in stored.items() if name not in ROW_COLUMNS}
        return cls(
            **{name: stored[name] for name in ROW_COLUMNS if name in stored},
            own={name: value for name, value in others.items() if name in early},
            relative={name: value for name, value in others.items() if name not in early},
        )


ROW_COLUMNS = {each.name: each.type for each in fields(BoardRow) if each.name not in ("own", "relative")}
DRAFT_COST = "cost_per_draft_usd"  # a key of `BoardRow.own`
ERASED = "A model that was on this board has been erased from it."  # the note that `forget` leaves


@dataclass(frozen=True)
class MissingModel:
    model: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    """Who a judge or a writer was when the board was made, and how it was called."""

    name: str
    key: str
    id: str
    provider: str
    lab: str | None
    sent: Mapping[str, Any]
    dropped: list[str]
    served: list[str] = field(default_factory=list)  # the models that its replies named


@dataclass(frozen=True, kw_only=True)
class WriterInfo(ModelInfo):
    criteria: Mapping[str, float]
    flags: Mapping[str, int]


@dataclass(frozen=True)
class Move:
    model: str
    from_rank: int | None
    to_rank: int | None
    elo: float


@dataclass(frozen=True)
class Changes:
    """How a board differs from the one before it."""

    since: int | None = None
    new: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    panel_changed: bool = False
    spend_usd: float = 0.0
    changed: list[str] = field(default_factory=list)  # those that stay, with other results of their own
    reasons: list[str] = field(default_factory=list)  # none names a model


@dataclass(frozen=True, kw_only=True)
class Board:
    suite: str
    method: str
    rows: list[BoardRow]
    missing: list[MissingModel]
    notes: list[str]
    headings: Mapping[str, str]
    panel: list[ModelInfo]
    panel_fingerprint: str
    models: Mapping[str, WriterInfo]
    prompts: int
    iterations: int  # 0 for a table of verdicts, which has no drafts
    # The rest says when and why it was made, and is no part of a comparison of two boards.
    fingerprint: str = field(compare=False)  # of the snapshot that it shows
    number: int = field(default=0, compare=False)  # 0 until it is published
    published: str = field(default="", compare=False)
    spent_usd: float = field(default=0.0, compare=False)
    changes: Changes = field(default_factory=Changes, compare=False)
    backfill: str | None = field(default=None, compare=False)  # the label while a new panel is at work
    prompts_fingerprint: str = field(default="", compare=False)  # boards before format 4 have none

    @property
    def all_notes(self) -> list[str]:
        """The notes, led by the label if a new panel's board is on the way."""
        return [*filter(None, [self.backfill]), *self.notes]

    def is_called(self, row: BoardRow) -> bool:
        """Say whether a row's texts came from calls, and were not written elsewhere."""
        return self.models[row.model].provider not in ("folder", "import")

    def draft_cost(self, row: BoardRow) -> float | None:
        """Give what one draft cost to write. Texts from elsewhere have no price, which is not to be free."""
        if not self.is_called(row):
            return None
        if DRAFT_COST in row.own:
            return row.own[DRAFT_COST]
        # Boards from before format 4 have only the total.
        return row.writing_cost_usd / row.drafts if row.drafts and row.writing_cost_usd is not None else None

    def to_json(self) -> Json:
        nested = {
            "rows": [row.to_json() for row in self.rows],
            "missing": [vars(model) for model in self.missing],
            "panel": [vars(judge) for judge in self.panel],
            "models": {name: vars(writer) for name, writer in self.models.items()},
            "changes": asdict(self.changes),
        }
        return {_STORED_AS.get(name, name): value for name, value in (vars(self) | nested).items()}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        stored = {"prompts_fingerprint": "", **stored}
        values = {each.name: stored[_STORED_AS.get(each.name, each.name)] for each in fields(cls)}
        moves = [Move(**move) for move in stored["changes"]["moves"]]
        values.update(
            rows=[BoardRow.from_json(row) for row in stored["rows"]],
            missing=[MissingModel(**model) for model in stored["missing"]],
            panel=[ModelInfo(**judge) for judge in stored["panel"]],
            models={name: WriterInfo(**writer) for name, writer in stored["models"].items()},
            changes=Changes(**stored["changes"] | {"moves": moves}),
        )
        return cls(**values)


_STORED_AS = {"panel_fingerprint": "panel_mark", "fingerprint": "stamp"}

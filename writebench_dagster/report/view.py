"""A suite's published board, beside the stored results that may have moved on since."""

from functools import cached_property
from typing import Any, NamedTuple

from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.evidence import Evidence
from writebench_dagster.providers.types import Model
from writebench_dagster.store.boards import Board
from writebench_dagster.text.style import STYLE_LIMITS


class Entrant(NamedTuple):
    """A row of the board."""

    name: str
    key: str
    row: dict[str, Any]
    about: dict[str, Any]
    model: Model | None  # None once it has left the config

    @property
    def page(self) -> str:
        return f"models/{self.key}.html"

    @property
    def label(self) -> str:
        return f"{self.row['rank']}. {self.name}" if self.row["rank"] else self.name


class SuiteView:
    def __init__(self, bench: Bench, board: Board) -> None:
        self.bench, self.board = bench, board
        self.name = bench.name
        self.evidence = Evidence(bench)

    @cached_property
    def entrants(self) -> list[Entrant]:
        """Best first."""
        models = {model.key: model for model in self.bench.models}
        described = ((row, self.board["models"][row["model"]]) for row in self.board["rows"])
        return [
            Entrant(row["model"], about["key"], row, about, models.get(about["key"]))
            for row, about in described
        ]

    @property
    def panel_has_changed(self) -> bool:
        """Whether the stored judgments are another panel's, or another rubric's, than the board's."""
        return bool(self.board["panel_mark"] != self.bench.panel_mark)

    @property
    def label(self) -> str | None:
        """What a page that shows the board's figures must say about them."""
        if self.panel_has_changed:
            old = ", ".join(judge["name"] for judge in self.board["panel"])
            return self.board["backfill"] or (
                f"This is the board of the previous panel and rubric ({old}). "
                "`writebench run` has the new panel judge the drafts."
            )
        if self.board["stamp"] != self.evidence.stamp:
            return (
                "The results or the config have changed since this board was published. Drafts, head-to-head "
                "records and the audit are today's; `writebench run` brings the board up to date."
            )
        return None

    @property
    def new_panel_label(self) -> str | None:
        """What a page must say where it shows stored judgments. It has no counts, which would date it."""
        if not self.panel_has_changed:
            return None
        new = ", ".join(judge.name for judge in self.bench.panel)
        return (
            f"What follows is from the new panel and rubric ({new}), and may be incomplete. "
            "The board is still the previous panel's."
        )

    @property
    def style_limits(self) -> str | None:
        is_used = any(judge["provider"] == "builtin" for judge in self.board["panel"])
        return STYLE_LIMITS if is_used else None

    def criterion(self, name: str) -> str:
        """Its name, worded so that more is always better."""
        return f"Avoids: {name}" if name in self.bench.suite.flaws else name

"""A suite's published board, beside the stored results that may have moved on since."""

from functools import cached_property
from typing import NamedTuple

from writebench_dagster.models.writers import Writer
from writebench_dagster.report.privacy import Privacy
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.board_records import Board, BoardRow, WriterInfo
from writebench_dagster.suites.base import JudgedSuite
from writebench_dagster.text.style import STYLE_LIMITS
from writebench_dagster.workspace.setup import SuiteSetup


class Entrant(NamedTuple):
    """A row of the board."""

    name: str
    key: str
    row: BoardRow
    about: WriterInfo
    model: Writer | None  # None once it has left the config

    @property
    def page(self) -> str:
        return f"models/{self.key}.html"

    @property
    def label(self) -> str:
        return f"{self.row.rank}. {self.name}" if self.row.rank else self.name


class SuiteView:
    def __init__(self, setup: SuiteSetup, board: Board, include_private: bool) -> None:
        self.privacy = Privacy(setup.suite, include_private)
        self.setup, self.board = setup, self.privacy.board(board)
        self.name = setup.name
        self.snapshot = Snapshot(setup)
        judged = setup.suite if isinstance(setup.suite, JudgedSuite) else None
        self.hides_rubric = bool(judged and judged.has_private_rubric and self.privacy.withholds)
        self.rubric = judged.rubric if judged and not self.hides_rubric else {}
        self.flaws = judged.flaws if judged else frozenset()
        self.criteria_range = judged.criteria_range if judged else None

    @cached_property
    def entrants(self) -> list[Entrant]:
        """Best first."""
        models = {model.key: model for model in self.setup.roster.writers}
        described = ((row, self.board.models[row.model]) for row in self.board.rows)
        return [Entrant(row.model, about.key, row, about, models.get(about.key)) for row, about in described]

    @property
    def panel_has_changed(self) -> bool:
        """Whether the stored judgments are another panel's, or another rubric's, than the board's."""
        return self.board.panel_fingerprint != self.setup.fingerprints.panel

    @property
    def label(self) -> str | None:
        """What a page that shows the board's figures must say about them."""
        if self.panel_has_changed:
            old = ", ".join(judge.name for judge in self.board.panel)
            return self.board.backfill or (
                f"This is the board of the previous panel and rubric ({old}). "
                "`writebench run` has the new panel judge the drafts."
            )
        if self.board.fingerprint != self.snapshot.fingerprint:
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
        new = ", ".join(judge.name for judge in self.setup.roster.panel)
        return (
            f"What follows is from the new panel and rubric ({new}), and may be incomplete. "
            "The board is still the previous panel's."
        )

    @property
    def style_limits(self) -> str | None:
        return STYLE_LIMITS if STYLE_LIMITS in self.board.notes else None

    def criterion(self, name: str) -> str:
        """Its name, worded so that more is always better."""
        return f"Avoids: {name}" if name in self.flaws else name

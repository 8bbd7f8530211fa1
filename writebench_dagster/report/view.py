"""A suite's published board, beside the stored results that may have moved on since."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from writebench_dagster.models.judges import StyleJudge
from writebench_dagster.models.writers import Writer
from writebench_dagster.report.figures import as_heading, prompt_title
from writebench_dagster.report.privacy import Privacy
from writebench_dagster.results.snapshot import LivePair, Snapshot
from writebench_dagster.store.board_records import Board, BoardRow, WriterInfo
from writebench_dagster.suites.base import JudgedSuite
from writebench_dagster.suites.figures import Figure
from writebench_dagster.text.style import STYLE_LIMITS
from writebench_dagster.workspace.setup import SuiteSetup


class Entrant(NamedTuple):
    """A row of the board."""

    name: str
    key: str
    row: BoardRow
    about: WriterInfo
    model: Writer | None  # None once it has left the config
    is_reference: bool  # the author's own pieces, which the models are measured against
    is_called: bool
    draft_cost: float | None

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
        self.figures = setup.suite.figures
        self.titles = {prompt_id: prompt_title(prompt) for prompt_id, prompt in self.privacy.prompts.items()}
        judged = setup.suite if isinstance(setup.suite, JudgedSuite) else None
        self.hides_rubric = bool(judged and judged.has_private_rubric and self.privacy.withholds)
        self.rubric = judged.rubric if judged and not self.hides_rubric else {}
        self.flaws = judged.flaws if judged else frozenset()
        self.criteria_range = judged.criteria_range if judged else None

    @cached_property
    def entrants(self) -> list[Entrant]:
        """Best first."""
        models = {model.key: model for model in self.setup.roster.writers}

        def entrant(row: BoardRow, about: WriterInfo) -> Entrant:
            is_reference = about.provider == "folder" and self.setup.suite.is_reference(about.id)
            price = self.board.is_called(row), self.board.draft_cost(row)
            return Entrant(row.model, about.key, row, about, models.get(about.key), is_reference, *price)

        return [entrant(row, self.board.models[row.model]) for row in self.board.rows]

    @cached_property
    def by_key(self) -> dict[str, Entrant]:
        return {entrant.key: entrant for entrant in self.entrants}

    @property
    def shows_pairs(self) -> bool:
        return bool(self.setup.pairing) and not self.panel_has_changed

    @cached_property
    def pairs(self) -> dict[str, dict[str, list[LivePair]]]:
        """The pairs between models whose drafts the site has, by the keys of the owner and the opponent."""
        present = [entrant.key for entrant in self.entrants if entrant.model] if self.shows_pairs else []
        found: dict[str, dict[str, list[LivePair]]] = defaultdict(dict)
        for owner in present:
            for live in self.snapshot.live_pairs(owner):
                first, second = live.pair.first.model_key, live.pair.second.model_key
                if (opponent := second if first == owner else first) in present:
                    found[owner].setdefault(opponent, []).append(live)
        return dict(found)

    @property
    def has_only_style_judges(self) -> bool:
        panel = self.setup.roster.panel
        return bool(panel) and all(isinstance(judge, StyleJudge) for judge in panel)

    @property
    def about(self) -> str:
        """The suite's own line tells of a rubric, which the style judge does not read."""
        if self.has_only_style_judges:
            return "Scored by the free style judge, which reads only the surface of the prose."
        return self.setup.suite.about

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
        """Its name, worded so that more is always better, and unlike that of any column."""
        if name in self.flaws:
            return f"Avoids: {name}"
        return f"{name} mark" if name in self._figure_names else name

    def figure(self, key: str) -> Figure:
        """Find a figure's definition. One that a suite left out gets its key as a name, and no meaning."""
        if (number := re.search(r"\d+", key)) and (each := self.figures.get(key.replace(number[0], "N"))):
            return replace(each, name=re.sub(r"\bN\b", number[0], each.name))
        return self.figures.get(key) or Figure(as_heading(key), "", "a number", "neither")

    def defined(self, keys: Iterable[str]) -> list[Figure]:
        return [self.figure(key) for key in keys]

    @cached_property
    def _figure_names(self) -> set[str]:
        return {figure.name for figure in self.figures.values()}

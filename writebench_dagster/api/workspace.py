"""The public way in. Each method imports its own module, so that a command loads only what it uses."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from writebench_dagster.api import arguments
from writebench_dagster.api.arguments import Names
from writebench_dagster.api.records import Estimate, Observer, RunResult, Terms
from writebench_dagster.config.load import CONFIG_NAME, Settings, load_settings
from writebench_dagster.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from writebench_dagster.api.compare import Comparison
    from writebench_dagster.api.pick import Pick
    from writebench_dagster.api.text_scores import Scores
    from writebench_dagster.api.try_judge import JudgeTrial
    from writebench_dagster.api.write import WriteResult

PathLike = str | os.PathLike[str]


class Workspace:
    """A folder with a writebench.toml, which is read again for each call.

    No method prompts or prints. Those that pay keep the config's budgets, and `budget_usd` replaces the
    config's for that call. Work that could not be finished is no error: its result is not `complete`.
    """

    def __init__(self, path: PathLike = ".", *, observer: Observer | None = None) -> None:
        """`path` is the folder or its config. `observer` is the command line's, and is not public."""
        found = arguments.path("Workspace", path).absolute()
        self.path = (found.parent if found.name == CONFIG_NAME and os.path.isfile(found) else found).resolve()
        if not os.path.isdir(self.path):
            raise InputError(f"{self.path} is not a folder. Name the one that holds your {CONFIG_NAME}.")
        self._observer = observer or Observer()

    def __repr__(self) -> str:
        return f"Workspace({str(self.path)!r})"

    def estimate(
        self,
        *,
        suite: Names = None,
        model: Names = None,
        revision: str | None = None,
        budget_usd: float | None = None,
        retry_failed: bool = False,
        upgrade_data: bool = False,
        tier: str | None = None,
        new_ledger: bool = False,
    ) -> Estimate:
        """Count and price the calls that `run` would make, and make none."""
        from writebench_dagster.api.run import estimate_run

        terms = Terms(self._observer, budget_usd, retry_failed, True, upgrade_data, tier=tier)
        return estimate_run(*self._selected(suite, model, revision, new_ledger), terms)

    def run(
        self,
        *,
        suite: Names = None,
        model: Names = None,
        revision: str | None = None,
        budget_usd: float | None = None,
        retry_failed: bool = False,
        upgrade_data: bool = False,
        tier: str | None = None,
        wait: bool = True,
        abandon: Names = None,
        new_ledger: bool = False,
    ) -> RunResult:
        """Draft, judge and rate whatever is missing or stale, in every suite unless some are named."""
        from writebench_dagster.api.run import run

        terms = Terms(self._observer, budget_usd, retry_failed, False, upgrade_data, tier=tier)
        given_up = arguments.names("abandon", abandon)
        return run(*self._selected(suite, model, revision, new_ledger), terms, wait=wait, abandon=given_up)

    def pick(
        self,
        *,
        suite: str | None = None,
        model: Names = None,
        within: float = 2,
        budget_usd: float | None = None,
        retry_failed: bool = False,
        dry_run: bool = False,
    ) -> "Pick":
        """Race the models until one is surely `within` points of the best. No board is published."""
        from writebench_dagster.api.pick import pick

        terms = Terms(self._observer, budget_usd, retry_failed, dry_run)
        return pick(self._settings(), _one(suite), arguments.selection("model", model), within, terms)

    def compare(
        self,
        a: str,
        b: str,
        *,
        suite: str | None = None,
        budget_usd: float | None = None,
        fail_if_worse: bool = False,
        by: float | None = None,
    ) -> "Comparison":
        """Say whether A is better than B. Only with `budget_usd` does it buy more matchups between them."""
        from writebench_dagster.api.compare import compare

        models = arguments.text("a", a), arguments.text("b", b)
        terms = Terms(self._observer, budget_usd)
        return compare(self._settings(), *models, _one(suite), terms, fail_if_worse, by)

    def score(
        self,
        texts: str | Path | Iterable[str | Path] | Mapping[str, str | Path],
        *,
        suite: str | None = None,
        judge: Names = None,
        brief: str | None = None,
        prompt: str | None = None,
        budget_usd: float | None = None,
        retry_failed: bool = False,
        dry_run: bool = False,
    ) -> "Scores":
        """Score your own texts, on no board. A `Path` is read as a file. Only a named judge costs money."""
        from writebench_dagster.api.score import score
        from writebench_dagster.api.text_scores import TextsToScore, gather_texts

        brief = None if brief is None else arguments.text("brief", brief)
        prompt = None if prompt is None else str(prompt)
        to_score = TextsToScore(
            gather_texts(texts), _one(suite), arguments.names("judge", judge), prompt, brief
        )
        return score(self.path, to_score, Terms(self._observer, budget_usd, retry_failed, dry_run))

    def try_judge(
        self,
        judge: str,
        *,
        suite: str | None = None,
        sample: int = 30,
        budget_usd: float | None = None,
        retry_failed: bool = False,
        dry_run: bool = False,
    ) -> "JudgeTrial":
        """Have a candidate judge score a sample, and price its backfill."""
        from writebench_dagster.api.try_judge import try_judge

        asked = arguments.text("judge", judge), _one(suite), arguments.whole("sample", sample, 1)
        return try_judge(self._settings(), *asked, Terms(self._observer, budget_usd, retry_failed, dry_run))

    def write(
        self,
        brief: PathLike | None = None,
        *,
        research: PathLike | Iterable[PathLike] | None = None,
        words: int | None = None,
        drafter: str | None = None,
        editor: str | None = None,
        judge: Names = None,
        drafts: int | None = None,
        rounds: int | None = None,
        take: int = 1,
        revise: PathLike | None = None,
        note: str | None = None,
        also: Names = None,
        out: PathLike | None = None,
        budget_usd: float | None = None,
        retry_failed: bool = False,
        dry_run: bool = False,
    ) -> "WriteResult":
        """Write a piece in your voice. `brief` is a file or the brief itself, and `research` is files."""
        from writebench_dagster.api.write import (
            Writing,
            read_brief,
            read_edit,
            read_formats,
            usual_folder,
            write,
        )

        judges = arguments.names("judge", judge) or None
        choices = {"drafter": drafter, "editor": editor, "judges": judges, "drafts": drafts, "rounds": rounds}
        revised = None if revise is None else arguments.path("revise", revise)
        asked = read_brief(brief, research, words, revised)
        work = Writing(
            asked, choices, arguments.whole("take", take, 1), read_edit(revised, note, asked.words)
        )
        folder = (
            usual_folder(self.path, asked, revised) if out is None else arguments.path("out", out).resolve()
        )
        terms = Terms(self._observer, budget_usd, retry_failed, dry_run)
        return write(self._settings(), work, folder, read_formats(also), terms)

    def report(self, out: PathLike | None = None, *, include_private: bool | None = None) -> Path:
        """Write the static site, and return its first page. `include_private` overrides the config's."""
        from writebench_dagster.report.site import build_report
        from writebench_dagster.workspace.opened import OpenWorkspace

        with OpenWorkspace(self._settings()) as workspace:
            folder = None if out is None else arguments.path("out", out)
            return build_report(workspace, folder, include_private)

    def leaderboard(self, suite: str | None = None, *, board: int | None = None) -> "pd.DataFrame":
        """Read the published board, or an earlier one by its number: a row for each model, best first."""
        from writebench_dagster.api.boards import published_board
        from writebench_dagster.results.frames import board_frame

        number = None if board is None else arguments.whole("board", board, 1)
        return board_frame(published_board(self._settings(), _one(suite), number))

    def curve(self, suite: str | None = None) -> "pd.DataFrame":
        """Read the board's rows that are revisions of a model, in their natural order."""
        from writebench_dagster.api.boards import curve_frame

        return curve_frame(self._settings(), _one(suite))

    def drafts(self, suite: str | None = None, *, everything: bool = False) -> "pd.DataFrame":
        """Read the drafts that are on the board, or with `everything` all that are stored."""
        return self._table("drafts", suite, everything)

    def judgments(self, suite: str | None = None, *, everything: bool = False) -> "pd.DataFrame":
        """Read the judgments that are on the board, or with `everything` all that are stored."""
        return self._table("judgments", suite, everything)

    def matchups(self, suite: str | None = None, *, everything: bool = False) -> "pd.DataFrame":
        """Read the matchups that are on the board, or with `everything` all that are stored."""
        return self._table("matchups", suite, everything)

    def calls(self, suite: str | None = None) -> "pd.DataFrame":
        """List the ledger, oldest call first: of every suite, unless one is named."""
        from writebench_dagster.api.tables import calls_frame

        return calls_frame(self._settings(), _one(suite))

    def _table(self, stage: str, suite: str | None, everything: bool) -> "pd.DataFrame":
        from writebench_dagster.api.tables import table_frame

        return table_frame(self._settings(), stage, _one(suite), everything)

    def _settings(self) -> Settings:
        return load_settings(self.path / CONFIG_NAME)

    def _selected(
        self, suite: Names, model: Names, revision: str | None, new_ledger: bool
    ) -> tuple[Settings, list[str], list[str]]:
        from writebench_dagster.api.revisions import select_models

        chosen = arguments.selection("suite", suite), arguments.selection("model", model)
        label = None if revision is None else arguments.text("revision", revision)
        return select_models(replace(self._settings(), accepts_lost_ledger=new_ledger), *chosen, label)


def _one(suite: str | None) -> str | None:
    return None if suite is None else arguments.text("suite", suite)

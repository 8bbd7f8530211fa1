"""Try a candidate judge on a sample of the stored drafts. A later backfill reuses every call."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from writebench_dagster.api.records import Observer, Spending, Terms, spending_fields
from writebench_dagster.api.run import Refresh
from writebench_dagster.api.spending import Work, dry_run, spend
from writebench_dagster.audit.correlation import spearman
from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.outcomes import Purpose
from writebench_dagster.config.load import Settings
from writebench_dagster.errors import InputError
from writebench_dagster.records import Piece
from writebench_dagster.results.partitions import DraftPartition
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.workspace.opened import OpenWorkspace
from writebench_dagster.workspace.setup import SuiteSetup


@dataclass(frozen=True)
class Backfill:
    calls: int
    cost_usd: float | None


@dataclass(frozen=True, kw_only=True)
class JudgeTrial(Spending):
    """docs/commands.md describes the fields. A dry run measures nothing, so its `n` is None."""

    judge: str
    panel: tuple[str, ...]
    sample: int
    n: int | None = None
    spearman: float | None = None
    low: float | None = None
    high: float | None = None
    offset: float | None = None
    to_add: Backfill
    to_replace: Backfill


@dataclass(frozen=True)
class Sample(Work[list[float | None]]):
    """Drafts to put before the candidate."""

    suite: str
    judge: str
    panel: tuple[str, ...]  # without the candidate
    pieces: list[Piece]
    scores: list[float]  # that panel's

    def perform(self, workspace: OpenWorkspace, caller: Caller) -> list[float | None]:
        """Get the candidate's score for each."""
        judge = workspace.setup(self.suite).roster.judge_named(self.judge)
        purpose = Purpose(self.suite, "judgments")
        opinions = caller.run(caller.together(judge.judge(caller, piece, purpose) for piece in self.pieces))
        return [opinion.assessment.score if opinion.assessment else None for opinion in opinions]


def try_judge(settings: Settings, judge: str, suite: str | None, size: int, terms: Terms) -> JudgeTrial:
    with OpenWorkspace(settings) as workspace:
        sample = _draw_sample(workspace.setup(suite), judge, size)
    scores, spending = spend(settings, sample, terms)
    return JudgeTrial(
        **spending_fields(spending),
        judge=sample.judge,
        panel=sample.panel,
        sample=len(sample.pieces),
        **({} if scores is None else _agreement(scores, sample.scores)),
        to_add=_backfill(settings, sample.suite, [*sample.panel, sample.judge]),
        to_replace=_backfill(settings, sample.suite, [sample.judge]),
    )


def _draw_sample(setup: SuiteSetup, name: str, size: int) -> Sample:
    """Choose drafts that are spread evenly over the present panel's range of scores."""
    candidate, snapshot, panel = setup.roster.judge_named(name), Snapshot(setup), setup.roster.panel
    others = np.array([judge.key != candidate.key for judge in panel], dtype=bool)
    scores = snapshot.pieces_scored_by(np.where(others, snapshot.judge_scores, np.nan)).score
    ranked = [int(n) for n in np.argsort(scores, kind="stable") if not np.isnan(scores[n])]
    if not ranked:
        raise InputError(
            f"No other judge on the panel of {setup.name} has scored a draft, so there is nothing to set "
            f"{name} against. Keep the present judges on the panel, and `writebench run` first."
        )
    size = min(size, len(ranked))
    chosen = [ranked[(2 * n + 1) * len(ranked) // (2 * size)] for n in range(size)]
    pieces = []
    for prompt_id, side in (snapshot.places[number] for number in chosen):
        writer = snapshot.writers[snapshot.index[side.model_key]]
        assert writer
        drafts = DraftPartition(setup, writer, side.iteration).pieces
        pieces.append(next(piece for piece, _ in drafts if piece.prompt.id == prompt_id))
    present = tuple(judge.name for judge in panel if judge.key != candidate.key)
    return Sample(setup.name, candidate.name, present, pieces, [float(scores[n]) for n in chosen])


def _agreement(candidate: list[float | None], panel: list[float]) -> dict[str, Any]:
    both = [pair for pair in zip(candidate, panel, strict=True) if pair[0] is not None]
    own, theirs = np.array(both, dtype=float).reshape(len(both), 2).T
    found, offset = spearman(own, theirs), float((own - theirs).mean()) if both else None
    return {"n": len(both), "spearman": found.value, "low": found.low, "high": found.high, "offset": offset}


def _backfill(settings: Settings, suite: str, judges: list[str]) -> Backfill:
    """Price the run that would follow if these judges were the panel."""
    changed = settings.changed(suites={suite: {**settings.config.suites[suite], "judges": judges}})
    total = dry_run(changed, Refresh([suite], [], retry_failed=False), Terms(Observer()))[1].total
    return Backfill(total.calls, total.cost_usd)

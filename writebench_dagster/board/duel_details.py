"""The criteria and prompts behind a comparison. Every difference is A's figure less B's."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from writebench_dagster.board.build import rounded
from writebench_dagster.board.duel import TwoWriters
from writebench_dagster.models.writers import Writer
from writebench_dagster.rating.score_gaps import paired_mean
from writebench_dagster.rating.scores import prompt_means
from writebench_dagster.results.partitions import judged_pieces
from writebench_dagster.store.rows import MatchupRow


@dataclass(frozen=True)
class CriterionGap:
    criterion: str
    difference: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class PromptGap:
    prompt: str
    title: str
    a: float | None
    b: float | None
    difference: float | None
    matchups: int
    share: float | None  # A's, of those matchups


class DirectVerdict(NamedTuple):
    """One verdict between the two, from A's side."""

    prompt_id: str
    share: float
    margins: dict[str, int]
    a_went_first: bool
    row: MatchupRow


def direct_verdicts(two: TwoWriters) -> list[DirectVerdict]:
    found = []
    for live, row in (each for owner in (two.a, two.b) for each in two.snapshot.matchup_rows(owner.key)):
        sides = [live.pair.first.model_key, live.pair.second.model_key]
        if row.first_share is not None and set(sides) == {two.a.key, two.b.key}:
            sign = 1 if sides[0] == two.a.key else -1
            margins = {name: sign * pluses for name, pluses in json.loads(row.margins or "{}").items()}
            share = 0.5 + sign * (row.first_share - 0.5)
            found.append(
                DirectVerdict(row.prompt_id, share, margins, sign > 0, two.snapshot.named(row, live))
            )
    return found


def rubric_gaps(two: TwoWriters) -> tuple[CriterionGap, ...]:
    """Pair the scores within prompt and judge, so that neither model gains by which of them it lacks."""

    def scores(writer: Writer) -> dict[tuple[str, str, str], float]:
        cells = defaultdict(list)
        for judged in judged_pieces(two.snapshot.setup, writer):
            for judge, assessment in judged.assessments.items():
                for criterion, value in assessment.criteria.items():
                    cells[criterion, judged.piece.prompt.id, judge].append(value)
        return {cell: fmean(values) for cell, values in cells.items()}

    of_a, of_b = scores(two.a), scores(two.b)
    gaps: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for cell in of_a:
        if cell in of_b:
            criterion, prompt_id, _ = cell
            gaps[criterion][prompt_id].append(of_a[cell] - of_b[cell])
    return _by_criterion(gaps)


def pairwise_gaps(verdicts: Sequence[DirectVerdict]) -> tuple[CriterionGap, ...]:
    gaps: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for verdict in verdicts:
        for criterion, pluses in verdict.margins.items():
            gaps[criterion][verdict.prompt_id].append(pluses)
    return _by_criterion(gaps)


def prompt_gaps(two: TwoWriters, verdicts: Sequence[DirectVerdict]) -> tuple[PromptGap, ...]:
    snapshot = two.snapshot
    means = prompt_means(len(snapshot.keys), snapshot.evidence()[0])
    of_a, of_b = (means[snapshot.index[writer.key]] for writer in (two.a, two.b))
    rows = []
    # `means` ends at the last prompt that anyone has answered.
    for prompt, a, b in zip(snapshot.setup.prompts.values(), of_a, of_b, strict=False):
        shares = [verdict.share for verdict in verdicts if verdict.prompt_id == prompt.id]
        if shares or np.isfinite(a - b):
            figures = (a, b, a - b, len(shares), fmean(shares) if shares else None)
            rows.append(PromptGap(prompt.id, prompt.title, *rounded(figures)))
    return tuple(sorted(rows, key=lambda row: -(row.difference or 0)))


def _by_criterion(gaps: Mapping[str, Mapping[str, Sequence[float]]]) -> tuple[CriterionGap, ...]:
    rows = [
        CriterionGap(criterion, *rounded(paired_mean([fmean(values) for values in by_prompt.values()])))
        for criterion, by_prompt in gaps.items()
    ]
    return tuple(sorted(rows, key=lambda row: -row.difference))

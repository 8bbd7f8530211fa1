"""The criteria and prompts behind a comparison. Every difference is A's figure less B's."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from writebench_dagster.engine.compare import Comparison
from writebench_dagster.engine.judgments import judged_pieces
from writebench_dagster.providers.types import Model
from writebench_dagster.rating.duel import paired_mean
from writebench_dagster.rating.scores import prompt_means

Rows = list[dict[str, Any]]


class Meeting(NamedTuple):
    """One verdict between the two, from A's side."""

    prompt_id: str
    share: float
    margins: dict[str, int]


def details(comparison: Comparison) -> dict[str, Rows]:
    meetings = list(_meetings(comparison))
    return {
        "criteria": _rubric_criteria(comparison),
        "pairwise_criteria": _pairwise_criteria(meetings),
        "prompts": _prompts(comparison, meetings),
    }


def _meetings(comparison: Comparison) -> Iterator[Meeting]:
    evidence, a, b = comparison.evidence, comparison.a, comparison.b
    bench = evidence.bench
    for owner in (a, b) if bench.pairing else ():
        margins = {
            (row["pair"], row["judge_key"]): row["margins"]
            for iteration in bench.iterations
            for row in bench.rows("matchups", owner.key, iteration)
            if row["rubric"] == bench.pairing_mark
        }
        for live, judge, verdict in evidence.dealt(owner.key):
            sides = [live.pair.first.model_key, live.pair.second.model_key]
            if verdict and verdict.first_share is not None and set(sides) == {a.key, b.key}:
                sign = 1 if sides[0] == a.key else -1
                given = json.loads(margins.get((live.number, judge)) or "{}")
                share = 0.5 + sign * (verdict.first_share - 0.5)
                yield Meeting(live.pair.prompt_id, share, {name: sign * given[name] for name in given})


def _rubric_criteria(comparison: Comparison) -> Rows:
    """Paired within prompt and judge, so that neither model gains by which of them it lacks."""

    def marks(model: Model) -> dict[tuple[str, str, str], float]:
        cells = defaultdict(list)
        for judged in judged_pieces(comparison.evidence.bench, model):
            for judge, assessment in judged.assessments.items():
                for criterion, value in assessment.criteria.items():
                    cells[criterion, judged.piece.prompt.id, judge].append(value)
        return {cell: fmean(values) for cell, values in cells.items()}

    of_a, of_b = marks(comparison.a), marks(comparison.b)
    gaps: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for cell in of_a:
        if cell in of_b:
            gaps[cell[0]][cell[1]].append(of_a[cell] - of_b[cell])
    return _by_criterion(gaps)


def _pairwise_criteria(meetings: Sequence[Meeting]) -> Rows:
    gaps: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for meeting in meetings:
        for criterion, pluses in meeting.margins.items():
            gaps[criterion][meeting.prompt_id].append(pluses)
    return _by_criterion(gaps)


def _by_criterion(gaps: Mapping[str, Mapping[str, Sequence[float]]]) -> Rows:
    rows: Rows = []
    for criterion, by_prompt in gaps.items():
        difference, low, high = paired_mean([fmean(values) for values in by_prompt.values()])
        rows.append({"criterion": criterion, "difference": difference, "low": low, "high": high})
    return sorted(rows, key=lambda row: -row["difference"])


def _prompts(comparison: Comparison, meetings: Sequence[Meeting]) -> Rows:
    evidence = comparison.evidence
    means = prompt_means(len(evidence.keys), evidence.pieces)
    of_a, of_b = (means[evidence.index[model.key]] for model in (comparison.a, comparison.b))
    rows: Rows = []
    # `means` ends at the last prompt that anyone has answered.
    for prompt, a, b in zip(evidence.bench.prompts.values(), of_a, of_b, strict=False):
        shares = [meeting.share for meeting in meetings if meeting.prompt_id == prompt.id]
        if shares or np.isfinite(a - b):
            scores = {"a": a, "b": b, "difference": a - b}
            direct = {"matchups": len(shares), "share": fmean(shares) if shares else None}
            rows.append({"prompt": prompt.id, "title": prompt.title, **scores, **direct})
    return sorted(rows, key=lambda row: -np.nan_to_num(row["difference"]))

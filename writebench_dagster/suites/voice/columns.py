"""How much a model's drafts of one task differ, and where its best and worst would rank."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean, stdev
from typing import Any

from writebench_dagster.records import JudgedPiece


def consistency(pieces: Sequence[JudgedPiece]) -> dict[str, float | None]:
    """Means over the tasks that have two judged drafts or more."""
    by_task: dict[str, list[JudgedPiece]] = defaultdict(list)
    for judged in pieces:
        if judged.assessments:
            by_task[judged.piece.prompt.id].append(judged)
    tasks = [scores for drafts in by_task.values() if len(scores := _comparable_scores(drafts)) > 1]
    if not tasks:
        return {"spread": None, "best_margin": None, "worst_margin": None}
    return {
        "spread": fmean(map(stdev, tasks)),
        "best_margin": fmean(max(scores) - fmean(scores) for scores in tasks),
        "worst_margin": fmean(min(scores) - fmean(scores) for scores in tasks),
    }


def best_and_worst(rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Each row's score and rank if every model kept only its best draft of each task, or its worst.

    Margins are added to the board's score, which already allows for missing tasks and judges.
    A row with one draft of each task has that one as its best and its worst.
    """
    columns: list[dict[str, Any]] = [{} for _ in rows]
    for end in ("best", "worst"):
        scores = [
            None if row.get("score") is None else row["score"] + (row.get(f"{end}_margin") or 0.0)
            for row in rows
        ]
        known = [round(score, 9) for score in scores if score is not None]
        for own, score in zip(columns, scores, strict=True):
            own[f"{end}_score"] = score
            own[f"{end}_rank"] = None if score is None else 1 + sum(s > round(score, 9) for s in known)
    return columns


def _comparable_scores(drafts: Sequence[JudgedPiece]) -> list[float]:
    """Scores by the same judges, or a harsh judge's absence from one draft would pass for spread."""
    shared = set.intersection(*(set(judged.assessments) for judged in drafts))
    return [fmean(judged.assessments[name].score for name in shared) for judged in drafts] if shared else []

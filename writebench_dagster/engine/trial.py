"""Try a candidate judge on a sample of the stored drafts. A later backfill reuses every call."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from writebench_dagster.audit.correlation import spearman
from writebench_dagster.config.load import Settings
from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.caller import Caller
from writebench_dagster.engine.drafts import DraftPartition
from writebench_dagster.engine.evidence import Evidence
from writebench_dagster.engine.judgments import judge_piece
from writebench_dagster.engine.outcomes import Purpose
from writebench_dagster.errors import InputError
from writebench_dagster.providers.types import Model
from writebench_dagster.records import Piece


@dataclass(frozen=True)
class Trial:
    candidate: Model
    present: list[str]  # the panel, without the candidate
    pieces: list[Piece]
    scores: list[float]  # the present panel's


def draw_sample(bench: Bench, name: str, size: int) -> Trial:
    """Drafts spread evenly over the present panel's range of scores."""
    candidate, evidence = bench.judge_named(name), Evidence(bench)
    others = np.array([judge.key != candidate.key for judge in bench.panel], dtype=bool)
    scores = (
        evidence.pieces_scored_by(np.where(others, evidence.judge_scores, np.nan)).score
        if others.any()
        else np.zeros(0)
    )
    ranked = [int(n) for n in np.argsort(scores, kind="stable") if not np.isnan(scores[n])]
    if not ranked:
        raise InputError(
            f"No other judge on the panel of {bench.name} has scored a draft, so there is nothing to set "
            f"{name} against. Keep the present judges on the panel, and `writebench run` first."
        )
    size = min(size, len(ranked))
    chosen = [ranked[(2 * n + 1) * len(ranked) // (2 * size)] for n in range(size)]
    pieces = []
    for prompt_id, side in (evidence.places[number] for number in chosen):
        model = evidence.models[evidence.index[side.model_key]]
        assert model
        drafts = DraftPartition(bench, model, side.iteration).pieces
        pieces.append(next(piece for piece, _ in drafts if piece.prompt.id == prompt_id))
    present = [judge.name for judge, is_other in zip(bench.panel, others, strict=True) if is_other]
    return Trial(candidate, present, pieces, [float(scores[number]) for number in chosen])


def run_trial(bench: Bench, trial: Trial, caller: Caller) -> dict[str, Any]:
    purpose = Purpose(bench.name, "judgments")
    asked = (judge_piece(bench, caller, piece, trial.candidate, purpose) for piece in trial.pieces)
    opinions = caller.run(caller.together(asked))
    both = [(own.score, panel) for (own, _), panel in zip(opinions, trial.scores, strict=True) if own]
    own, panel = np.array(both, dtype=float).reshape(len(both), 2).T
    agreement = spearman(own, panel)
    return {
        "judge": trial.candidate.name,
        "panel": trial.present,
        "sample": len(trial.pieces),
        "n": len(both),
        "spearman": agreement.value,
        "low": agreement.low,
        "high": agreement.high,
        "offset": float((own - panel).mean()) if both else None,
    }


def with_panel(settings: Settings, suite: str, judges: list[str]) -> Settings:
    suites = {**settings.config.suites, suite: {**settings.config.suites[suite], "judges": judges}}
    return replace(settings, config=settings.config.model_copy(update={"suites": suites}))

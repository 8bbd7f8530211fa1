"""The board without each judge's favour to its own lab."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from writebench_dagster.audit.pairs import own_edge
from writebench_dagster.audit.wording import is_clear
from writebench_dagster.board.audit import audit_snapshot, judging_gaps, labs_of, shown_pairs, with_verdicts
from writebench_dagster.board.build import build_board
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.board_records import Board
from writebench_dagster.text.wording import listed
from writebench_dagster.workspace.setup import SuiteSetup


def board_without_favour(setup: SuiteSetup) -> Board:
    """Solve the board again, with the favour taken off each judge's scores and verdicts.

    Favour that cannot be told from zero stays: taking it off would only add noise.
    """
    snapshot = Snapshot(setup)
    audit, (model_labs, judge_labs) = audit_snapshot(snapshot), labs_of(setup)
    scores = snapshot.judge_scores.copy()
    writers = [snapshot.name_of(side.model_key) for _, side in snapshot.places]
    in_scores, in_pairs = (
        [r for r in audit[key] if is_clear(r, "bias")] for key in ("own_lab", "own_lab_pairs")
    )
    for row in in_scores:
        column = [judge.name for judge in setup.roster.panel].index(row["judge"])
        own = np.array([model_labs.get(writer) == row["lab"] for writer in writers])
        scores[own, column] = np.maximum(scores[own, column] - row["bias"], 0)
    shares = {row["judge"]: row["bias"] for row in in_pairs}
    given = [shares.get(p.judge, 0) * own_edge(p, model_labs, judge_labs) for p in shown_pairs(snapshot)]
    verdicts = replace(snapshot.verdicts, outcome=np.clip(snapshot.verdicts.outcome - given, 0, 1))
    board = build_board(with_verdicts(snapshot, verdicts), snapshot.pieces_scored_by(scores))
    favour = {row["model"]: row["points"] for row in audit["favour"]}
    return replace(
        board,
        rows=[replace(row, relative={**row.relative, "favour": favour.get(row.model)}) for row in board.rows],
        headings={"favour": "Favour"},
        notes=[_removal_note(in_scores, in_pairs), *judging_gaps(snapshot), *board.notes],
    )


def _removal_note(in_scores: Sequence[Mapping[str, Any]], in_pairs: Sequence[Mapping[str, Any]]) -> str:
    removed = [f"{row['judge']} {row['bias']:+.2f} points on its scores" for row in in_scores]
    removed += [f"{row['judge']} {row['bias']:+.1%} of a win in its pairs" for row in in_pairs]
    if not removed:
        return "No own-lab favour could be told from zero, so none was removed; see `writebench audit`."
    return (
        f"Own-lab favour that is clear of zero is removed from score and Elo: {listed(removed, 20)}. "
        "The intervals do not include the error of those estimates."
    )

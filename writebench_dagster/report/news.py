"""A board's notes and changes, for a visitor who has never seen the config."""

import re
from collections.abc import Mapping

from writebench_dagster.store.board_records import Board, Move
from writebench_dagster.suites.figures import Figure

# Stored boards keep their notes, which are written for whoever runs the suite.
_PLAINER = {
    r"^No elo_norm: .*": "",
    r"^If declining can be the right reply.*": "",
    r" \(raise pairwise_calls for the rest\)": "",
    r"\bmax_tokens or the context": "the limit on output or on context",
    r"\bmax_tokens\b": "limit on output",
    r"\bmin_p\b": "min-p sampling",
    r"this suite sets [\w, ]+": "this board changes its prompts or its rules",
    r"\belo_norm has one anchor,": "elo_norm rests on one fixed model,",
    r"\bThe anchors\b": "The models that fix the scale",
}


def plain_notes(board: Board, figures: Mapping[str, Figure]) -> list[str]:
    """Reword the notes without the config's keys, and leave out those that only say how to set one."""
    names = {rf"\b{key}\b": figure.name for key, figure in figures.items() if "_" in key}
    notes = board.notes
    for pattern, words in (_PLAINER | names).items():
        notes = [re.sub(pattern, words, note) for note in notes]
    return list(filter(None, notes))


def real_moves(board: Board) -> list[Move]:
    """Find the models that changed places among those on both boards. A newcomer pushes others down."""
    stored = {move.model: move for move in board.changes.moves}
    stayed = [row for row in board.rows if row.model not in board.changes.new]
    before = {row.model: stored[row.model].from_rank if row.model in stored else row.rank for row in stayed}
    now = [row.model for row in stayed if row.rank and before[row.model]]
    was = sorted(now, key=lambda name: before[name] or 0)
    moved = {name for name, other in zip(now, was, strict=True) if name != other}
    return [
        move
        for move in stored.values()
        if move.model in moved or (move.from_rank is None) != (move.to_rank is None)
    ]

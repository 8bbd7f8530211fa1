"""A board's notes and changes, for a visitor who has never seen the config."""

import re
from collections.abc import Mapping

from writebench_dagster.store.board_records import Board, Move
from writebench_dagster.suites.figures import Figure

# A board is stored with its notes, which are written for whoever runs the suite.
_ADVICE = re.compile(
    r"^(?:No elo_norm:|If declining can be).*"
    r"| \((?:raise pairwise_calls|`run )[^)]*\)"
    r"|(?<=\.) (?:To (?:use|keep) |Give the |Check that |Save them |`writebench |`run ).*"
)
_PLAINER = {
    r"max_tokens or the context": "the limit on output or on context",
    r"\bmax_tokens\b": "limit on output",
    r"\bmin_p\b": "min-p sampling",
    r"this suite sets [\w, ]+": "this board changes its prompts or its rules",
    r"\[suites\.[^]]+\]": "this board",
    r"has one anchor,": "rests on one fixed model,",
    r"The anchors\b": "The models that fix the scale",
}


def plain_notes(board: Board, figures: Mapping[str, Figure]) -> list[str]:
    """Reword the notes without the config's keys, and leave out the advice on setting them."""
    # A model's name may hold a key, as a sweep's does. Names come first, and stand for themselves.
    words = {re.escape(name): name for name in sorted(board.models, key=len, reverse=True) if "_" in name}
    words |= _PLAINER | {rf"\b{key}\b": figure.name for key, figure in figures.items() if "_" in key}
    pattern, plain = re.compile("|".join(f"({each})" for each in words)), ["", *words.values()]
    notes = filter(None, (_ADVICE.sub("", note) for note in board.notes))
    return [pattern.sub(lambda found: plain[found.lastindex or 0], note) for note in notes]


def real_moves(board: Board) -> list[Move]:
    """Keep the moves of those that changed places with another model, and were not merely pushed along."""
    moves = board.changes.moves
    ranks = {row.model: row.rank for row in board.rows if row.model not in board.changes.new}
    before = ranks | {move.model: move.from_rank for move in moves}
    now = [name for name, rank in ranks.items() if rank and before[name]]
    was = sorted(now, key=lambda name: before[name] or 0)
    moved = {name for name, other in zip(now, was, strict=True) if name != other}
    return [m for m in moves if m.model in moved or (m.from_rank is None) != (m.to_rank is None)]

"""Which model to use, from a published board that prices a draft."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from writebench_dagster.store.board_records import DRAFT_COST, Board, BoardRow
from writebench_dagster.text.wording import dollars

NEAR = 5  # points behind the best, within which the cheapest model is the best for the money


@dataclass(frozen=True)
class Leaders:
    best: BoardRow
    best_value: BoardRow
    runner_up: BoardRow | None


def leaders(board: Board, keys: Container[str] | None = None, within: float = NEAR) -> Leaders | None:
    """Choose among the rows with these model keys, or else among those that can write."""
    able = [
        row
        for row in board.rows
        if row.rank and row.score is not None
        if (board.is_called(row) if keys is None else board.models[row.model].key in keys)
    ]
    # A few lucky drafts must not outrank a whole row.
    rows = [row for row in able if 2 * row.judged >= row.expected] or able
    if not rows:
        return None
    best, *rest = rows
    near = (row for row in rows if row.get("score") >= best.get("score") - within)
    priced = [(cost, row) for row in near if (cost := board.draft_cost(row)) is not None]
    value = best if board.draft_cost(best) is None else min(priced, key=lambda each: each[0])[1]
    return Leaders(best, value, rest[0] if rest else None)


def plain_answer(board: Board) -> str | None:
    """Say what to use, and how sure that is. None for a board that prices no draft, or has no model."""
    if DRAFT_COST not in board.headings or not (found := leaders(board)):
        return None
    best, value, second = found.best, found.best_value, found.runner_up
    own = next((row for row in board.rows if _is_authors(board, row) and row.score is not None), None)
    figures = (
        f"{best.score:.0f} " + (f"against your own {own.score:.0f}" if own else "out of 100") + _price(best)
    )
    if second is None:
        return f"{best.model} has no rival on this board: {figures}."
    sentences = [f"Use {best.model}: {figures}."]
    if best.score_low is None or second.score_low is None:
        sentences.append("There are too few tasks to be sure of that.")
    elif are_tied(board.rows, best, second):
        sentences.append(f"The board cannot yet tell it from {second.model}.")
    if best.lacks_scores(len(board.panel)):
        sentences.append(f"It has only {best.judged} of its {best.expected} scores.")
    if value is not best:
        sentences.append(f"For less, use {value.model}: {standing(value)}.")
    return " ".join(sentences)


def standing(row: BoardRow) -> str:
    return f"{row.score:.0f}{_price(row)}"


def _price(row: BoardRow) -> str:
    cost = row.get(DRAFT_COST)
    return "" if cost is None else re.sub(r"(\.\d{2,}?)0+\b", r"\1", f", at {dollars(cost)} a piece")


def _is_authors(board: Board, row: BoardRow) -> bool:
    model = board.models[row.model]
    return model.provider == "folder" and PurePath(model.id).name == "references"


def are_tied(rows: Sequence[BoardRow], above: BoardRow, below: BoardRow) -> bool:
    return all(row.tied_with_next for row in rows[rows.index(above) : rows.index(below)])

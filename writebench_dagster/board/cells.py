"""A board's rows as short texts, for a terminal, Markdown or the Dagster UI."""

from collections.abc import Callable
from typing import Any

from writebench_dagster.records import BROKEN
from writebench_dagster.store.board_records import DRAFT_COST, Board, BoardRow
from writebench_dagster.text.wording import dollars, figure

PRICE = "$/draft"
_TIES = "≈ marks a model that cannot be told apart from the one below it. ± is a 95% interval."


def _with_interval(name: str, digits: int) -> Callable[[BoardRow], str]:
    def show(row: BoardRow) -> str:
        low, high = row.get(f"{name}_low"), row.get(f"{name}_high")
        return figure(row.get(name), digits) + ("" if low is None else f" ±{(high - low) / 2:.{digits}f}")

    return show


def _count(name: str) -> Callable[[BoardRow], str]:
    return lambda row: str(row.get(name) or "-")


def _own_cell(key: str, value: Any) -> str:
    if key.endswith("_passed") and value is not None:
        return f"{value:.0%}"
    return dollars(value) if key.endswith("_usd") else figure(value, 2)


def board_cells(board: Board) -> tuple[list[str], list[list[str]]]:
    """Give the headings and each row's cells. A column that no row has a value in is left out."""
    columns: dict[str, Callable[[BoardRow], str]] = {
        "#": lambda row: figure(row.rank) + ("≈" if row.tied_with_next else " "),
        "Model": lambda row: row.model,
        "Elo": _with_interval("elo", 0),
        "Ranks": lambda row: "-" if row.rank_low is None else f"{row.rank_low}-{row.rank_high}",
        "Elo norm": _with_interval("elo_norm", 0),
        "Elo controlled": _with_interval("elo_controlled", 0),
        "Score": _with_interval("score", 1),
        "Judged": lambda row: f"{row.judged}/{row.expected}",
        **{name.capitalize(): _count(name) for name in BROKEN},
        PRICE: lambda row: dollars(board.draft_cost(row)) if board.is_called(row) else "-",
        "Length": lambda row: figure(row.length, 0),
        "Slop": lambda row: figure(row.slop),
        "Repetition": lambda row: figure(row.repetition),
    }
    if not board.iterations:
        del columns["Judged"], columns[PRICE]
    rows = [[show(row) for show in columns.values()] for row in board.rows]
    own = {key: heading for key, heading in board.headings.items() if key != DRAFT_COST}
    for cells, row in zip(rows, board.rows, strict=True):
        cells += [_own_cell(key, row.get(key)) for key in own]
    headings = [*columns, *own.values()]
    kept = [n for n in range(len(headings)) if n < 3 or any(cells[n] != "-" for cells in rows)]
    return [headings[n] for n in kept], [[cells[n] for n in kept] for cells in rows]


def cell_notes(board: Board) -> list[str]:
    """Give the board's notes, led by what the cells' marks mean if there is a tie."""
    return [_TIES, *board.all_notes] if any(row.tied_with_next for row in board.rows) else board.all_notes

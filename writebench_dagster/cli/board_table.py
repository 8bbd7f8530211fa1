"""A board, for a terminal or for Markdown."""

import textwrap
from collections.abc import Callable
from functools import partial
from typing import Any

from writebench_dagster.board.answer import plain_answer
from writebench_dagster.cli.output import figure, print_table, say
from writebench_dagster.records import BROKEN
from writebench_dagster.store.board_records import DRAFT_COST, Board, BoardRow
from writebench_dagster.text.display import markdown_text
from writebench_dagster.text.wording import counted, dollars

_TIES = "≈ marks a model that cannot be told apart from the one below it. ± is a 95% interval."
_PRICE = "$/draft"
_wrapped = partial(textwrap.fill, width=110, break_on_hyphens=False, break_long_words=False)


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


def _cells(board: Board) -> tuple[list[str], list[list[str]]]:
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
        _PRICE: lambda row: dollars(board.draft_cost(row)) if board.is_called(row) else "-",
        "Length": lambda row: figure(row.length, 0),
        "Slop": lambda row: figure(row.slop),
        "Repetition": lambda row: figure(row.repetition),
    }
    if not board.iterations:
        del columns["Judged"], columns[_PRICE]
    rows = [[show(row) for show in columns.values()] for row in board.rows]
    own = {key: heading for key, heading in board.headings.items() if key != DRAFT_COST}
    for cells, row in zip(rows, board.rows, strict=True):
        cells += [_own_cell(key, row.get(key)) for key in own]
    headings = [*columns, *own.values()]
    kept = [n for n in range(len(headings)) if n < 3 or any(cells[n] != "-" for cells in rows)]
    return [headings[n] for n in kept], [[cells[n] for n in kept] for cells in rows]


def _title(board: Board) -> str:
    if not board.iterations:
        return f"{board.suite}: verdicts on {counted(board.prompts, 'prompt')}"
    panel = ", ".join(judge.name for judge in board.panel)
    size = f"{board.prompts} prompts × {board.iterations}"
    return f"{board.suite}: {size}, " + (f"judged by {panel}" if panel else "scored in code")


def _notes(board: Board) -> list[str]:
    return [_TIES, *board.all_notes] if any(row.tied_with_next for row in board.rows) else board.all_notes


def print_board(board: Board) -> None:
    say(_title(board))
    if board.rows:
        print_table(*_cells(board), left=(1,))
    for sentence in _notes(board):
        say(_wrapped(sentence, initial_indent="- ", subsequent_indent="  "))
    if answer := plain_answer(board):
        say(f"\n{_wrapped(answer)}")


def board_markdown(board: Board) -> str:
    headings, rows = _cells(board)
    lines = [[markdown_text(cell) for cell in cells] for cells in (headings, *rows)]
    lines.insert(1, [":-" if heading == "Model" else "-:" for heading in headings])
    notes = [f"- {markdown_text(sentence)}" for sentence in [_title(board), *_notes(board)]]
    if answer := plain_answer(board):
        notes += ["", markdown_text(answer)]
    return "\n".join([*(f"| {' | '.join(cells)} |" for cells in lines), "", *notes])

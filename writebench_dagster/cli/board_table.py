"""A board, for a terminal or for Markdown."""

import textwrap
from functools import partial

from writebench_dagster.board.answer import plain_answer
from writebench_dagster.board.cells import board_cells, cell_notes
from writebench_dagster.cli.output import print_table, say
from writebench_dagster.store.board_records import Board
from writebench_dagster.text.display import markdown_text
from writebench_dagster.text.wording import counted

_wrapped = partial(textwrap.fill, width=110, break_on_hyphens=False, break_long_words=False)


def _title(board: Board) -> str:
    if not board.iterations:
        return f"{board.suite}: verdicts on {counted(board.prompts, 'prompt')}"
    panel = ", ".join(judge.name for judge in board.panel)
    size = f"{board.prompts} prompts × {board.iterations}"
    return f"{board.suite}: {size}, " + (f"judged by {panel}" if panel else "scored in code")


def print_board(board: Board) -> None:
    say(_title(board))
    if board.rows:
        print_table(*board_cells(board), left=(1,))
    for sentence in cell_notes(board):
        say(_wrapped(sentence, initial_indent="- ", subsequent_indent="  "))
    if answer := plain_answer(board):
        say(f"\n{_wrapped(answer)}")


def board_markdown(board: Board) -> str:
    headings, rows = board_cells(board)
    lines = [[markdown_text(cell) for cell in cells] for cells in (headings, *rows)]
    lines.insert(1, [":-" if heading == "Model" else "-:" for heading in headings])
    notes = [f"- {markdown_text(sentence)}" for sentence in [_title(board), *cell_notes(board)]]
    if answer := plain_answer(board):
        notes += ["", markdown_text(answer)]
    return "\n".join([*(f"| {' | '.join(cells)} |" for cells in lines), "", *notes])

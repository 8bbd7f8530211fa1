"""writebench leaderboard"""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from writebench_dagster.api.boards import board_history, published_board
from writebench_dagster.board.changes import described
from writebench_dagster.cli.board_table import board_markdown, print_board
from writebench_dagster.cli.output import SuiteOption, note, print_json, print_table, say
from writebench_dagster.config.load import CONFIG_NAME, load_settings
from writebench_dagster.errors import InputError
from writebench_dagster.store.board_records import Board
from writebench_dagster.text.display import as_csv
from writebench_dagster.text.wording import dollars


class BoardFormat(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    md = "md"


def leaderboard(
    suite: SuiteOption = None,
    form: Annotated[BoardFormat, typer.Option("--format")] = BoardFormat.table,
    number: Annotated[int | None, typer.Option("--board", help="An earlier board, by its number.")] = None,
    history: Annotated[
        bool, typer.Option("--history", help="List the boards, with what changed in each.")
    ] = False,
    without_favour: Annotated[
        bool,
        typer.Option(
            "--without-favour", help="Solve it again with each judge's favour to its own lab removed."
        ),
    ] = False,
    verdicts: Annotated[
        Path | None,
        typer.Option(
            "--verdicts", metavar="FILE", help="Rate a table of pairwise results, with no workspace."
        ),
    ] = None,
) -> None:
    """Print the latest published board. It makes no call."""
    if verdicts is not None:
        if suite or history or without_favour or number is not None:
            raise InputError("--verdicts rates a file and not a workspace, so it takes only --format.")
        from writebench_dagster.board.from_verdicts import board_from_verdicts

        _print(board_from_verdicts(verdicts), form)
        return
    if without_favour and (history or number is not None):
        raise InputError(
            "--without-favour works on today's results, so it takes neither --board nor --history."
        )
    settings = load_settings(Path(CONFIG_NAME))
    if history:
        _print_history(board_history(settings, suite), form)
    else:
        _print(published_board(settings, suite, number, without_favour), form)


def _print(board: Board, form: BoardFormat) -> None:
    if form is BoardFormat.table:
        print_board(board)
    elif form is BoardFormat.md:
        say(board_markdown(board))
    else:
        rows = [row.to_json() for row in board.rows]
        if form is BoardFormat.json:
            print_json(rows)
        else:
            print(as_csv(rows, ("rank", "model")), end="")
        for sentence in board.all_notes:
            note(sentence)


def _print_history(boards: list[Board], form: BoardFormat) -> None:
    rows = [
        {"number": board.number, "published": board.published, **asdict(board.changes)} for board in boards
    ]
    if form is BoardFormat.json:
        print_json(rows)
    elif form is BoardFormat.csv:
        print(as_csv(rows), end="")
    else:
        cells = [
            [str(b.number), b.published, dollars(b.changes.spend_usd), described(b.changes)] for b in boards
        ]
        print_table(["Board", "Published", "Spend", "Changes"], cells, left=(1, 3))

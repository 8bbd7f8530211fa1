"""writebench leaderboard"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from writebench_dagster.cli.board_table import board_markdown, print_board
from writebench_dagster.cli.output import SuiteOption, note, print_json, print_table, say
from writebench_dagster.config.load import CONFIG_NAME, load_settings
from writebench_dagster.errors import InputError
from writebench_dagster.store.boards import Board, Boards, notes_of
from writebench_dagster.store.files import open_files
from writebench_dagster.suites.registry import chosen_suite
from writebench_dagster.text.display import as_csv, dollars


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
) -> None:
    """Print the latest published board. It makes no call."""
    if without_favour and (history or number is not None):
        raise InputError(
            "--without-favour works on today's results, so it takes neither --board nor --history."
        )
    settings = load_settings(Path(CONFIG_NAME))
    name = chosen_suite(settings.config, suite)
    boards = Boards(open_files(settings), name)
    if history:
        _print_history([board for n in boards.numbers() if (board := boards.read(str(n)))], form)
        return
    board = boards.read("latest" if number is None else str(number))
    if board is None:
        fix = "`writebench run` makes one" if number is None else "--history lists them"
        raise InputError(f"There is no such board for {name} yet; {fix}.")
    if without_favour:
        board = _without_favour(name)
    if number is None and settings.config.suites[name].get("models") is None:
        known = {*board["models"], *(model["model"] for model in board["missing"])}
        if unrun := [entry.name for entry in settings.config.models if entry.name not in known]:
            board["notes"].insert(0, f"Missing from the board until the next run: {', '.join(unrun)}.")
    if form is BoardFormat.table:
        print_board(board)
    elif form is BoardFormat.md:
        say(board_markdown(board))
    else:
        if form is BoardFormat.json:
            print_json(board["rows"])
        else:
            print(as_csv(board["rows"], ("rank", "model")), end="")
        for sentence in notes_of(board):
            note(sentence)


def _without_favour(suite: str) -> Board:
    from writebench_dagster.engine.audit import board_without_favour
    from writebench_dagster.engine.workspace import Workspace

    with Workspace.at() as workspace:
        return board_without_favour(workspace.bench(suite))


def _print_history(boards: list[Board], form: BoardFormat) -> None:
    rows = [
        {"number": board["number"], "published": board["published"], **board["changes"]} for board in boards
    ]
    if form is BoardFormat.json:
        print_json(rows)
    elif form is BoardFormat.csv:
        print(as_csv(rows), end="")
    else:
        cells = [
            [str(row["number"]), row["published"], dollars(row["spend_usd"]), _summary(row)] for row in rows
        ]
        print_table(["Board", "Published", "Spend", "Changes"], cells, left=(1, 3))


def _summary(changes: Board) -> str:
    moved = [
        f"{m['model']} {m['from_rank']}→{m['to_rank']}"
        for m in changes["moves"]
        if m["from_rank"] != m["to_rank"]
    ]
    parts = {"new": changes["new"], "removed": changes["removed"], "moved": moved}
    said = [
        f"{what}: {', '.join(names[:5])}{', ...' * (len(names) > 5)}"
        for what, names in parts.items()
        if names
    ]
    return "; ".join(["new panel or rubric"] * changes["panel_changed"] + said)

"""Read the published boards. That takes neither the ledger nor the suite, so it is quick."""

from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from writebench_dagster.board.changes import with_reasons
from writebench_dagster.config.load import Settings
from writebench_dagster.config.schema import ModelConfig
from writebench_dagster.errors import InputError
from writebench_dagster.store.board_records import Board
from writebench_dagster.store.boards import Boards
from writebench_dagster.store.checkpoints import read_checkpoints
from writebench_dagster.store.files import FORMAT_VERSION, format_of, open_files
from writebench_dagster.suites.registry import chosen_suite

if TYPE_CHECKING:
    import pandas as pd


def published_board(
    settings: Settings, suite: str | None, number: int | None = None, without_favour: bool = False
) -> Board:
    """Read the latest board, with a note of the models that have not run, or else an earlier one."""
    name = chosen_suite(settings.config, suite)
    boards = boards_of(settings, name)
    board = boards.shown() if number is None else boards.read(str(number))
    checkpoints = {each.key: each.entry for each in read_checkpoints(boards.files) if each.suite == name}
    if board is None:
        fix = "`writebench run` makes one" if number is None else "--history lists them"
        raise InputError(f"There is no such board for {name} yet; {fix}.")
    if without_favour:
        board = _without_favour(settings, name)
    elif number is None and not settings.config.suites[name].get("eqbench_data"):
        board = _with_judge_prompt_notes(settings, board, checkpoints)
    if number is None and (unrun := ", ".join(_unrun(settings, board, checkpoints))):
        board = replace(board, notes=[f"Missing from the board until the next run: {unrun}.", *board.notes])
    return board


def curve_frame(settings: Settings, suite: str | None) -> "pd.DataFrame":
    """Lay out the board's rows that are revisions, each led by its series, revision and step."""
    from writebench_dagster.board.curves import curves
    from writebench_dagster.results.frames import board_frame
    from writebench_dagster.workspace.opened import OpenWorkspace

    board = published_board(settings, suite)
    with OpenWorkspace(settings) as workspace:
        found = curves(workspace.setup(board.suite).roster, board)
    points = [point for curve in found for point in curve.points]
    frame = board_frame(replace(board, rows=[point.row for point in points]))
    frame.insert(0, "series", [curve.name for curve in found for _ in curve.points])
    frame.insert(1, "revision", [point.revision for point in points])
    frame.insert(2, "step", [point.step for point in points])
    return frame


def board_history(settings: Settings, suite: str | None) -> list[Board]:
    return list(with_reasons(boards_of(settings, chosen_suite(settings.config, suite)).history()))


def boards_of(settings: Settings, suite: str) -> Boards:
    files = open_files(settings)
    if (format_of(files) or FORMAT_VERSION) < FORMAT_VERSION:
        from writebench_dagster.store.stores import Store

        Store(settings).close()  # opening it migrates it
    return Boards(files, suite)


def _unrun(settings: Settings, board: Board, checkpoints: Mapping[str, ModelConfig]) -> list[str]:
    takes_all = settings.config.suites[board.suite].get("models") is None
    entries = [
        e for e in settings.config.models if takes_all and (e.suites is None or board.suite in e.suites)
    ]
    keys = {model.key for model in board.models.values()}
    entries += [entry for key, entry in checkpoints.items() if key not in keys]
    known = {*board.models, *(each.model for each in board.missing)}
    return list(dict.fromkeys(entry.name for entry in entries if entry.name not in known))


def _with_judge_prompt_notes(settings: Settings, board: Board, checkpoints: Container[str]) -> Board:
    """An earlier release published imported judgments beside its own with no note."""
    has_both = len({m.provider == "import" and m.key not in checkpoints for m in board.models.values()}) > 1
    if not has_both or any("judge prompt" in note for note in board.notes):
        return board
    from writebench_dagster.pipeline.judge_prompts import judge_prompt_notes
    from writebench_dagster.results.snapshot import Snapshot
    from writebench_dagster.workspace.opened import OpenWorkspace

    with suppress(InputError), OpenWorkspace(settings) as workspace:
        notes = judge_prompt_notes(Snapshot(workspace.setup(board.suite)))
        board = replace(board, notes=[*notes, *board.notes])
    return board


def _without_favour(settings: Settings, suite: str) -> Board:
    from writebench_dagster.board.favour import board_without_favour
    from writebench_dagster.workspace.opened import OpenWorkspace

    with OpenWorkspace(settings) as workspace:
        return board_without_favour(workspace.setup(suite))

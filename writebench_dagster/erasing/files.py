"""Erase a model from the tables, the boards and the lists of imports. Each step can be repeated."""

import json
from dataclasses import replace

from writebench_dagster.erasing.target import Target, board_folders
from writebench_dagster.erasing.traces import is_its_row
from writebench_dagster.store.board_records import ERASED, Board, ModelInfo
from writebench_dagster.store.checkpoints import Checkpoints, read_checkpoints
from writebench_dagster.store.rows import STAGE_ROWS, RatingRow
from writebench_dagster.store.stores import Store

_NOBODY = ModelInfo(name="a forgotten judge", key="", id="", provider="", lab=None, sent={}, dropped=[])


def erase_from_files(store: Store, target: Target) -> None:
    _erase_from_tables(store, target)
    for boards in board_folders(store):
        for name in boards.names():
            if board := boards.read_if_sound(name):
                if (left := board_without(board, target)).to_json() != board.to_json():
                    boards.write(name, left)
            else:  # a damaged one cannot be edited
                _delete_if_mentioned(store, target, f"{boards.folder}/{name}.json")
    for checkpoint in read_checkpoints(store.files):
        if checkpoint.key in target.keys:
            Checkpoints(store).remove(checkpoint.suite, checkpoint.key)
    for path in (path for path in store.files.versions("imports") if path.count("/") == 1):
        index = json.loads(store.files.read(path) or b"{}")
        if (kept := [model for model in index["models"] if model["name"] not in target.names]) != index[
            "models"
        ]:
            store.files.write(path, json.dumps(index | {"models": kept}).encode())
    # Nobody can tell what a damaged table holds, and each has been rebuilt from the ledger.
    for path in store.files.versions("damaged"):
        store.files.delete(path)


def board_without(board: Board, target: Target) -> Board:
    """Take the model off a board. The others keep the ranks and the figures that were published."""
    gone = {name for name, model in board.models.items() if model.key in target.keys}
    names, was = gone.union(target.names), board.changes
    notes = [note for note in board.notes if not target.is_mentioned(note)]
    return replace(
        board,
        rows=[row for row in board.rows if row.model not in gone],
        models={name: model for name, model in board.models.items() if name not in gone},
        missing=[
            each for each in board.missing if each.model not in names and not target.is_mentioned(each.reason)
        ],
        panel=[_NOBODY if judge.key in target.keys else judge for judge in board.panel],
        notes=[*notes, ERASED] if gone else notes,
        backfill=None if target.is_mentioned(board.backfill or "") else board.backfill,
        changes=replace(
            was,
            new=[name for name in was.new if name not in names],
            removed=[name for name in was.removed if name not in names],
            changed=[name for name in was.changed if name not in names],
            moves=[move for move in was.moves if move.model not in names],
        ),
    )


def _erase_from_tables(store: Store, target: Target) -> None:
    tables = store.tables
    for path, (suite, file) in tables.stage_files().items():
        rows = [] if file.model_key in target.keys else tables.read(path, STAGE_ROWS[file.stage])
        if not rows and (file.model_key in target.keys or not tables.looks_whole(path)):
            store.files.delete(path)
        elif (kept := [row for row in rows if not is_its_row(target, suite, row)]) != rows:
            tables.write(path, STAGE_ROWS[file.stage], kept)
    for path in (
        path for path in store.files.versions("tables") if path.endswith(f"/{RatingRow.table}.parquet")
    ):
        if any(target.is_mentioned(rating.model) for rating in tables.read(path, RatingRow)):
            store.files.delete(path)  # the next board solves them again


def _delete_if_mentioned(store: Store, target: Target, path: str) -> None:
    if target.is_mentioned((store.files.read(path) or b"").decode(errors="replace")):
        store.files.delete(path)

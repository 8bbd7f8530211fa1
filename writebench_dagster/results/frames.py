"""A suite's tables as pandas DataFrames."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from writebench_dagster.models.writers import Writer
from writebench_dagster.results.partitions import DraftPartition, JudgmentPartition
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.board_records import ROW_COLUMNS, Board
from writebench_dagster.store.columns import as_arrow
from writebench_dagster.store.rows import DraftRow, JudgmentRow, MatchupRow, StageRow, TableRow
from writebench_dagster.workspace.setup import SuiteSetup

if TYPE_CHECKING:
    import pandas as pd


def rows_frame(kind: type[TableRow], rows: Sequence[TableRow]) -> "pd.DataFrame":
    """Lay rows out with their table's columns and types, even when there are none."""
    return as_arrow(kind, rows).to_pandas()


def stage_frame(
    setup: SuiteSetup, kind: type[StageRow], partitions: Collection[tuple[str, int]] | None = None
) -> "pd.DataFrame":
    """Read the rows that count on the board, under today's names.

    `partitions` chooses some by model name and iteration.
    """
    return rows_frame(kind, list(_on_board(setup, kind, partitions))).assign(on_board=True)


def history_frame(setup: SuiteSetup, kind: type[StageRow]) -> "pd.DataFrame":
    """Read every row that is stored, as it is stored, and say of each whether it counts on the board."""
    files = (file for file in setup.store.partition_files() if file.stage == kind.table)
    rows = [row for f in files for row in setup.store.rows(kind, f.model_key, f.iteration)]
    counted = {_identity(row) for row in _on_board(setup, kind)}
    return rows_frame(kind, rows).assign(on_board=np.array([_identity(row) in counted for row in rows], bool))


def board_frame(board: Board) -> "pd.DataFrame":
    """Lay a board out with the fields of its JSON. Its notes are in `attrs`."""
    import pandas as pd

    frame = pd.DataFrame([row.to_json() for row in board.rows] or {name: [] for name in ROW_COLUMNS})
    # A column of nothing but missing numbers would otherwise hold objects.
    numbers = [name for name, held in ROW_COLUMNS.items() if held in (float | None, int | None)]
    frame = frame.astype({name: float for name in numbers if frame[name].isna().all()})
    frame.attrs["notes"] = board.all_notes
    return frame


def _on_board(
    setup: SuiteSetup, kind: type[StageRow], partitions: Collection[tuple[str, int]] | None = None
) -> Iterator[StageRow]:
    snapshot = Snapshot(setup) if kind is MatchupRow else None
    for writer in setup.roster.writers:
        chosen = [i for i in setup.iterations if partitions is None or (writer.name, i) in partitions]
        found = _matchups(snapshot, writer, chosen) if snapshot else _pieces(setup, kind, writer, chosen)
        yield from (replace(row, model=writer.name, current=True) for row in found if row)


def _identity(row: StageRow) -> tuple[str, int, str]:
    return row.model_key, row.iteration, row.fingerprint


def _pieces(
    setup: SuiteSetup, kind: type[StageRow], writer: Writer, iterations: Sequence[int]
) -> Iterator[DraftRow | JudgmentRow | None]:
    for drafts in (DraftPartition(setup, writer, iteration) for iteration in iterations):
        if kind is DraftRow:
            yield from drafts.rows
        else:
            judgments = JudgmentPartition(drafts)
            yield from judgments.scored(judgments.rows, judgments.judged)


def _matchups(snapshot: Snapshot, writer: Writer, iterations: Sequence[int]) -> Iterator[MatchupRow]:
    for live, row in snapshot.matchup_rows(writer.key) if iterations else ():
        if row.iteration in iterations:
            yield snapshot.named(row, live)

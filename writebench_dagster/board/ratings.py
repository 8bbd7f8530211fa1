"""The stored ratings: what the `ratings` asset writes and the `leaderboard` asset reads."""

from dataclasses import fields, replace

from writebench_dagster.board.build import build_board
from writebench_dagster.board.prices import price_notes
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.board_records import Board
from writebench_dagster.store.rows import RatingRow
from writebench_dagster.store.suite_store import SuiteStore
from writebench_dagster.workspace.setup import SuiteSetup

# Beside the boards: what the ratings table has no columns for, such as the counts and the notes.
_SOLVED = "solved"


def store_ratings(setup: SuiteSetup) -> tuple[Board, Snapshot]:
    """Solve the ratings and store them, as a board that is not yet published."""
    with setup.store.lock():
        snapshot = Snapshot(setup)
        board = build_board(snapshot)
        board = replace(
            board,
            notes=[*board.notes, *price_notes(setup)],
            backfill=_backfill_label(snapshot, setup.store.boards.last_published(), board),
            prompts_fingerprint=setup.fingerprints.prompts,
        )
        setup.store.write_table(RatingRow, rating_rows(board))
        setup.store.boards.write(_SOLVED, board)
    return board, snapshot


def read_ratings(store: SuiteStore) -> Board | None:
    """Read what `store_ratings` stored. None if any of it is absent, damaged or from different runs."""
    board, table = store.boards.read_if_sound(_SOLVED), store.read_table(RatingRow)
    if board is None or [row.model for row in board.rows] != [row.model for row in table]:
        return None
    rows = [replace(row, **vars(rating)) for row, rating in zip(board.rows, table, strict=True)]
    return replace(board, rows=rows)


def rating_rows(board: Board) -> list[RatingRow]:
    return [RatingRow(**{each.name: row.get(each.name) for each in fields(RatingRow)}) for row in board.rows]


def _backfill_label(snapshot: Snapshot, last: Board | None, board: Board) -> str | None:
    """Write the label for the old panel's board, or None if the new one may take its place."""
    if last is None or last.panel_fingerprint == board.panel_fingerprint:
        return None
    was_rated = {writer.key for writer in last.models.values()}
    staying = [w for w in snapshot.setup.roster.writers if w.key in was_rated and snapshot.drafts(w.key)]
    stages = ("judgments", "matchups")
    coverage = [
        c for writer in staying for stage in stages for c in snapshot.coverage(writer, stage).values()
    ]
    waiting = sum(each.pending + each.failed for each in coverage)
    # A panel that could score hardly anyone is no replacement, even with nothing left to ask.
    if not waiting and 2 * sum(writer.name in board.models for writer in staying) >= len(staying):
        return None
    way_on = (
        "`writebench run` goes on with it" if waiting else "the rest were unreadable, so try other judges"
    )
    old, new = (", ".join(judge.name for judge in each.panel) for each in (last, board))
    expected = sum(each.expected for each in coverage)
    return (
        f"This is the board of the previous panel and rubric ({old}). The backfill to {new} has "
        f"{sum(each.done for each in coverage)} of its {expected} answers; {way_on}."
    )

"""Publish the stored ratings as a board, when they differ from the last one."""

from dataclasses import replace
from datetime import UTC, datetime
from statistics import fmean

from writebench_dagster.board.ratings import read_ratings, store_ratings
from writebench_dagster.store.board_records import Board, Changes, Move
from writebench_dagster.store.boards import LATEST
from writebench_dagster.workspace.setup import SuiteSetup


def publish(setup: SuiteSetup) -> Board:
    """Publish, and return the board to show. Until a new panel's is whole, that is the old one, labelled.

    The ratings are read under the lock, or a slow run could publish older ones over a quicker run's.
    """
    boards = setup.store.boards
    with setup.store.lock():
        board, last = read_ratings(setup.store) or store_ratings(setup)[0], boards.last_published()
        if last and (board.backfill or board == last):
            board = replace(last, fingerprint=board.fingerprint, backfill=board.backfill)
        else:
            spent = setup.store.ledger.spent_on(setup.name)
            board = replace(
                board,
                number=max(boards.numbers(), default=0) + 1,
                published=datetime.now(UTC).isoformat(timespec="seconds"),
                spent_usd=round(spent, 6),
                changes=_changes(last, board, spent),
                backfill=None,
            )
            boards.write(str(board.number), board)
        boards.write(LATEST, board)
    return board


def _changes(last: Board | None, board: Board, spent: float) -> Changes:
    before = {row.model: row for row in (last.rows if last else ())}
    after = {row.model: row for row in board.rows}
    gains = {
        name: row.elo - was.elo
        for name, row in after.items()
        if (was := before.get(name)) and was.elo is not None and row.elo is not None
    }
    # Elo is centred on whoever is on the board, so a newcomer shifts everyone: take that out.
    shift = fmean(gains.values()) if gains else 0.0
    moves = [Move(n, before[n].rank, after[n].rank, round(gain - shift, 1)) for n, gain in gains.items()]
    return Changes(
        since=last.number if last else None,
        new=[name for name in after if name not in before],
        removed=[name for name in before if name not in after],
        moves=[move for move in moves if move.from_rank != move.to_rank or abs(move.elo) >= 1],
        panel_changed=bool(last and last.panel_fingerprint != board.panel_fingerprint),
        spend_usd=round(spent - (last.spent_usd if last else 0), 6),
    )

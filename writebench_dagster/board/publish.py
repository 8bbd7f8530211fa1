"""Publish the stored ratings as a board. It gets a new number only when its results differ."""

import time
from dataclasses import replace

from writebench_dagster.board.changes import changes_since
from writebench_dagster.board.ratings import read_ratings, store_ratings
from writebench_dagster.store.board_records import Board
from writebench_dagster.store.boards import LATEST
from writebench_dagster.text.wording import moment
from writebench_dagster.workspace.setup import SuiteSetup


def publish(setup: SuiteSetup) -> Board:
    """Publish, and return the board to show. Until a new panel's is whole, that is the old one, labelled.

    The ratings are read under the lock, or a slow run could publish older ones over a quicker run's.
    """
    boards = setup.store.boards
    with setup.store.lock():
        board, last = read_ratings(setup.store) or store_ratings(setup)[0], boards.last_published()
        if last and board.backfill:
            board = replace(last, fingerprint=board.fingerprint, backfill=board.backfill)
        else:
            board = _numbered(setup, board, last)
            boards.write(str(board.number), board)
        boards.write(LATEST, board)
    return board


def _numbered(setup: SuiteSetup, board: Board, last: Board | None) -> Board:
    board = replace(board, spent_usd=round(setup.store.ledger.spent_on(setup.name), 6), backfill=None)
    changes = changes_since(last, board)
    if last and not changes.reasons:  # only its notes or its costs are new
        kept = ("number", "published", "spent_usd", "changes")
        return replace(board, **{name: getattr(last, name) for name in kept})
    number = max(setup.store.boards.numbers(), default=0) + 1
    return replace(board, number=number, published=moment(time.time()), changes=changes)

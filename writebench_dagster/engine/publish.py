"""Store the ratings, and publish a board when it differs from the last."""

from contextlib import suppress
from datetime import UTC, datetime
from statistics import fmean
from typing import Any

from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.board import build_board
from writebench_dagster.engine.evidence import Evidence
from writebench_dagster.errors import StorageError
from writebench_dagster.store.boards import Board

SOLVED = "solved"  # the board that the evidence gives, published or not
_BOOKKEEPING = ("stamp", "number", "published", "changes", "spent_usd", "backfill")


def store_ratings(evidence: Evidence) -> Board:
    bench = evidence.bench
    board = build_board(evidence)
    bench.workspace.tables.write(f"tables/{bench.name}/ratings.parquet", "ratings", board["rows"])
    bench.boards.write(SOLVED, board)
    return board


def publish(bench: Bench) -> Board:
    """The board to show. While a new panel's is not whole, that is the old panel's, labelled."""
    with bench.workspace.lease.lock(bench.name):
        evidence, board = Evidence(bench), _readable(bench, SOLVED)
        if not board or board["stamp"] != evidence.stamp:
            board = store_ratings(evidence)
        numbers = bench.boards.numbers()
        last = _readable(bench, "latest") or (_readable(bench, str(numbers[-1])) if numbers else None)
        if last and (backfill := _backfill_label(evidence, last, board)):
            board = last | {"stamp": board["stamp"], "backfill": backfill}
        elif last and _content(last) == _content(board):
            board = last | {"stamp": board["stamp"], "backfill": None}
        else:
            spent = bench.workspace.ledger.spent_on(bench.name)
            board |= {
                "number": max(numbers, default=0) + 1,
                "published": datetime.now(UTC).isoformat(timespec="seconds"),
                "spent_usd": round(spent, 6),
                "changes": _changes(last, board, spent),
                "backfill": None,
            }
            bench.boards.write(str(board["number"]), board)
        bench.boards.write("latest", board)
    return board


def _readable(bench: Bench, name: str) -> Board | None:
    with suppress(StorageError):
        return bench.boards.read(name)
    return None


def _content(board: Board) -> Board:
    return {key: value for key, value in board.items() if key not in _BOOKKEEPING}


def _backfill_label(evidence: Evidence, last: Board, board: Board) -> str | None:
    """What to say on the old panel's board, or None if the new one may take its place."""
    if last["panel_mark"] == board["panel_mark"]:
        return None
    was_rated = {about["key"] for about in last["models"].values()}
    staying = [m for m in evidence.bench.models if m.key in was_rated and evidence.digests[m.key].pieces]
    stages = ("judgments", "matchups")
    coverage = [c for model in staying for stage in stages for c in evidence.coverage(model, stage).values()]
    waiting = sum(each.pending + each.failed for each in coverage)
    # A panel that could score hardly anyone is no replacement, even with nothing left to ask.
    if not waiting and 2 * sum(model.name in board["models"] for model in staying) >= len(staying):
        return None
    way_on = (
        "`writebench run` goes on with it" if waiting else "the rest were unreadable, so try other judges"
    )
    old, new = (", ".join(judge["name"] for judge in each["panel"]) for each in (last, board))
    expected = sum(each.expected for each in coverage)
    return (
        f"This is the board of the previous panel and rubric ({old}). The backfill to {new} has "
        f"{sum(each.done for each in coverage)} of its {expected} answers; {way_on}."
    )


def _changes(last: Board | None, board: Board, spent: float) -> dict[str, Any]:
    before = {row["model"]: row for row in (last["rows"] if last else ())}
    after = {row["model"]: row for row in board["rows"]}
    both = [
        name for name in after if name in before and None not in (before[name]["elo"], after[name]["elo"])
    ]
    # Elo is centred on whoever is on the board, so a newcomer shifts everyone: take that out.
    shift = fmean(after[name]["elo"] - before[name]["elo"] for name in both) if both else 0.0
    moves = [
        {
            "model": name,
            "from_rank": before[name]["rank"],
            "to_rank": after[name]["rank"],
            "elo": round(after[name]["elo"] - before[name]["elo"] - shift, 1),
        }
        for name in both
    ]
    return {
        "since": last["number"] if last else None,
        "new": [name for name in after if name not in before],
        "removed": [name for name in before if name not in after],
        "moves": [move for move in moves if move["from_rank"] != move["to_rank"] or abs(move["elo"]) >= 1],
        "panel_changed": bool(last and last["panel_mark"] != board["panel_mark"]),
        "spend_usd": round(spent - (last["spent_usd"] if last else 0), 6),
    }

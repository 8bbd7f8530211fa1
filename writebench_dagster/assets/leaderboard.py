"""The leaderboard asset."""

import dagster as dg

from writebench_dagster.assets.metadata import json_table_metadata, preview, sentences
from writebench_dagster.assets.names import Names
from writebench_dagster.board.cells import PRICE, board_cells, cell_notes
from writebench_dagster.board.changes import described
from writebench_dagster.board.publish import publish
from writebench_dagster.store.board_records import Board

_IN_VIEW = ("#", "Model", "Elo", "Score", PRICE)  # on a laptop, the UI has room for no more without scrolling


def leaderboard_asset(names: Names) -> dg.AssetsDefinition:
    @dg.asset(
        key=names.key("leaderboard"),
        deps=[names.key("ratings")],
        group_name=names.group,
        description="The stored ratings, published: one row is a model, best first. Boards are kept. Free.",
        kinds={"json"},
        io_manager_key=names.tables.key,
        required_resource_keys={names.store.key},
    )
    def leaderboard(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        with names.open(context) as setup:
            board = publish(setup)
        rows = [row.to_json() for row in board.rows]
        meanings = {key: f"{each.meaning} {each.reading}" for key, each in setup.suite.figures.items()}
        return dg.MaterializeResult(
            metadata={
                **json_table_metadata(setup.store.boards.where(), rows, meanings),
                "board": _table(board),
                "notes": sentences(cell_notes(board)),
                "number": board.number,
                "changes": sentences([described(board.changes)]),
                "spend_usd": board.changes.spend_usd,
            }
        )

    return leaderboard


def _table(board: Board) -> dg.MetadataValue:
    headings, rows = board_cells(board)
    records = [dict(zip(headings, cells, strict=True)) for cells in rows]
    return preview(records, sorted(headings, key=lambda heading: heading not in _IN_VIEW))

"""The leaderboard asset."""

import dagster as dg

from writebench_dagster.assets.metadata import json_table_metadata, preview, sentences
from writebench_dagster.assets.names import Names
from writebench_dagster.board.changes import described
from writebench_dagster.board.publish import publish

_SHOWN = ("rank", "model", "elo", "elo_low", "elo_high", "score", "judged", "expected", "cost_usd", "slop")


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
        return dg.MaterializeResult(
            metadata={
                **json_table_metadata(setup.store.boards.where(), rows),
                "board": preview(rows, (*_SHOWN, *board.headings)),
                "notes": sentences(board.all_notes),
                "number": board.number,
                "changes": sentences([described(board.changes)]),
                "spend_usd": board.changes.spend_usd,
            }
        )

    return leaderboard

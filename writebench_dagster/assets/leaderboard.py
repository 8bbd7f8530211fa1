"""The leaderboard asset."""

import dagster as dg

from writebench_dagster.assets.metadata import table
from writebench_dagster.assets.names import Names
from writebench_dagster.engine.publish import publish
from writebench_dagster.store.boards import notes_of

_SHOWN = ("rank", "model", "elo", "elo_low", "elo_high", "score", "judged", "expected", "cost_usd", "slop")


def leaderboard_asset(names: Names) -> dg.AssetsDefinition:
    @dg.asset(
        key=names.key("leaderboard"),
        deps=[names.key("ratings")],
        group_name=names.group,
        description="The published board: one row is a model, best first. Earlier boards are kept. Free.",
        kinds={"json"},
        required_resource_keys={names.store},
    )
    def leaderboard(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        with names.open(context) as workspace:
            board = publish(workspace.bench(names.suite))
        return dg.MaterializeResult(
            metadata={
                "dagster/row_count": len(board["rows"]),
                "board": table(board["rows"], (*_SHOWN, *board["headings"])),
                "notes": dg.MetadataValue.text("\n".join(notes_of(board))),
                "number": board["number"],
                "changes": board["changes"],
            }
        )

    return leaderboard

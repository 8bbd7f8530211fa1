"""The ratings asset, and the checks on all that feeds it."""

from collections.abc import Iterator

import dagster as dg

from writebench_dagster.assets.holding import is_held
from writebench_dagster.assets.metadata import SCHEMA, preview, schema_of, table_metadata
from writebench_dagster.assets.names import Names
from writebench_dagster.board.checks import CHECKS
from writebench_dagster.board.ratings import store_ratings
from writebench_dagster.store.rows import RatingRow

_SHOWN = ("model", "elo", "elo_low", "elo_high", "glicko")


def ratings_asset(names: Names) -> dg.AssetsDefinition:
    key = names.key("ratings")

    spec = dg.AssetSpec(
        key,
        deps=[names.key("matchups")],
        group_name=names.group,
        description="One row is a model's Elo and score with intervals, from all that is stored. Free.",
        kinds={"parquet"},
        metadata={SCHEMA: schema_of(RatingRow)},
        skippable=True,
    )

    @dg.multi_asset(
        name=key.to_python_identifier(),
        specs=[spec.with_io_manager_key(names.tables.key)],
        check_specs=[
            dg.AssetCheckSpec(check.name, asset=key, description=check.passes_when) for check in CHECKS
        ],
        can_subset=True,  # only then may the checks be skipped with the asset
        required_resource_keys={names.store.key},
    )
    def ratings(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult | dg.AssetCheckResult]:
        with names.store.of(context).open() as workspace:
            if is_held(context.instance, workspace, names, context.run):
                context.log.info("Another run is at work on this suite. The board is published when it ends.")
                return
            setup = workspace.setup(names.suite)
            board, snapshot = store_ratings(setup)
            asked = {check.name for check in context.selected_asset_check_keys}
            findings = {check.name: check.find(snapshot, board) for check in CHECKS if check.name in asked}
        if context.selected_asset_keys:
            table = table_metadata(setup.store.where(RatingRow), schema_of(RatingRow), len(board.rows))
            shown = preview([row.to_json() for row in board.rows[:10]], _SHOWN)
            yield dg.MaterializeResult(asset_key=key, metadata={**table, "preview": shown})
        for name, found in findings.items():
            yield dg.AssetCheckResult(
                asset_key=key,
                check_name=name,
                passed=not found,
                severity=dg.AssetCheckSeverity.WARN,
                metadata={"count": len(found), "found": found[:200]} if found else {},
            )

    return ratings

"""The ratings asset, and the checks on all that feeds it."""

from collections.abc import Iterator

import dagster as dg

from writebench_dagster.assets.metadata import table
from writebench_dagster.assets.names import Names
from writebench_dagster.engine.checks import CHECKS
from writebench_dagster.engine.evidence import Evidence
from writebench_dagster.engine.publish import store_ratings


def ratings_asset(names: Names) -> dg.AssetsDefinition:
    key = names.key("ratings")

    @dg.asset(
        key=key,
        deps=[names.key("matchups")],
        group_name=names.group,
        description="One row is a model's Elo and score with intervals, from all that is stored. Free.",
        kinds={"parquet"},
        check_specs=[
            dg.AssetCheckSpec(name, asset=key, description=about) for name, (about, _) in CHECKS.items()
        ],
        required_resource_keys={names.store},
    )
    def ratings(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult]:
        with names.open(context) as workspace:
            evidence = Evidence(workspace.bench(names.suite))
            board = store_ratings(evidence)
            findings = {name: find(evidence, board) for name, (_, find) in CHECKS.items()}
        yield dg.MaterializeResult(
            metadata={
                "dagster/row_count": len(board["rows"]),
                "preview": table(board["rows"][:10], ("model", "elo", "elo_low", "elo_high", "glicko")),
            },
            check_results=[
                dg.AssetCheckResult(
                    check_name=name,
                    passed=not found,
                    severity=dg.AssetCheckSeverity.WARN,
                    metadata={"count": len(found), "found": found[:200]} if found else {},
                )
                for name, found in findings.items()
            ],
        )

    return ratings

"""The audit asset."""

import dagster as dg

from writebench_dagster.assets.metadata import table
from writebench_dagster.assets.names import Names

_JUDGES = ("judge", "lab", "mean", "offset", "scale", "separation", "position", "unreadable", "cost_usd")


def audit_asset(names: Names) -> dg.AssetsDefinition:
    @dg.asset(
        key=names.key("audit"),
        deps=[names.key("ratings")],
        group_name=names.group,
        description="The judges' bias and agreement, from stored results: one row is a judge. Free.",
        kinds={"json"},
        required_resource_keys={names.store},
    )
    def audit(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        # Imported here, or every command that loads the definitions would wait for SciPy.
        from writebench_dagster.engine.audit import audit_suite

        with names.open(context) as workspace:
            result = audit_suite(workspace.bench(names.suite))
        return dg.MaterializeResult(
            metadata={
                "dagster/row_count": len(result["judges"]),
                "findings": dg.MetadataValue.text("\n".join(result["findings"])),
                "own_lab": table(result["own_lab"], ("judge", "lab", "bias", "low", "high", "models")),
                "judges": table(result["judges"], _JUDGES),
                "agreement": table(result["agreement"], ("judge", "other", "n", "spearman", "low", "high")),
            }
        )

    return audit

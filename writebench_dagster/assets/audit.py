"""The audit asset."""

import dagster as dg

from writebench_dagster.assets.metadata import json_table_metadata, preview
from writebench_dagster.assets.names import Names

_JUDGES = ("judge", "lab", "mean", "offset", "scale", "separation", "position", "unreadable", "cost_usd")


def audit_asset(names: Names) -> dg.AssetsDefinition:
    @dg.asset(
        key=names.key("audit"),
        deps=[names.key("ratings")],
        group_name=names.group,
        description="The judges' bias and agreement, from stored results: one row is a judge. Free.",
        kinds={"json"},
        io_manager_key=names.tables.key,
        required_resource_keys={names.store.key},
    )
    def audit(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        # Imported here, so that loading the definitions stays quick.
        from writebench_dagster.board.audit import AUDIT, audit_suite

        with names.open(context) as setup:
            result = audit_suite(setup)
        return dg.MaterializeResult(
            metadata={
                **json_table_metadata(setup.store.boards.where(AUDIT), result["judges"]),
                "findings": dg.MetadataValue.text("\n".join(result["findings"])),
                "own_lab": preview(result["own_lab"], ("judge", "lab", "bias", "low", "high", "models")),
                "judges": preview(result["judges"], _JUDGES),
                "agreement": preview(result["agreement"], ("judge", "other", "n", "spearman", "low", "high")),
            }
        )

    return audit

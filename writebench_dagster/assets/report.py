"""The report asset."""

import dagster as dg

from writebench_dagster.assets.names import Names
from writebench_dagster.errors import InputError


def report_asset(names: Names) -> dg.AssetsDefinition:
    @dg.asset(
        key=names.key("report"),
        deps=[names.key("leaderboard"), names.key("audit")],
        group_name=names.group,
        description="The static site in the workspace's report folder, which all suites share. Free.",
        kinds={"html"},
        io_manager_key=names.tables.key,
        required_resource_keys={names.store.key},
    )
    def report(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        # Imported here, so that loading the definitions stays quick.
        from writebench_dagster.report.site import build_report

        try:
            with names.store.of(context).open() as workspace:
                index = build_report(workspace)
        except InputError as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        return dg.MaterializeResult(metadata={"path": dg.MetadataValue.path(index)})

    return report

"""The prompts asset."""

import dagster as dg

from writebench_dagster.assets.metadata import table
from writebench_dagster.assets.names import Names
from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.stages import store_prompts


def prompts_asset(names: Names, bench: Bench) -> dg.AssetsDefinition:
    @dg.asset(
        key=names.key("prompts"),
        group_name=names.group,
        description=f"{bench.suite.about} One row is a prompt. Free.",
        required_resource_keys={names.store},
    )
    def prompts(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        with names.open(context) as workspace:
            now = workspace.bench(names.suite)
            rows = store_prompts(now)
        return dg.MaterializeResult(
            metadata={
                "dagster/row_count": len(rows),
                "preview": table(rows[:40], ("prompt_id", "title", "text")),
            },
            data_version=dg.DataVersion(now.prompts_mark),
        )

    return prompts

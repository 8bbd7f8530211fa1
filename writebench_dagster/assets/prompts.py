"""The prompts asset."""

from typing import Any

import dagster as dg

from writebench_dagster.assets.metadata import SCHEMA, preview, schema_of, table_metadata
from writebench_dagster.assets.names import Names
from writebench_dagster.pipeline.prompts import prompt_rows, store_prompts
from writebench_dagster.store.rows import PromptRow
from writebench_dagster.workspace.setup import SuiteSetup


def prompts_asset(names: Names, about: str) -> dg.AssetsDefinition:
    @dg.asset(
        key=names.key("prompts"),
        group_name=names.group,
        description=f"{about} One row is a prompt. Free.",
        kinds={"parquet"},
        metadata={SCHEMA: schema_of(PromptRow)},
        io_manager_key=names.tables.key,
        required_resource_keys={names.store.key},
    )
    def prompts(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        with names.open(context) as setup:
            return dg.MaterializeResult(
                metadata=_store(setup), data_version=dg.DataVersion(setup.fingerprints.prompts)
            )

    return prompts


def read_or_refresh_prompts(names: Names, setup: SuiteSetup) -> dg.AssetMaterialization | None:
    """Read the prompts table, and store it again if the config has moved on. Then an event says so.

    Paying for prompts that the user has since corrected would be worse than materializing one more asset.
    """
    is_current = setup.store.read_table(PromptRow) == prompt_rows(setup)
    return None if is_current else prompts_materialization(names, setup)


def prompts_materialization(names: Names, setup: SuiteSetup) -> dg.AssetMaterialization:
    """Store the prompts, outside their asset's own step."""
    version = {"dagster/data_version": setup.fingerprints.prompts}
    return dg.AssetMaterialization(names.key("prompts"), metadata=_store(setup), tags=version)


def _store(setup: SuiteSetup) -> dict[str, Any]:
    rows = store_prompts(setup)
    shown = preview([vars(row) for row in rows[:40]], ("prompt_id", "title", "text"))
    return table_metadata(setup.store.where(PromptRow), schema_of(PromptRow), len(rows)) | {"preview": shown}

"""Materializations of single partitions, which Dagster does not make for us."""

import uuid
from collections.abc import Mapping
from typing import Any

import dagster as dg

from writebench_dagster.assets.names import Names, partition_key
from writebench_dagster.store.rows import STAGES
from writebench_dagster.workspace.setup import SuiteSetup

UPSTREAM = dict(zip(STAGES, ("prompts", *STAGES), strict=False))


def code_version(setup: SuiteSetup, stage: str) -> str:
    return "1" if stage == "drafts" else setup.fingerprints.panel


def materialization(
    instance: dg.DagsterInstance,
    names: Names,
    setup: SuiteSetup,
    stage: str,
    place: tuple[str, int],
    metadata: Mapping[str, Any],
) -> dg.AssetMaterialization:
    """Make the event, with what it was made from. Without that, Dagster would soon call it unsynced."""
    partition, upstream = partition_key(*place), names.key(UPSTREAM[stage])
    record = instance.get_latest_data_version_record(
        upstream, False, None if stage == "drafts" else partition
    )
    made_from = record and record.asset_materialization and record.asset_materialization.tags
    tags = {
        "dagster/code_version": code_version(setup, stage),
        "dagster/data_version": uuid.uuid4().hex,
        f"dagster/input_data_version/{upstream.to_user_string()}": (made_from or {}).get(
            "dagster/data_version", "NULL"
        ),
        f"dagster/input_event_pointer/{upstream.to_user_string()}": str(record.storage_id)
        if record
        else "NULL",
    }
    return dg.AssetMaterialization(names.key(stage), partition=partition, metadata=metadata, tags=tags)

"""The IO manager, by which other assets take ours as DataFrames."""

from typing import TYPE_CHECKING, Any

import dagster as dg

from writebench_dagster.config.schema import ascii_name
from writebench_dagster.errors import InputError
from writebench_dagster.resources.store import StoreResource
from writebench_dagster.results.frames import board_frame, rows_frame, stage_frame
from writebench_dagster.store.rows import STAGE_ROWS, PromptRow, RatingRow
from writebench_dagster.workspace.opened import OpenWorkspace

if TYPE_CHECKING:
    import pandas as pd


class TablesIOManager(dg.ConfigurableIOManager):
    """Loads any of a suite's assets as a pandas DataFrame."""

    config_path: str
    samples_without_config: bool = False

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        """Do nothing: each asset stores its rows as it goes, so that a failed run keeps what it paid for."""

    def load_input(self, context: dg.InputContext) -> "pd.DataFrame":
        *_, spelled, asset = context.asset_key.path
        store = StoreResource(
            config_path=self.config_path, samples_without_config=self.samples_without_config
        )
        with store.open() as workspace:
            suite = next((name for name in workspace.config.suites if ascii_name(name) == spelled), spelled)
            if asset in STAGE_ROWS:
                return stage_frame(workspace.setup(suite), STAGE_ROWS[asset], _partitions(context))
            frame = _whole_table(workspace, suite, asset)
        if frame is None:
            raise InputError(
                f"{context.asset_key.to_user_string()} has not been made yet. Materialize it first."
            )
        return frame


def _partitions(context: dg.InputContext) -> set[tuple[str, int]] | None:
    """Find the model names and iterations that are asked for. None is all of them."""
    try:
        taker = context.step_context.assets_def
        is_partitioned = taker is not None and taker.partitions_def is not None
    except dg.DagsterInvariantViolationError:  # `load_asset_value` has no step
        is_partitioned = context.has_partition_key
    # Dagster's idea of all the partitions is only the models that this instance has heard of.
    if not is_partitioned:
        return None
    keys = context.asset_partition_keys
    return {(model, int(iteration)) for iteration, _, model in (key.partition("|") for key in keys)}


def _whole_table(workspace: OpenWorkspace, suite: str, asset: str) -> "pd.DataFrame | None":
    import pandas as pd

    setup = workspace.setup(suite)
    if asset == "prompts":
        return rows_frame(PromptRow, rows) if (rows := setup.store.read_table(PromptRow)) else None
    if asset == "ratings":
        ratings = setup.store.read_table(RatingRow)
        return rows_frame(RatingRow, ratings) if ratings or setup.store.has_table(RatingRow) else None
    if asset == "leaderboard":
        return board_frame(board) if (board := setup.store.boards.shown()) else None
    if asset == "audit":
        from writebench_dagster.board.audit import audit_suite

        return pd.DataFrame(audit_suite(setup)["judges"])
    from writebench_dagster.report.site import report_files

    return (
        pd.DataFrame({"path": list(map(str, files))}) if (files := report_files(workspace, suite)) else None
    )

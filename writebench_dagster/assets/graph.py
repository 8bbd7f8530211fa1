"""One suite's assets."""

import dagster as dg

from writebench_dagster.assets.audit import audit_asset
from writebench_dagster.assets.calls import calls_asset
from writebench_dagster.assets.leaderboard import leaderboard_asset
from writebench_dagster.assets.names import Names
from writebench_dagster.assets.prompts import prompts_asset
from writebench_dagster.assets.ratings import ratings_asset
from writebench_dagster.assets.report import report_asset
from writebench_dagster.workspace.setup import SuiteSetup

BOARD_STAGES = ("ratings", "leaderboard")
# Downstream of the board. Runs from the UI and the daemon rebuild them; `writebench run` does not.
VIEW_STAGES: tuple[str, ...] = ("audit", "report")


def suite_assets(names: Names, setup: SuiteSetup) -> list[dg.AssetsDefinition]:
    return [
        prompts_asset(names, setup.suite.about),
        calls_asset(names, setup),
        ratings_asset(names),
        leaderboard_asset(names),
        audit_asset(names),
        report_asset(names),
    ]

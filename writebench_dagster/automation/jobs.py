"""One suite's jobs."""

from typing import Any

import dagster as dg

from writebench_dagster.assets.graph import BOARD_STAGES, VIEW_STAGES
from writebench_dagster.assets.names import Names
from writebench_dagster.store.rows import STAGES

_FREE = (*BOARD_STAGES, *VIEW_STAGES)
JOBS = {
    "refresh": (
        ("prompts", *STAGES, *_FREE),
        "Draft, judge and compare what the chosen partitions lack, and republish.",
    ),
    "panel_backfill": (
        ("judgments", "matchups", *_FREE),
        "Have the panel judge the stored drafts and pairs. No writer is called. Choose all partitions.",
    ),
    "publish": (("prompts", *_FREE), "Solve the ratings again and republish. Free."),
}


def suite_jobs(names: Names) -> dict[str, Any]:
    return {
        job: dg.define_asset_job(
            names.of(job),
            [names.key(stage) for stage in stages],
            description=about,
            executor_def=dg.in_process_executor,
            # The ledger makes a repeat free, and a crashed run has no finished step to start from.
            run_tags={"dagster/retry_strategy": "ALL_STEPS"},
        )
        for job, (stages, about) in JOBS.items()
    }

"""One suite's jobs."""

from typing import Any

import dagster as dg

from writebench_dagster.assets.graph import BOARD_STAGES, VIEW_STAGES
from writebench_dagster.assets.names import Names
from writebench_dagster.assets.pick import pick_op
from writebench_dagster.store.rows import STAGES

_FREE = (*BOARD_STAGES, *VIEW_STAGES)
# The ledger makes a repeat free, and a crashed run has no finished step to start from.
_RUN_TAGS = {"dagster/retry_strategy": "ALL_STEPS"}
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
    jobs: dict[str, Any] = {
        job: dg.define_asset_job(
            names.of(job),
            [names.key(stage) for stage in stages],
            description=about,
            executor_def=dg.in_process_executor,
            run_tags=_RUN_TAGS,
        )
        for job, (stages, about) in JOBS.items()
    }
    return jobs | {"pick": _pick_job(names)}


def _pick_job(names: Names) -> dg.JobDefinition:
    race = pick_op(names)

    @dg.job(
        name=names.of("pick"),
        description="Race the models to find the best, for a part of a refresh's cost. Publishes nothing.",
        executor_def=dg.in_process_executor,
        run_tags=_RUN_TAGS,
    )
    def pick() -> None:
        race()

    return pick

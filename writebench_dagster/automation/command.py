"""Carry out plans as Dagster runs in this process, so that they show in the UI."""

from collections.abc import Sequence

import dagster as dg

from writebench_dagster.assets.graph import BOARD_STAGES
from writebench_dagster.assets.liveness import fail_lost_runs
from writebench_dagster.assets.names import Names
from writebench_dagster.automation.instance import open_instance
from writebench_dagster.automation.launches import ranges, sync_partitions
from writebench_dagster.engine.caller import Caller
from writebench_dagster.engine.job import Job
from writebench_dagster.engine.planner import Plan

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def materialize(definitions: dg.Definitions, plans: Sequence[Plan], caller: Caller) -> dict[str, list[Job]]:
    """Returns the jobs that were run, by suite."""
    done: dict[str, list[Job]] = {}
    with open_instance(caller.workspace) as instance:
        fail_lost_runs(instance, caller.workspace)

        def execute(names: Names, job: str, stages: Sequence[str], tags: dict[str, str]) -> bool:
            """Says whether the board was published."""
            try:
                result = definitions.resolve_job_def(names.of(job)).execute_in_process(
                    _QUIET,
                    instance,
                    asset_selection=[names.key(stage) for stage in stages],
                    tags={**tags, "dagster/max_retries": "0"},
                )
            except dg.Failure:  # the caller knows the cause, and the run is tagged with it
                return False
            except dg.DagsterExecutionInterruptedError:
                raise KeyboardInterrupt from None
            published = (event.asset_key for event in result.get_asset_materialization_events())
            return names.key("leaderboard") in published

        for plan in plans:
            names, is_published = Names(plan.bench.name), False
            launches = ranges(plan, sync_partitions(instance, names, plan.bench))
            done[names.suite] = [job for job, _ in launches]
            for job, tags in launches:
                before = ("prompts",) if "drafts" in job.stages else ()
                after = BOARD_STAGES if job is launches[-1][0] else ()
                is_published = execute(names, "refresh", (*before, *job.stages, *after), tags)
            if not is_published:
                execute(names, "publish", BOARD_STAGES, {})
    return done

"""Run a job's stages."""

from collections.abc import Collection

from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.caller import Caller
from writebench_dagster.engine.drafts import write_drafts
from writebench_dagster.engine.job import Job
from writebench_dagster.engine.judgments import judge_drafts
from writebench_dagster.engine.matchups import judge_matchups
from writebench_dagster.engine.planner import plan
from writebench_dagster.engine.publish import publish
from writebench_dagster.engine.rows import Coverage
from writebench_dagster.store.boards import Board
from writebench_dagster.store.tables import Row

_LOOPS = {"drafts": write_drafts, "judgments": judge_drafts, "matchups": judge_matchups}


def run_stage(job: Job, stage: str, caller: Caller) -> dict[tuple[str, int], Coverage]:
    """How far each partition has got afterwards, by model name and iteration."""
    job.bench.workspace.keep_suite_data(job.bench.name)
    return caller.run(_LOOPS[stage](job, caller))


def refresh(bench: Bench, caller: Caller, names: Collection[str] = (), skip: Collection[str] = ()) -> Board:
    """Do all that is missing or stale, less the stages in `skip`, and publish. No Dagster run records it."""
    job = plan(bench, names, caller.retry_failed).job()
    for stage in job.stages if job.models else ():
        if stage not in skip:
            run_stage(job, stage, caller)
    return publish(bench)


def store_prompts(bench: Bench) -> list[Row]:
    bench.workspace.keep_suite_data(bench.name)
    rows = [
        {
            "prompt_id": p.id,
            "category": p.category,
            "title": p.title,
            "text": p.text,
            "modifiers": list(p.modifiers),
        }
        for p in bench.prompts.values()
    ]
    bench.workspace.tables.write(f"tables/{bench.name}/prompts.parquet", "prompts", rows)
    return rows

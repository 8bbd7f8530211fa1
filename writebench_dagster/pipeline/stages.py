"""Run a job's stages."""

from writebench_dagster.calls.caller import Caller
from writebench_dagster.pipeline.drafts import write_drafts
from writebench_dagster.pipeline.job import Job, Reached
from writebench_dagster.pipeline.judgments import judge_drafts
from writebench_dagster.pipeline.matchups import judge_matchups
from writebench_dagster.pipeline.panel_trial import judges_on_trial

_STAGES = {"drafts": write_drafts, "judgments": judge_drafts, "matchups": judge_matchups}


def run_stage(job: Job, stage: str, caller: Caller) -> Reached:
    job.setup.data.pin()
    caller.batcher.on_trial = judges_on_trial(job, caller)
    return caller.run(_STAGES[stage](job, caller))

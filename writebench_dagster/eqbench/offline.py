"""Run the stages on what is in hand, with no call."""

from collections.abc import Sequence

from writebench_dagster.calls.caller import Caller
from writebench_dagster.models.writers import Writer
from writebench_dagster.pipeline.job import Job
from writebench_dagster.pipeline.pairing import admit_arrivals
from writebench_dagster.pipeline.stages import run_stage
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.rows import STAGES
from writebench_dagster.workspace.opened import OpenWorkspace
from writebench_dagster.workspace.setup import SuiteSetup

MODELS_AT_ONCE = 16  # a stage holds all of its job's rows in memory


def settle(
    workspace: OpenWorkspace, setup: SuiteSetup, writers: Sequence[Writer], stages: Sequence[str] = STAGES
) -> None:
    """Make these writers' rows from the imported records. What they do not answer stays to be done."""
    caller = Caller(workspace.store, workspace.budget("import"), allows=lambda request: False)
    for stage in stages:
        if stage == "matchups" and setup.pairing:
            # All arrive first, so that each pair goes to a log that is still to be judged.
            with setup.store.lock():
                admit_arrivals(Job(setup, tuple(writers), setup.iterations), Snapshot(setup))
        for start in range(0, len(writers), MODELS_AT_ONCE):
            run_stage(
                Job(setup, tuple(writers[start : start + MODELS_AT_ONCE]), setup.iterations), stage, caller
            )

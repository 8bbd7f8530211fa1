"""Price a plan with a dry run: the real stages run, on stand-in texts, and no call is made."""

from writebench_dagster.calls.dry_run import DryRunCaller, stand_in
from writebench_dagster.calls.outcomes import Purpose
from writebench_dagster.models.judges import VERDICT_TOKENS
from writebench_dagster.models.writers import Writer
from writebench_dagster.pipeline.assignment import assign_judges
from writebench_dagster.pipeline.job import Job
from writebench_dagster.pipeline.matchups import PairJudging
from writebench_dagster.pipeline.pairing import open_iterations
from writebench_dagster.pipeline.picked_pairs import count_picked_pairs
from writebench_dagster.pipeline.planner import Plan
from writebench_dagster.pipeline.stages import run_stage
from writebench_dagster.providers.types import Request
from writebench_dagster.records import Message
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.workspace.setup import SuiteSetup


def estimate_plan(plan: Plan, caller: DryRunCaller) -> None:
    """Add the plan's calls to the caller's tallies."""
    job = plan.job()
    for stage in ("drafts", "judgments"):
        if job.writers and stage in job.stages:
            run_stage(job, stage, caller)
    if job.writers and job.setup.pairing:
        for writer in job.writers:
            assign_judges(plan.snapshot, writer)
        caller.run(PairJudging(job, caller).judge_recorded(plan.snapshot))
        _estimate_unchosen_pairs(job, plan.snapshot, caller)


def estimate_pairs(
    setup: SuiteSetup, owner: Writer, typical: Message, calls: int, caller: DryRunCaller
) -> None:
    """Add this many pairwise calls to the caller's tallies, shared evenly among the panel."""
    judges, purpose = setup.roster.pair_judges, Purpose(setup.name, "matchups", owner.name)
    for number, judge in enumerate(judges):
        if share := len(range(number, calls, len(judges))):
            caller.would_pay(Request(judge, (typical,)), purpose, VERDICT_TOKENS, share)


def _estimate_unchosen_pairs(job: Job, snapshot: Snapshot, caller: DryRunCaller) -> None:
    from writebench_dagster.rating.schedule import expected_calls

    setup, pairing = job.setup, job.setup.pairing
    assert pairing
    prompts = [prompt for prompt in setup.prompts.values() if prompt.id not in pairing.skipped_prompts]
    present = [w for w in snapshot.writers if w and (w.key in snapshot.arrived or w in job.writers)]
    text = stand_in(setup.suite.turn_tokens)
    for opponents, writer in enumerate(present if prompts else ()):
        if not opponents or writer not in job.writers or setup.roster.is_passive(writer):
            continue
        earlier = (c for stage in ("drafts", "judgments") for c in snapshot.coverage(writer, stage).values())
        is_open, recorded = bool(open_iterations(snapshot, writer)), len(snapshot.live_pairs(writer.key))
        is_played_out = pairing.protocol.is_fixed and recorded and snapshot.pair_logs[writer.key].closed
        if is_open or not (is_played_out or all(coverage.is_settled for coverage in earlier)):
            size = (opponents, len(prompts), len(setup.iterations))
            calls = expected_calls(pairing.protocol.name, pairing.calls, *size) - recorded
            calls -= count_picked_pairs(snapshot, writer.key, [each.key for each in present[:opponents]])
            estimate_pairs(setup, writer, pairing.message(prompts[0], text, text), calls, caller)

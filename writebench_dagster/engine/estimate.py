"""Price a plan by rehearsing it: the real stages run, on stand-in texts, and no call is made."""

from collections.abc import Iterable

from writebench_dagster.engine.caller import Caller, stand_in
from writebench_dagster.engine.evidence import Evidence
from writebench_dagster.engine.job import Job
from writebench_dagster.engine.matchups import VERDICT_TOKENS, Referee
from writebench_dagster.engine.outcomes import Purpose
from writebench_dagster.engine.pairing import deal_pairs, open_iterations
from writebench_dagster.engine.planner import Plan
from writebench_dagster.engine.sender import key_fault, unknown_price
from writebench_dagster.engine.stages import run_stage
from writebench_dagster.errors import InputError
from writebench_dagster.providers.prices import has_price
from writebench_dagster.providers.types import Model, Request


def rehearse(plan: Plan, caller: Caller) -> None:
    """Add the plan's calls to the caller's tallies. Its workspace must be a rehearsal."""
    assert caller.workspace.rehearsal
    job = plan.job()
    for stage in ("drafts", "judgments"):
        if job.models and stage in job.stages:
            run_stage(job, stage, caller)
    if job.models and job.bench.pairing:
        for model in job.models:
            deal_pairs(plan.evidence, model)
        caller.run(Referee(job, caller).judge_recorded(plan.evidence))
        _add_unchosen_pairs(job, plan.evidence, caller)


def _add_unchosen_pairs(job: Job, evidence: Evidence, caller: Caller) -> None:
    from writebench_dagster.rating.schedule import expected_calls

    bench, pairing = job.bench, job.bench.pairing
    assert pairing
    prompts = [prompt for prompt in bench.prompts.values() if prompt.id not in pairing.skipped_prompts]
    text, opponents = stand_in(bench.suite.turn_tokens), 0
    for key, model in zip(evidence.keys, evidence.models, strict=True):
        if model is None or not prompts or (key not in evidence.arrived and model not in job.models):
            continue
        is_unfinished = any(
            not coverage.is_settled
            for stage in ("drafts", "judgments")
            for coverage in evidence.coverage(model, stage).values()
        )
        is_open = open_iterations(evidence, model) or is_unfinished
        if model in job.models and not model.config.frozen and opponents and is_open:
            whole = expected_calls(
                pairing.protocol, pairing.calls, opponents, len(prompts), len(bench.iterations)
            )
            has_closed = (
                key in evidence.books and evidence.books[key].closed and not open_iterations(evidence, model)
            )
            recorded = len(evidence.live_pairs(key))
            calls = (
                0 if has_closed and recorded and pairing.protocol == "eqbench" else max(whole - recorded, 0)
            )
            for number, judge in enumerate(bench.pair_judges):
                if share := len(range(number, calls, len(bench.pair_judges))):
                    request = Request(judge, (pairing.message(prompts[0], text, text),))
                    caller.would_pay(
                        request, Purpose(bench.name, "matchups", model.name), VERDICT_TOKENS, share
                    )
        opponents += 1


def check_callable(caller: Caller, models: Iterable[Model], needs_keys: bool = True) -> None:
    """Raise, before any call, what would stop the calls to these models."""
    faults = []
    for model in models:
        if caller.sender.budget.is_set and not has_price(model):
            faults.append(unknown_price(model))
        if needs_keys and (fault := key_fault(caller.workspace, model)):
            faults.append(fault)
    if faults:
        raise InputError("\n".join(dict.fromkeys(faults)))

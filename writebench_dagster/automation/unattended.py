"""The sensors and the schedule that start work. Only the one that spends nothing is on by default."""

import json
import time
import uuid
from collections.abc import Sequence
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import dagster as dg

from writebench_dagster.assets.holding import is_held
from writebench_dagster.assets.liveness import fail_lost_runs
from writebench_dagster.assets.names import Names
from writebench_dagster.automation.launches import ranges, sync_partitions
from writebench_dagster.automation.statuses import sync_statuses
from writebench_dagster.config.schema import Automation
from writebench_dagster.pipeline.planner import Need, Plan, plan
from writebench_dagster.pipeline.waiting import waiting_launches
from writebench_dagster.records import fingerprint
from writebench_dagster.resources.models import BUDGET_TAG
from writebench_dagster.workspace.opened import OpenWorkspace

TICK_SECONDS = 10
REPUBLISH_AFTER_SECONDS = 600  # when a publishing run has failed
NEEDS_BUDGET = "Unattended runs need a budget. Set budget_usd at the top of writebench.toml."


def publish_sensor(names: Names, job: Any) -> dg.SensorDefinition:
    @dg.sensor(
        name=names.of("republish"),
        job=job,
        description="Adds the config's models as partitions, and republishes when results change. Free.",
        minimum_interval_seconds=TICK_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
        required_resource_keys={names.store.key},
    )
    def republish(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        with names.store.of(context).open() as workspace:
            setup = workspace.setup(names.suite)
            sync_partitions(context.instance, names, setup)
            fail_lost_runs(context.instance, workspace)
            if workspace.store.ledger.is_busy_with(names.suite) or is_held(
                context.instance, workspace, names
            ):
                return dg.SkipReason("A run is at work on this suite.")
            now = plan(setup)
            sync_statuses(context.instance, names, now.snapshot)
            if workspace.store.batches.out(names.suite) or waiting_launches(setup):
                return dg.SkipReason("Work is waiting for a batch.")
            seen, asked_at = json.loads(context.cursor or '["", 0]')
            if not (now.snapshot.places or setup.store.boards.numbers()):
                # Without its prompts materialized, the UI would warn before the first draft.
                return dg.RunRequest(
                    run_key=setup.fingerprints.prompts,
                    asset_selection=[names.key("prompts")],
                    asset_check_keys=[],
                )
            # A change is always acted on, since `writebench run` publishes the board and not the report.
            if seen == now.snapshot.fingerprint and (
                now.is_published or time.time() < asked_at + REPUBLISH_AFTER_SECONDS
            ):
                return dg.SkipReason("Nothing has changed.")
            context.update_cursor(json.dumps([now.snapshot.fingerprint, time.time()]))
            return dg.RunRequest()

    return republish


def new_models_sensor(names: Names, job: Any, automation: Automation, iterations: int) -> dg.SensorDefinition:
    @dg.sensor(
        name=names.of("new_models"),
        job=job,
        description="Runs each model that is added to the config. Spends money, within one budget_usd a day.",
        minimum_interval_seconds=TICK_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING
        if automation.new_models
        else dg.DefaultSensorStatus.STOPPED,
        required_resource_keys={names.store.key},
    )
    def new_models(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        with names.store.of(context).open() as workspace:
            if reason := _why_not(workspace, "new_models"):
                return dg.SensorResult(skip_reason=reason)
            budget = workspace.config.budget_usd
            now, scope = plan(workspace.setup(names.suite)), _day(workspace, time.time())
            # One try a day for each model, and another whenever its entry or the budget is edited.
            tried = set(json.loads(context.cursor or "[]"))
            fingerprints = {
                fingerprint(scope, budget, need.writer.config.model_dump_json())[:8]: need
                for need in _unranked(now)
            }
            needs = [need for each, need in fingerprints.items() if each not in tried]
            requests = _requests(context.instance, workspace, names, now, needs, scope, iterations)
        skip = None if requests else "There is no new model."
        return dg.SensorResult(requests, skip_reason=skip, cursor=json.dumps(sorted(fingerprints)))

    return new_models


def nightly_schedule(
    names: Names, job: Any, automation: Automation, iterations: int
) -> dg.ScheduleDefinition:
    hour, minute = map(int, automation.time.split(":"))

    @dg.schedule(
        name=names.of("nightly"),
        job=job,
        cron_schedule=f"{minute} {hour} * * *",
        execution_timezone=automation.timezone,
        description="Runs all that is missing, failed or stale. Spends money, within one budget_usd a night.",
        default_status=dg.DefaultScheduleStatus.RUNNING
        if automation.nightly
        else dg.DefaultScheduleStatus.STOPPED,
        required_resource_keys={names.store.key},
    )
    def nightly(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        with names.store.of(context).open() as workspace:
            if reason := _why_not(workspace, "nightly"):
                return dg.SkipReason(reason)
            now = plan(workspace.setup(names.suite))
            scope = _day(workspace, context.scheduled_execution_time.timestamp())
            requests = _requests(context.instance, workspace, names, now, now.needs, scope, iterations)
        return requests or dg.SkipReason("Nothing is missing, failed or stale.")

    return nightly


def _why_not(workspace: OpenWorkspace, switch: str) -> str | None:
    """A `false` that is written in the config wins over the switch in the UI."""
    if workspace.config.automation.model_dump(exclude_unset=True).get(switch) is False:
        return (
            f"writebench.toml has {switch} = false under [automation]. Remove that line, or set it to true."
        )
    return NEEDS_BUDGET if workspace.config.budget_usd is None else None


def _unranked(now: Plan) -> list[Need]:
    """Find the models with no place on the board yet. A new panel or more prompts wait for the night."""
    board = now.setup.store.boards.last_published()
    ranked = {board.models[row.model].key for row in board.rows if row.rank} if board else set()
    is_passive = now.setup.roster.is_passive
    return [need for need in now.needs if need.writer.key not in ranked and not is_passive(need.writer)]


def _day(workspace: OpenWorkspace, moment: float) -> str:
    return (
        f"unattended {datetime.fromtimestamp(moment, ZoneInfo(workspace.config.automation.timezone)).date()}"
    )


def _requests(
    instance: dg.DagsterInstance,
    workspace: OpenWorkspace,
    names: Names,
    now: Plan,
    needs: Sequence[Need],
    scope: str,
    iterations: int,
) -> list[dg.RunRequest]:
    if len(now.setup.iterations) > iterations:
        raise dg.Failure(f"suites.{names.suite}.iterations has been raised. Reload the code location.")
    has_workers = workspace.config.cluster is not None
    launches = ranges(now, sync_partitions(instance, names, now.setup), needs, one_model_each=has_workers)
    # A tick's several runs need keys. They are never reused: the ledger, not the key, prevents repeats.
    return [dg.RunRequest(uuid.uuid4().hex, tags={**tags, BUDGET_TAG: scope}) for _, tags in launches]

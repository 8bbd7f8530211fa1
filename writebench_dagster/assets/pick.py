"""The race, as an op. It stores no table, so it is no asset."""

from collections.abc import Iterator
from dataclasses import asdict

import dagster as dg
from pydantic import Field

from writebench_dagster.assets.history import drop_run_tags
from writebench_dagster.assets.liveness import CALLER_TAG, stoppable, tagged_with_lease
from writebench_dagster.assets.names import CAUSE_TAG, Names
from writebench_dagster.board.race_words import narrated
from writebench_dagster.board.recommendation import recommend
from writebench_dagster.pipeline.planner import plan_suites
from writebench_dagster.pipeline.race import DEFAULT_WITHIN, Race


class PickConfig(dg.Config):
    within: float = Field(
        DEFAULT_WITHIN, ge=0, le=100, description="How far below the best score the winner may be, in points."
    )
    models: list[str] = Field([], description="Race only these. Empty is all of them.")


def pick_op(names: Names) -> dg.OpDefinition:
    @dg.op(
        name=names.of("race"),
        out=dg.Out(dg.Nothing),
        required_resource_keys={names.store.key, names.models.key},
    )
    def pick(context: dg.OpExecutionContext, config: PickConfig) -> Iterator[dg.Output[None]]:
        instance, run_id = context.instance, context.run.run_id
        drop_run_tags(instance, context.run, [CAUSE_TAG])
        with names.store.of(context).open() as workspace:
            caller = names.models.of(context).caller(workspace, context.run)
            (plan,) = plan_suites(workspace, [names.suite], config.models, retry_failed=False)
            with tagged_with_lease(instance, run_id, workspace, CALLER_TAG), stoppable(context, caller):
                race = Race(plan, config.within, caller)
                for line in narrated(race):
                    context.log.info(line)
            found, total = recommend(race), caller.total
        words = " ".join([found.verdict, *found.notes])
        context.log.info(words)
        shown = asdict(found) | {"calls": total.calls, "failed": total.failed, "cost_usd": total.cost_usd}
        metadata = {name: list(each) if isinstance(each, tuple) else each for name, each in shown.items()}
        if (halts := caller.halts.causes) or found.reason == "missing":
            instance.add_run_tags(run_id, {CAUSE_TAG: halts[0].cause if halts else "failed_calls"})
            raise dg.Failure(" ".join([*(h.message for h in halts), words]), metadata, allow_retries=False)
        yield dg.Output(None, metadata=metadata)

    return pick

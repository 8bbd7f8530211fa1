"""Do whatever is missing or stale."""

from collections.abc import Sequence
from dataclasses import replace

from writebench_dagster.api.boards import boards_of
from writebench_dagster.api.records import Estimate, RunResult, Terms, spending_fields
from writebench_dagster.api.spending import Work, estimate, spend
from writebench_dagster.board.served import served_warnings
from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.dry_run import DryRunCaller
from writebench_dagster.calls.outcomes import Tally
from writebench_dagster.config.load import Settings
from writebench_dagster.pipeline.estimate import estimate_plan
from writebench_dagster.pipeline.job import Job
from writebench_dagster.pipeline.planner import Plan, plan_suites
from writebench_dagster.providers.types import Model
from writebench_dagster.workspace.opened import OpenWorkspace


class Refresh(Work[tuple[str, ...]]):
    def __init__(self, suites: Sequence[str], models: Sequence[str], retry_failed: bool) -> None:
        self._selection = suites, models, retry_failed
        self._plans: dict[OpenWorkspace, list[Plan]] = {}

    def may_call(self, workspace: OpenWorkspace) -> list[Model]:
        needs = [(plan.setup.roster, need) for plan in self._planned(workspace) for need in plan.needs]
        writers = [model for _, need in needs if need.stage == "drafts" for model in need.writer.called]
        return list(dict.fromkeys([*writers, *(judge for roster, _ in needs for judge in roster.panel)]))

    def dry_run(self, workspace: OpenWorkspace, caller: DryRunCaller) -> str:
        plans = self._planned(workspace)
        for plan in plans:
            estimate_plan(plan, caller)
        caller.untouched = Tally.of(plan.left_alone([plan.job()]) for plan in plans)
        return ""

    def perform(self, workspace: OpenWorkspace, caller: Caller) -> tuple[str, ...]:
        """Carry out the plans, and name their suites."""
        plans = self._planned(workspace)
        for plan in plans:
            plan.setup.data.pin()
        workspace.keep_checkpoints()
        done: dict[str, list[Job]] = {}
        if due := [plan for plan in plans if plan.is_due]:
            # A run with nothing to do need not wait for Dagster.
            from writebench_dagster.automation.command import carry_out

            done = carry_out(workspace, due, caller)
        caller.untouched = Tally.of(plan.left_alone(done.get(plan.setup.name, [])) for plan in plans)
        return tuple(plan.setup.name for plan in plans)

    def _planned(self, workspace: OpenWorkspace) -> list[Plan]:
        if workspace not in self._plans:
            self._plans[workspace] = plan_suites(workspace, *self._selection)
        return self._plans[workspace]


def estimate_run(settings: Settings, suites: Sequence[str], models: Sequence[str], terms: Terms) -> Estimate:
    return estimate(settings, Refresh(suites, models, terms.retry_failed), terms)


def run(settings: Settings, suites: Sequence[str], models: Sequence[str], terms: Terms) -> RunResult:
    names, spending = spend(settings, Refresh(suites, models, terms.retry_failed), terms)
    boards = filter(None, (boards_of(settings, name).read() for name in names or ()))
    served = (warning for board in boards for warning in served_warnings(board.models.values(), board.panel))
    spending = replace(spending, warnings=(*spending.warnings, *dict.fromkeys(served)))
    return RunResult(**spending_fields(spending), suites=names or ())

"""Do whatever is missing or stale."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from writebench_dagster.api.batches import abandon, awaited, collect, described, wait_for_one
from writebench_dagster.api.boards import boards_of
from writebench_dagster.api.records import Estimate, Observer, RunResult, Terms, spending_fields
from writebench_dagster.api.spending import Work, estimate, spend
from writebench_dagster.board.served import served_warnings
from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.dry_run import DryRunCaller
from writebench_dagster.calls.outcomes import Tally
from writebench_dagster.config.load import Settings
from writebench_dagster.pipeline.estimate import estimate_plan
from writebench_dagster.pipeline.job import Job
from writebench_dagster.pipeline.planner import Plan, plan_suites
from writebench_dagster.pipeline.waiting import end_launch
from writebench_dagster.providers.types import Model
from writebench_dagster.store.files import JOURNAL
from writebench_dagster.workspace.opened import OpenWorkspace


@dataclass(frozen=True)
class Patience:
    """What a run does about batches."""

    waits: bool = True
    abandons: Sequence[str] = ()  # their ids
    observer: Observer = field(default_factory=Observer)


class Refresh(Work[tuple[str, ...]]):
    can_wait = True

    def __init__(
        self,
        suites: Sequence[str],
        models: Sequence[str],
        retry_failed: bool,
        patience: Patience | None = None,
    ) -> None:
        self._selection, self._patience = (suites, models, retry_failed), patience or Patience()
        self._plans: dict[OpenWorkspace, list[Plan]] = {}
        self.waiting, self.why_waiting = 0, ""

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
        if workspace.settings.accepts_lost_ledger:
            workspace.store.start_new_ledger()
        if workspace.store.files.read(JOURNAL):
            caller.halts.note(JOURNAL, "error", "A `forget` was interrupted. Run it again to finish it.")
        for plan in plans:
            plan.setup.data.pin()
        workspace.keep_checkpoints()
        suites, patience = tuple(plan.setup.name for plan in plans), self._patience
        if patience.abandons:
            abandon(caller, patience.abandons)
        collect(caller)
        due = [plan for plan in plans if plan.is_due]
        try:
            done = _carry_out(workspace, due, caller)
            reused = {purpose: tally.reused for purpose, tally in caller.tallies.items()}
            while patience.waits and (caller.waiting.calls or awaited(caller, suites)):
                if not wait_for_one(caller, suites, patience.observer):
                    break
                caller.begin_again()
                _carry_out(workspace, due, caller)
        except KeyboardInterrupt:
            for plan in due:
                end_launch(plan.job())  # or a daemon would go on spending
            raise
        for purpose, tally in caller.tallies.items():  # a later pass finds only what this run has paid for
            tally.reused = reused.get(purpose, 0)
        caller.untouched = Tally.of(plan.left_alone(done.get(plan.setup.name, [])) for plan in plans)
        self._note_waiting(caller, suites)
        return suites

    def _note_waiting(self, caller: Caller, suites: Sequence[str]) -> None:
        batches = awaited(caller, suites)
        self.waiting = max(len(caller.waiting.calls), sum(batch.size for batch in batches))
        self.why_waiting = f" Waiting for {described(batches)}." if batches else ""
        for batch in batches:
            if fault := caller.collector.last_fault.get(batch.id):
                caller.halts.note(batch.id, "waiting", fault)

    def _planned(self, workspace: OpenWorkspace) -> list[Plan]:
        if workspace not in self._plans:
            self._plans[workspace] = plan_suites(workspace, *self._selection)
        return self._plans[workspace]


def _carry_out(workspace: OpenWorkspace, due: Sequence[Plan], caller: Caller) -> dict[str, list[Job]]:
    if not due:  # a run with nothing to do need not wait for Dagster
        return {}
    from writebench_dagster.automation.command import carry_out

    return carry_out(workspace, due, caller)


def estimate_run(settings: Settings, suites: Sequence[str], models: Sequence[str], terms: Terms) -> Estimate:
    return estimate(settings, Refresh(suites, models, terms.retry_failed), terms)


def run(
    settings: Settings,
    suites: Sequence[str],
    models: Sequence[str],
    terms: Terms,
    wait: bool = True,
    abandon: Sequence[str] = (),
) -> RunResult:
    work = Refresh(suites, models, terms.retry_failed, Patience(wait, abandon, terms.observer))
    names, spending = spend(settings, work, terms)
    spending = replace(spending, summary=spending.summary + work.why_waiting)
    boards = filter(None, (boards_of(settings, name).shown() for name in names or ()))
    served = (warning for board in boards for warning in served_warnings(board.models.values(), board.panel))
    spending = replace(spending, warnings=(*spending.warnings, *dict.fromkeys(served)))
    return RunResult(**spending_fields(spending), suites=names or (), waiting=work.waiting)

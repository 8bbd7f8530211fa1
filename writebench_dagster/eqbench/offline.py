"""Run the stages on what is in hand, with no call."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from writebench_dagster.engine.bench import STAGES, Bench
from writebench_dagster.engine.caller import Caller
from writebench_dagster.engine.evidence import Evidence
from writebench_dagster.engine.job import Job
from writebench_dagster.engine.outcomes import Outcome, Purpose
from writebench_dagster.engine.pairing import admit_arrivals
from writebench_dagster.engine.stages import run_stage
from writebench_dagster.engine.workspace import Workspace
from writebench_dagster.providers.types import Model, Request
from writebench_dagster.records import Answer

T = TypeVar("T")
MODELS_AT_ONCE = 16  # a stage holds all of its job's rows in memory


class SelectiveCaller(Caller):
    """Pays only for the requests that `allows` accepts. The ledger still answers the others."""

    def __init__(self, workspace: Workspace, allows: Callable[[Request], bool]) -> None:
        super().__init__(workspace, workspace.budget("interop"))
        self.allows = allows

    async def ask(
        self,
        request: Request,
        purpose: Purpose,
        read: Callable[[Answer], T],
        usual_tokens: int = 1000,
        may_call: bool = True,
    ) -> Outcome[T]:
        return await super().ask(request, purpose, read, usual_tokens, may_call and self.allows(request))


def settle(bench: Bench, models: Sequence[Model], stages: Sequence[str] = STAGES) -> None:
    """Make these models' rows from the imported records. What they do not answer stays to be done."""
    caller, iterations = SelectiveCaller(bench.workspace, lambda _: False), tuple(bench.iterations)
    caller.sender.stop("import", "An import makes no call.")
    for stage in stages:
        if stage == "matchups" and bench.pairing:
            # All arrive first, so that each pair goes to a book that is still to be judged.
            with bench.workspace.lease.lock(bench.name):
                admit_arrivals(Job(bench, tuple(models), iterations), Evidence(bench))
        for start in range(0, len(models), MODELS_AT_ONCE):
            run_stage(Job(bench, tuple(models[start : start + MODELS_AT_ONCE]), iterations), stage, caller)

"""What is missing or stale. The command line, the sensor and the schedule all ask here."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from writebench_dagster.engine.bench import STAGES, Bench
from writebench_dagster.engine.evidence import Evidence
from writebench_dagster.engine.job import Job
from writebench_dagster.engine.outcomes import Tally
from writebench_dagster.engine.pairing import open_iterations
from writebench_dagster.engine.workspace import Workspace
from writebench_dagster.errors import InputError, StorageError
from writebench_dagster.providers.types import Model


@dataclass(frozen=True)
class Need:
    """A model's unfinished iterations, from the first stage that any of them needs."""

    model: Model
    iterations: frozenset[int]
    stage: str


@dataclass(frozen=True)
class Plan:
    bench: Bench
    evidence: Evidence
    needs: list[Need]
    named: frozenset[str]

    def job(self, needs: Sequence[Need] | None = None) -> Job:
        """One job that covers these needs, or all of them."""
        needs = self.needs if needs is None else needs
        iterations = [iteration for need in needs for iteration in need.iterations] or [1]
        start = min((STAGES.index(need.stage) for need in needs), default=0)
        span = tuple(range(min(iterations), max(iterations) + 1))
        return Job(self.bench, tuple(need.model for need in needs), span, STAGES[start:], self.named)

    def left_alone(self, jobs: Sequence[Job]) -> Tally:
        """The stored answers, and the calls given up, in the chosen partitions that these jobs skip."""
        worked = {(m.key, i, stage) for job in jobs for m, i in job.partitions for stage in job.stages}
        skipped = [
            coverage
            for model in self.bench.models
            if not self.named or model.name in self.named
            for stage in STAGES
            for iteration, coverage in self.evidence.coverage(model, stage).items()
            if (model.key, iteration, stage) not in worked
        ]
        return Tally(reused=sum(c.calls for c in skipped), failed=sum(c.given_up for c in skipped))

    @property
    def is_published(self) -> bool:
        """Whether the board already shows all that is stored."""
        try:
            return (self.bench.boards.read() or {}).get("stamp") == self.evidence.stamp
        except StorageError:
            return False


def plan(bench: Bench, names: Collection[str] = (), retry_failed: bool = False) -> Plan:
    """`names` limits the plan to those models."""
    bench.check()
    chosen = [bench.model_named(name) for name in names]
    named = frozenset(model.name for model in chosen)
    served = {(m.config.id, m.config.provider, m.config.revision) for m in chosen if bench.is_held(m)}
    if len({revision[:2] for revision in served}) < len(served):
        raise InputError("An endpoint serves one revision at a time. Name the one that it is serving now.")
    evidence, needs = Evidence(bench), []
    for model in bench.models:
        if not named or model.name in named:
            unfinished = unfinished_partitions(evidence, model, model.name in named, retry_failed)
            if stage := next((stage for stage in STAGES if unfinished[stage]), None):
                needs.append(Need(model, frozenset().union(*unfinished.values()), stage))
    return Plan(bench, evidence, needs if named else needs + _awaiting_opponents(evidence, needs), named)


def _awaiting_opponents(evidence: Evidence, needs: Sequence[Need]) -> list[Need]:
    """Models with calls to spare, whose earlier opponents are about to get more drafts."""
    drafting = [evidence.index[need.model.key] for need in needs if need.stage == "drafts"]
    planned, bench = {need.model.key for need in needs}, evidence.bench
    return [
        Need(model, frozenset(bench.iterations), "matchups")
        for model in bench.models
        if model.key not in planned and evidence.index[model.key] > min(drafting, default=len(evidence.keys))
        if model.key in evidence.books and evidence.books[model.key].ran_out_at is not None
    ]


def unfinished_partitions(
    evidence: Evidence, model: Model, is_named: bool = False, retry_failed: bool = False
) -> dict[str, set[int]]:
    """By stage, the iterations that a run would work on."""
    bench = evidence.bench
    unfinished = {
        stage: {
            iteration
            for iteration, coverage in evidence.coverage(model, stage).items()
            if not (coverage.is_settled and coverage.is_tidy) or (retry_failed and coverage.given_up)
        }
        for stage in STAGES
    }
    if bench.is_held(model):
        drafts = evidence.coverage(model, "drafts")
        if is_named:
            unfinished["drafts"] |= {iteration for iteration in drafts if drafts[iteration].absent}
        else:
            unfinished["drafts"] = {
                iteration
                for iteration, coverage in drafts.items()
                # Judgments of drafts that are gone mean a lost file, which the ledger can fill for free.
                if not coverage.is_tidy or (coverage.pending and iteration in unfinished["judgments"])
            }
    if bench.pairing:
        unfinished["matchups"] |= set(open_iterations(evidence, model))
    return unfinished


def plan_suites(
    workspace: Workspace, suites: Sequence[str], names: Sequence[str], retry_failed: bool
) -> list[Plan]:
    """A plan for each of these suites, or for all. A named model need be in only one of them."""
    benches = [workspace.bench(suite) for suite in dict.fromkeys(suites)] or workspace.benches()
    for bench in workspace.benches():
        bench.check()
    if not any(bench.models for bench in benches):
        raise InputError("There is no model to run. Add a [[models]] entry to writebench.toml.")
    known = [{name for model in bench.models for name in (model.name, model.config.id)} for bench in benches]
    for name in names:
        if not any(name in each for each in known):
            benches[0].model_named(name)  # raises, with the nearest spelling
    own = [[name for name in names if name in each] for each in known]
    return [
        plan(bench, chosen, retry_failed)
        for bench, chosen in zip(benches, own, strict=True)
        if chosen or not names
    ]

"""What is missing or stale. The command line, the sensor and the schedule all ask here."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from writebench_dagster.calls.outcomes import Tally
from writebench_dagster.errors import InputError
from writebench_dagster.models.writers import Writer
from writebench_dagster.pipeline.job import Job
from writebench_dagster.pipeline.judge_prompts import other_judge_prompts, ranks_own_writers, remedy
from writebench_dagster.pipeline.pairing import open_iterations
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.rows import STAGES, PromptRow, RatingRow
from writebench_dagster.workspace.opened import OpenWorkspace
from writebench_dagster.workspace.setup import SuiteSetup


@dataclass(frozen=True)
class Need:
    """A writer's unfinished iterations, from the first stage that any of them needs."""

    writer: Writer
    iterations: frozenset[int]
    stage: str


@dataclass(frozen=True)
class Plan:
    setup: SuiteSetup
    snapshot: Snapshot
    needs: list[Need]
    named: frozenset[str]
    barred: Sequence[Writer] = ()  # they would be ranked against judgments from another prompt

    def job(self, needs: Sequence[Need] | None = None) -> Job:
        """Make one job that covers these needs, or all of them."""
        needs = self.needs if needs is None else needs
        iterations = [iteration for need in needs for iteration in need.iterations] or [1]
        start = min((STAGES.index(need.stage) for need in needs), default=0)
        span = tuple(range(min(iterations), max(iterations) + 1))
        return Job(self.setup, tuple(need.writer for need in needs), span, STAGES[start:], self.named)

    def left_alone(self, jobs: Sequence[Job]) -> Tally:
        """Count the stored answers, and the calls given up, in the chosen partitions that these jobs skip."""
        worked = {(w.key, i, stage) for job in jobs for w, i in job.partitions for stage in job.stages}
        skipped = [
            coverage
            for writer in self.setup.roster.writers
            if not self.named or writer.name in self.named
            for stage in STAGES
            for iteration, coverage in self.snapshot.coverage(writer, stage).items()
            if (writer.key, iteration, stage) not in worked
        ]
        return Tally(reused=sum(c.calls for c in skipped), failed=sum(c.given_up for c in skipped))

    @property
    def is_published(self) -> bool:
        """Whether the board already shows all that is stored."""
        board = self.setup.store.boards.read_if_sound()
        return board is not None and board.fingerprint == self.snapshot.fingerprint

    @property
    def is_due(self) -> bool:
        """Whether there is a call to make, a board to publish or a table to rebuild."""
        has_tables = all(map(self.setup.store.has_table, (PromptRow, RatingRow)))
        return bool(self.needs) or not (self.is_published and has_tables)


def plan(setup: SuiteSetup, names: Collection[str] = (), retry_failed: bool = False) -> Plan:
    """Plan one suite's work. `names` limits it to those models."""
    setup.check()
    roster = setup.roster
    chosen = [roster.writer_named(name) for name in names]
    named = frozenset(writer.name for writer in chosen)
    served = {(w.config.id, w.config.provider, w.config.revision) for w in chosen if roster.is_held(w)}
    if len({revision[:2] for revision in served}) < len(served):
        raise InputError("An endpoint serves one revision at a time. Name the one that it is serving now.")
    snapshot, needs = Snapshot(setup), []
    for writer in roster.writers:
        if not named or writer.name in named:
            unfinished = unfinished_partitions(snapshot, writer, writer.name in named, retry_failed)
            if stage := next((stage for stage in STAGES if unfinished[stage]), None):
                needs.append(Need(writer, frozenset().union(*unfinished.values()), stage))
    barred = _barred(snapshot, needs)
    needs = [need for need in needs if need.writer not in barred]
    needs += [] if named else _awaiting_opponents(snapshot, needs)
    return Plan(setup, snapshot, needs, named, barred)


def plan_suites(
    workspace: OpenWorkspace, suites: Sequence[str], names: Sequence[str], retry_failed: bool
) -> list[Plan]:
    """Plan each of these suites, or all. A named model need be in only one of them."""
    setups = [workspace.setup(suite) for suite in dict.fromkeys(suites)] or workspace.setups()
    for setup in workspace.setups():
        setup.check()
    if not any(setup.roster.writers for setup in setups):
        raise InputError("There is no model to run. Add a [[models]] entry to writebench.toml.")
    known = [{name for w in setup.roster.writers for name in (w.name, w.config.id)} for setup in setups]
    for name in names:
        if not any(name in each for each in known):
            setups[0].roster.writer_named(name)  # raises, with the nearest spelling
    own = [[name for name in names if name in each] for each in known]
    plans = [
        plan(setup, chosen, retry_failed)
        for setup, chosen in zip(setups, own, strict=True)
        if chosen or not names
    ]
    if faults := [
        f"{', '.join(writer.name for writer in each.barred)} cannot join {each.setup.name} yet. "
        + remedy(each.snapshot)
        for each in plans
        if each.barred
    ]:
        raise InputError("\n".join(faults))
    return plans


def unfinished_partitions(
    snapshot: Snapshot, writer: Writer, is_named: bool = False, retry_failed: bool = False
) -> dict[str, set[int]]:
    """Find, by stage, the iterations that a run would work on."""
    unfinished = {
        stage: {
            iteration
            for iteration, coverage in snapshot.coverage(writer, stage).items()
            if not (coverage.is_settled and coverage.is_tidy)
            or (retry_failed and coverage.given_up + coverage.squeezed)
        }
        for stage in STAGES
    }
    if snapshot.setup.roster.is_held(writer):
        drafts = snapshot.coverage(writer, "drafts")
        if is_named:
            unfinished["drafts"] |= {iteration for iteration in drafts if drafts[iteration].absent}
        else:
            pending = {iteration for iteration, coverage in drafts.items() if coverage.pending}
            # Its replies, or judgments of drafts that are gone, mean a lost file, which is filled for free.
            setup = snapshot.setup
            if pending and not setup.store.ledger.has_called(writer.name, setup.name, "drafts"):
                pending &= unfinished["judgments"]
            unfinished["drafts"] = pending | {i for i, coverage in drafts.items() if not coverage.is_tidy}
    if snapshot.setup.pairing:
        unfinished["matchups"] |= set(open_iterations(snapshot, writer))
    return unfinished


def complete_partitions(snapshot: Snapshot, writer: Writer) -> dict[str, set[int]]:
    """Find, by stage, the iterations for which neither that stage nor an earlier one has a call to make."""
    complete, done = {}, set(snapshot.setup.iterations)
    for stage in STAGES:
        done = done & {i for i, coverage in snapshot.coverage(writer, stage).items() if coverage.is_settled}
        complete[stage] = done
    if snapshot.setup.pairing:
        complete["matchups"] -= set(open_iterations(snapshot, writer))
    return complete


def _barred(snapshot: Snapshot, needs: Sequence[Need]) -> list[Writer]:
    """Find the writers whose judging would bring a second judge prompt onto a board of imports."""
    if not snapshot.setup.store.imports.index.version:
        return []
    unjudged = [
        need.writer
        for need in needs
        if not need.writer.is_imported
        if any(not c.is_settled for stage in STAGES for c in snapshot.coverage(need.writer, stage).values())
    ]
    # A board that has both already goes on working, under its warning.
    if not unjudged or ranks_own_writers(snapshot.setup):
        return []
    return unjudged if other_judge_prompts(snapshot) else []


def _awaiting_opponents(snapshot: Snapshot, needs: Sequence[Need]) -> list[Need]:
    """Find the writers with calls to spare whose earlier opponents are about to get more drafts."""
    drafting = [snapshot.index[need.writer.key] for need in needs if need.stage == "drafts"]
    planned, setup = {need.writer.key for need in needs}, snapshot.setup
    return [
        Need(writer, frozenset(setup.iterations), "matchups")
        for writer in setup.roster.writers
        if writer.key not in planned
        and snapshot.index[writer.key] > min(drafting, default=len(snapshot.keys))
        if writer.key in snapshot.pair_logs and snapshot.pair_logs[writer.key].ran_out_at is not None
    ]

"""Mark drafts or judges' answers to be made again by the next run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from writebench_dagster.api.records import Estimate, Terms
from writebench_dagster.api.spending import Work, estimate
from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.dry_run import DryRunCaller, stand_in
from writebench_dagster.config.load import Settings
from writebench_dagster.config.validation import nearest
from writebench_dagster.errors import InputError
from writebench_dagster.pipeline.estimate import estimate_pairs
from writebench_dagster.pipeline.job import Job
from writebench_dagster.pipeline.redo import Redoing, RowFilter, choose_rows, set_aside
from writebench_dagster.pipeline.stages import run_stage
from writebench_dagster.store.rows import STAGES, MatchupRow
from writebench_dagster.text.wording import counted, listed
from writebench_dagster.workspace.opened import OpenWorkspace
from writebench_dagster.workspace.setup import SuiteSetup


class Redo(Work[None]):
    """Its dry run chooses the rows and prices them. Marking them makes no call."""

    can_wait = True

    def __init__(self, suite: str | None, wanted: RowFilter) -> None:
        self._suite, self._wanted = suite, wanted
        self.chosen: dict[str, Redoing] = {}  # by suite

    def dry_run(self, workspace: OpenWorkspace, caller: DryRunCaller) -> str:
        setups = [workspace.setup(self._suite)] if self._suite else workspace.setups()
        rows = workspace.settings.with_sweeps_expanded(self._wanted.models)
        wanted = replace(self._wanted, models=_names(setups, rows, self._wanted.stage))
        prompts = {id_: None for setup in setups for id_ in setup.prompts}
        for id_ in set(wanted.prompts) - prompts.keys():
            raise InputError(f"No prompt on the board has the id {id_!r}. {nearest(id_, prompts)}")
        allows, caller.allows = caller.allows, lambda request: False
        self.chosen = {setup.name: caller.run(choose_rows(setup, wanted, caller)) for setup in setups}
        caller.allows, caller.discarded = allows, {key for each in self.chosen.values() for key in each.keys}
        caller.tallies.clear()
        caller.begin_again()
        for setup in setups:
            _price(setup, self.chosen[setup.name], caller)
        return " ".join(_described(setups, wanted.stage, self.chosen))

    def perform(self, workspace: OpenWorkspace, caller: Caller | None = None) -> None:
        for suite, redoing in self.chosen.items():
            setup = workspace.setup(suite)
            with setup.store.lock():
                # The ledger first: if the rows went first and we were killed, it would give them back.
                workspace.store.ledger.discard(redoing.keys)
                set_aside(setup, redoing)


def price_redo(settings: Settings, redo: Redo, terms: Terms) -> Estimate:
    return estimate(settings, redo, replace(terms, dry_run=True))


def mark(settings: Settings, redo: Redo) -> None:
    """Set aside what `price_redo` has chosen."""
    with OpenWorkspace(settings) as workspace:
        for suite in redo.chosen:
            if workspace.store.is_worked_on(suite):
                raise InputError(
                    f"A run is at work on {suite}, so nothing was marked. Try again when it ends."
                )
        redo.perform(workspace)


def _names(setups: Sequence[SuiteSetup], asked: Sequence[str], stage: str) -> list[str]:
    """Find whom the names or ids stand for. A judge may be named for its own answers."""
    judges = [judge for setup in setups for judge in setup.roster.panel]
    models = [
        *(w for setup in setups for w in setup.roster.writers),
        *(judges if stage != "drafts" else ()),
    ]
    names: list[str] = []
    for name in asked:
        found = {m.name for m in models if m.name == name} or {m.name for m in models if m.config.id == name}
        if not found and any(name in (judge.name, judge.config.id) for judge in judges):
            raise InputError(f"{name} is a judge. Add --stage judgments, or --stage matchups.")
        if len(found) != 1:
            raise InputError(
                f"There is no one model called {name!r}. {nearest(name, {m.name: 0 for m in models})}"
            )
        names += found
    return names


def _price(setup: SuiteSetup, redoing: Redoing, caller: DryRunCaller) -> None:
    """Count the calls that make the rows again, and those that follow from them."""
    set_aside(setup, redoing)
    pairs = redoing.lost_pairs.copy()
    pairs.update(writer.key for writer, row, _ in redoing.rows if row.table == MatchupRow.table)
    scored = [(writer, row) for writer, row, _ in redoing.rows if row.table != MatchupRow.table]
    for writer, iteration, start in dict.fromkeys(
        (writer, row.iteration, row.table) for writer, row in scored
    ):
        job = Job(setup, (writer,), (iteration,), STAGES[STAGES.index(start) : -1], frozenset([writer.name]))
        for stage in job.stages:
            run_stage(job, stage, caller)
    for owner in (
        writer for writer in setup.roster.writers if pairs[writer.key] and not setup.roster.is_passive(writer)
    ):
        assert setup.pairing
        text = stand_in(setup.suite.turn_tokens)
        typical = setup.pairing.message(next(iter(setup.prompts.values())), text, text)
        estimate_pairs(setup, owner, typical, pairs[owner.key], caller)


def _described(setups: Sequence[SuiteSetup], stage: str, chosen: Mapping[str, Redoing]) -> Iterator[str]:
    noun = stage.removesuffix("s")
    for setup in setups:
        redoing = chosen[setup.name]
        if writers := list(dict.fromkeys(writer for writer, _, _ in redoing.rows)):
            names = listed(writer.name for writer in writers)
            yield f"In {setup.name}: {counted(len(redoing.rows), noun)} of {names}."
        if lost := redoing.lost_pairs.total():
            yield f"The judgments and {counted(lost, 'matchup')} that rest on this go too."
        for held in (writer for writer in writers if stage == "drafts" and setup.roster.is_held(writer)):
            yield f"{held.name} is written again only by a run that names it, while it is being served."
    if others := sum(redoing.not_called for redoing in chosen.values()):
        yield f"No call can remake {counted(others, noun)} from a frozen model, a file or the free judge."

"""Find the best model, for a part of what a whole board costs."""

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from writebench_dagster.api.batches import collect
from writebench_dagster.api.records import Observer, Spending, Terms, spending_fields
from writebench_dagster.api.run import Refresh
from writebench_dagster.api.spending import Work, dry_run, spend
from writebench_dagster.board.race_words import narrated
from writebench_dagster.board.recommendation import Recommendation, recommend
from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.dry_run import DryRunCaller, stand_in
from writebench_dagster.calls.outcomes import Tally
from writebench_dagster.config.load import Settings
from writebench_dagster.errors import InputError
from writebench_dagster.pipeline.estimate import estimate_pairs
from writebench_dagster.pipeline.planner import Plan, plan_suites
from writebench_dagster.pipeline.race import Race, entrants
from writebench_dagster.providers.types import Model
from writebench_dagster.rating.inputs import Bools
from writebench_dagster.suites.registry import chosen_suite
from writebench_dagster.text.wording import dollars
from writebench_dagster.workspace.opened import OpenWorkspace

# As in benchmarks/pick.py on real scores: two models go to the end, and the others leave early.
_FINALIST_DRAFTS, _OTHER_DRAFTS = 54, 8


@dataclass(frozen=True, kw_only=True)
class Pick(Recommendation, Spending):
    """docs/pick.md describes the fields. A dry run has no winner, and only a dry run has a most."""

    saved_calls: int | None = None
    saved_usd: float | None = None
    most_calls: int | None = None
    most_cost_usd: float | None = None


@dataclass(frozen=True)
class Picking(Work[Recommendation]):
    suite: str
    models: list[str]
    within: float
    observer: Observer
    most: str = ""  # the worst case, in a sentence

    def may_call(self, workspace: OpenWorkspace) -> list[Model]:
        job = entrants(self._plan(workspace))
        writers = (model for writer in job.writers if job.may_draft(writer) for model in writer.called)
        return [*writers, *job.setup.roster.panel]

    def dry_run(self, workspace: OpenWorkspace, caller: DryRunCaller) -> str:
        """Follow the race as far as it is paid for, and price the usual course from there."""
        race = Race(self._plan(workspace), self.within, caller)
        standing, is_open = race.standing, race.results.is_open.copy()
        for reached in race.rounds():
            if caller.total.calls:
                break
            standing, is_open = reached, race.results.is_open.copy()
        if caller.total.calls and standing.drafts:
            _price_the_rest(race, is_open & standing.is_in[:, None], caller)
        return self.most if caller.total.calls else ""

    def perform(self, workspace: OpenWorkspace, caller: Caller) -> Recommendation:
        collect(caller)
        race = Race(self._plan(workspace), self.within, caller)
        for line in narrated(race):
            self.observer.note(line)
        return recommend(race)

    def _plan(self, workspace: OpenWorkspace) -> Plan:
        return plan_suites(workspace, [self.suite], self.models, retry_failed=False)[0]


def pick(settings: Settings, suite: str | None, models: list[str], within: float, terms: Terms) -> Pick:
    if isinstance(within, bool) or not isinstance(within, Real) or not 0 <= float(within) <= 100:
        raise InputError("The margin (--within, or within) must be a number of points, from 0 to 100.")
    work = Picking(chosen_suite(settings.config, suite), models, float(within), terms.observer)
    most = Tally()
    if terms.dry_run or terms.observer.wants_estimate:
        most = _rest_of_a_run(settings, work, terms)
        work = replace(
            work, most=f"The most that a race can take is the rest of a full run: {_priced(most)}."
        )
    found, spending = spend(settings, work, terms)
    if found is None:
        most = most if spending.calls > 0 else Tally()
        summary = f"{spending.summary} {work.most}" if spending.calls else spending.summary
        return Pick(
            **spending_fields(replace(spending, summary=summary)),
            suite=work.suite,
            within=work.within,
            most_calls=max(most.calls, spending.calls),
            most_cost_usd=None if most.cost_usd is None else max(most.cost_usd, spending.cost_usd or 0),
        )
    if found.reason == "missing" and spending.complete:  # no call failed, but the race was cut short
        spending = replace(spending, stopped=("The race lacks scores that it needs.",))
    saved = _rest_of_a_run(settings, work, terms)
    if saved.calls and found.reason in ("settled", "prompts"):
        summary = f"{spending.summary} It saved {_priced(saved)}, which a full run would add."
        spending = replace(spending, summary=summary)
    return Pick(**spending_fields(spending), **vars(found), saved_calls=saved.calls, saved_usd=saved.cost_usd)


def _price_the_rest(race: Race, wanted: Bools, caller: DryRunCaller) -> None:
    """Spread the usual number of drafts over those who are left, since nobody knows yet who will last."""
    setup, left = race.setup, int(wanted.any(axis=1).sum())
    usual = (min(left, 2) * min(_FINALIST_DRAFTS, wanted.shape[1]) + max(left - 2, 0) * _OTHER_DRAFTS) / left
    places = np.argwhere(wanted[:, : round(usual)]).tolist()
    caller.run(caller.together(race.calls.attempt(model, slot) for model, slot in places))
    if setup.pairing:
        text = stand_in(setup.suite.turn_tokens)
        typical = setup.pairing.message(race.calls.order[0], text, text)
        estimate_pairs(setup, race.job.writers[-1], typical, race.results.pair_calls // 2, caller)


def _rest_of_a_run(settings: Settings, work: Picking, terms: Terms) -> Tally:
    """Price all that `run` would still pay for."""
    refresh = Refresh([work.suite], work.models, terms.retry_failed)
    return dry_run(settings, refresh, Terms(Observer(), retry_failed=terms.retry_failed))[1].total


def _priced(tally: Tally) -> str:
    return f"about {tally.calls:,} calls" + (f" and {dollars(tally.cost_usd)}" if tally.cost_usd else "")

"""Compare two models, and buy more matchups between them if that is asked for."""

import math
from dataclasses import dataclass, replace
from numbers import Real

from writebench_dagster.api.records import Spending, Terms, spending_fields
from writebench_dagster.api.spending import Work, spend
from writebench_dagster.board.build import rounded
from writebench_dagster.board.duel import TwoWriters, compare_writers
from writebench_dagster.board.duel_details import (
    CriterionGap,
    PromptGap,
    direct_verdicts,
    pairwise_gaps,
    prompt_gaps,
    rubric_gaps,
)
from writebench_dagster.board.duel_reasons import WorstPrompt, reasons, worst_prompts
from writebench_dagster.board.gate import Gate, gate
from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.dry_run import DryRunCaller
from writebench_dagster.config.load import Settings
from writebench_dagster.errors import Declined, InputError
from writebench_dagster.pipeline.estimate import estimate_pairs
from writebench_dagster.pipeline.extra_pairs import Offer, buy
from writebench_dagster.text.wording import dollars
from writebench_dagster.workspace.opened import OpenWorkspace


@dataclass(frozen=True)
class ToSettle:
    calls: int | None
    cost_usd: float | None
    calls_suffice: bool
    prompts: int | None
    advice: str


@dataclass(frozen=True, kw_only=True)
class Comparison(Spending):
    """Every difference is A's figure less B's. docs/ratings.md describes the fields."""

    a: str
    b: str
    suite: str
    difference: float | None
    low: float | None
    high: float | None
    level: float
    score_difference: float | None
    score_low: float | None
    score_high: float | None
    score_level: float
    winner: str | None
    conflict: bool
    verdict: str
    reasons: tuple[str, ...]
    worst_prompts: tuple[WorstPrompt, ...]
    to_settle: ToSettle | None
    notes: tuple[str, ...]
    criteria: tuple[CriterionGap, ...]
    pairwise_criteria: tuple[CriterionGap, ...]
    prompts: tuple[PromptGap, ...]
    gate: Gate | None = None

    @property
    def complete(self) -> bool:
        return super().complete and not (self.gate and self.gate.result == "incomplete")


@dataclass(frozen=True)
class Purchase(Work[int]):
    suite: str
    offer: Offer

    def dry_run(self, workspace: OpenWorkspace, caller: DryRunCaller) -> str:
        offer = self.offer
        estimate_pairs(workspace.setup(self.suite), offer.owner, offer.typical, len(offer.pairs), caller)
        return ""

    def perform(self, workspace: OpenWorkspace, caller: Caller) -> int:
        setup = workspace.setup(self.suite)
        if bought := buy(setup, self.offer, caller):
            from writebench_dagster.automation.command import record_changes

            record_changes(workspace, setup)
        return bought


def compare(
    settings: Settings,
    a: str,
    b: str,
    suite: str | None,
    terms: Terms,
    fail_if_worse: bool = False,
    by: float | None = None,
) -> Comparison:
    if by is not None and not (fail_if_worse and isinstance(by, Real) and 0 <= by < math.inf):
        raise InputError("--by goes with --fail-if-worse, and takes a number of points, zero or more.")
    with OpenWorkspace(settings) as workspace:
        setup, spending = workspace.setup(suite), Spending()
        two = compare_writers(setup, a, b, may_lack_drafts=fail_if_worse)
        if terms.budget_usd is not None and two.offer:
            spending = _buy(settings, Purchase(setup.name, two.offer), terms)
            two = compare_writers(setup, a, b)
        elif terms.budget_usd is not None:
            why = "it is settled" if two.winner else "there is no call to buy"
            terms.observer.note(f"Nothing was spent: {why}.")
        return replace(_comparison(two, spending), gate=gate(two, float(by or 0)) if fail_if_worse else None)


def _buy(settings: Settings, purchase: Purchase, terms: Terms) -> Spending:
    try:
        bought, spending = spend(settings, purchase, terms)
    except Declined as declined:  # the answer so far is still wanted
        terms.observer.note(str(declined))
        return Spending()
    no_room = (
        f"one call could cost {dollars(purchase.offer.worst_call_usd)}, and the budget leaves no room. "
        "Raise --budget or total_budget_usd, or lower the judge's max_tokens."
    )
    return spending if bought else replace(spending, stopped=(*spending.stopped, no_room))


def _comparison(two: TwoWriters, spending: Spending) -> Comparison:
    offer, verdicts = two.offer, direct_verdicts(two)
    elo, score, prompts = two.duel.elo, two.duel.score, prompt_gaps(two, verdicts)
    to_settle = ToSettle(
        calls=len(offer.pairs) if offer else None,
        cost_usd=rounded(offer.cost_usd) if offer else None,
        calls_suffice=two.calls_suffice,
        prompts=rounded(two.remedy.prompts) if two.remedy else None,
        advice=two.advice,
    )
    return Comparison(
        **spending_fields(spending),
        a=two.a.name,
        b=two.b.name,
        suite=two.snapshot.setup.name,
        difference=rounded(elo.difference),
        low=rounded(elo.low),
        high=rounded(elo.high),
        level=rounded(elo.level),
        score_difference=rounded(score.difference),
        score_low=rounded(score.low),
        score_high=rounded(score.high),
        score_level=rounded(score.level),
        winner=two.winner.name if two.winner else None,
        conflict=two.duel.is_conflict,
        verdict=two.verdict,
        reasons=reasons(two),
        worst_prompts=worst_prompts(two, prompts, verdicts),
        to_settle=None if two.winner else to_settle,
        notes=tuple(two.notes),
        criteria=rubric_gaps(two),
        pairwise_criteria=pairwise_gaps(verdicts),
        prompts=prompts,
    )

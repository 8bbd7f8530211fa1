"""The one path from a request to a paid call: estimate, confirm, spend and report."""

import uuid
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, Generic, TypeVar

from writebench_dagster.api.records import Estimate, Spending, StageEstimate, Terms, spending_fields
from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.dry_run import DryRunCaller
from writebench_dagster.calls.outcomes import Tally
from writebench_dagster.calls.readiness import faults_of, warnings_of
from writebench_dagster.config.load import Settings
from writebench_dagster.errors import Declined, InputError
from writebench_dagster.providers.catalogue import Catalogues
from writebench_dagster.providers.prices import has_price
from writebench_dagster.providers.tiers import Tiering, tier_named
from writebench_dagster.providers.types import Model
from writebench_dagster.store.ledger import Budget
from writebench_dagster.text.wording import counted, dollars
from writebench_dagster.workspace.opened import OpenWorkspace

T = TypeVar("T")
_ERRORS_NAMED = 8


class Work(ABC, Generic[T]):
    """Something that may pay for calls. It keeps nothing of a dry run, whose texts are stand-ins."""

    can_wait = False  # for a batch
    needs_consent = False  # even where the calls are free

    @abstractmethod
    def perform(self, workspace: OpenWorkspace, caller: Caller) -> T: ...

    def dry_run(self, workspace: OpenWorkspace, caller: DryRunCaller) -> str:
        """Count the calls, and return what a person should know of the plan."""
        self.perform(workspace, caller)
        return ""

    def may_call(self, workspace: OpenWorkspace) -> Collection[Model] | None:
        """List everyone that it could call, if that is quicker to find than by a dry run."""
        return None


def spend(settings: Settings, work: Work[T], terms: Terms) -> tuple[T | None, Spending]:
    """Do the work within its budget. A dry run gives no value, and an estimate for its spending.

    Raises before any call if a key or a price is missing, or if the observer declines.
    """
    if terms.dry_run:
        return None, estimate(settings, work, terms)
    observer = terms.observer
    with OpenWorkspace(settings, upgrade_data=terms.upgrade_data) as workspace:
        budget, models = _budget(workspace, terms), work.may_call(workspace)
        tiering = _tiering(work, terms)
        # A fault may yet be harmless, if the ledger has all that its model would be asked.
        needs_estimate = models is None or (models and observer.wants_estimate) or terms.upgrade_data
        if needs_estimate or faults_of(settings, Catalogues(settings), budget, models or (), tiering=tiering):
            price = estimate(settings, work, terms)
            if (price.cost_usd != 0 or (work.needs_consent and price.calls)) and not observer.approves(price):
                raise Declined("Nothing was spent.")
        caller = Caller(workspace.store, budget, terms.retry_failed, tiering=tiering)
        with observer.watching(caller):
            return work.perform(workspace, caller), report([caller])


def estimate(settings: Settings, work: Work[Any], terms: Terms) -> Estimate:
    """Price the work with a dry run. Keys are needed only if the work is then to be done."""
    plan, caller = dry_run(settings, work, terms)
    by_stage = defaultdict(list)
    for purpose, tally in caller.tallies.items():
        by_stage[purpose.suite, purpose.stage].append(tally)
    stages = tuple(StageEstimate(*stage, **_totals(Tally.of(each))) for stage, each in by_stage.items())
    models, catalogues = caller.called.values(), caller.catalogues
    totals = replace(report([caller]), summary=" ".join([_priced(caller), *_about_batches(caller)]))
    tiers: dict[str, float | None] = {tier: tally.cost_usd for tier, tally in caller.by_tier.items()}
    price = Estimate(**spending_fields(totals), stages=stages, tiers=tiers)
    terms.observer.estimated(plan, price)
    if faults := faults_of(settings, catalogues, caller.budget, models, not terms.dry_run, caller.tiering):
        raise InputError("\n".join(faults))
    return price


def dry_run(settings: Settings, work: Work[Any], terms: Terms) -> tuple[str, DryRunCaller]:
    """Count the work's calls, and return its plan with the caller that counted them."""
    with OpenWorkspace(settings, dry_run=True, upgrade_data=terms.upgrade_data) as workspace:
        caller = DryRunCaller(
            workspace.store, _budget(workspace, terms), terms.retry_failed, _tiering(work, terms)
        )
        return work.dry_run(workspace, caller), caller


def report(callers: Sequence[Caller]) -> Spending:
    """Total what these callers paid for, and name what went wrong."""
    total = Tally.of(caller.total for caller in callers)
    summary = f"{counted(total.calls, 'call')}, {total.reused:,} reused, {total.failed:,} failed."
    summary += f" Cost: {dollars(total.cost_usd)}."
    if total.unconfirmed_usd:
        summary += f" Replies that never came may add up to {dollars(total.unconfirmed_usd)}."
    stopped = tuple(dict.fromkeys(halt.message for caller in callers for halt in caller.halts.causes))
    errors = [
        (name, error, count)
        for (name, error), count in sum((caller.errors for caller in callers), Counter()).most_common()
        if not any(error in message for message in stopped)
    ]
    missing = [f"{count} of the calls to {name}: {error}." for name, error, count in errors[:_ERRORS_NAMED]]
    if others := sum(count for _, _, count in errors[_ERRORS_NAMED:]):
        missing.append(f"{others} more calls; see the tables' error column.")
    if earlier := sum(caller.untouched.failed for caller in callers):
        missing.append(f"{earlier} calls that were given up in an earlier run.")
    called = (
        (*warnings_of(caller.catalogues, caller.called.values()), *_overspent(caller)) for caller in callers
    )
    warnings = tuple(dict.fromkeys(warning for each in called for warning in each if warning not in stopped))
    return Spending(
        **_totals(total), summary=summary, stopped=stopped, missing=tuple(missing), warnings=warnings
    )


def _overspent(caller: Caller) -> tuple[str, ...]:
    if caller.store.is_dry_run or not caller.total.calls or (left := caller.money_left()) > -1e-6:
        return ()
    return (
        f"The budget was passed by {dollars(-left)}, since a provider billed more than the price and the "
        "cap allow. Later calls reserve more; check the entry's price.",
    )


def _budget(workspace: OpenWorkspace, terms: Terms) -> Budget:
    usd = None if terms.budget_usd is None else float(terms.budget_usd)
    return workspace.budget(terms.budget_scope or f"command {uuid.uuid4().hex}", usd)


def _tiering(work: Work[Any], terms: Terms) -> Tiering:
    return Tiering(tier_named(terms.tier), work.can_wait)


def _about_batches(caller: DryRunCaller) -> Iterator[str]:
    for tier, calls in (("flex", "flex"), ("standard", "ordinary")):
        if names := ", ".join(name for name, taken in caller.hurried.items() if taken == tier):
            what = "Longform's turns and a recipe's steps" if caller.tiering.can_wait else "This command"
            yield f"{what} cannot wait for a batch, so {names} will take {calls} calls."
    if caller.already_out:
        yield f"Another {caller.already_out:,} calls are out in batches, and are not bought again."
    if caller.reserved and (most := max(caller.reserved.values())) > (left := caller.money_left()) > 0:
        yield (
            f"A stage's batches would reserve {dollars(most)}, and the budget holds {dollars(left)}, so they "
            "will go out one part after another. Raise the budget or lower max_tokens to wait less."
        )


def _totals(tally: Tally) -> dict[str, Any]:
    return {
        "calls": tally.calls,
        "reused": tally.reused,
        "failed": tally.failed,
        "cost_usd": tally.cost_usd,
        "unconfirmed_usd": round(tally.unconfirmed_usd, 8),
    }


def _priced(caller: DryRunCaller) -> str:
    total, budget = caller.total, caller.budget.usd
    about = f"About {counted(total.calls, 'call')}"
    if total.unpriced:
        models = caller.called.values()
        unknown = ", ".join(
            model.name for model in models if not has_price(model, caller.catalogues.price(model))
        )
        return f"{about}. The cost is unknown, since there is no price for {unknown}."
    text = f"{about}, for about {dollars(total.known_usd)}."
    if budget is not None and total.known_usd > budget:
        text += f" The budget of {dollars(budget)} will stop it sooner; a later run goes on from there."
    return text

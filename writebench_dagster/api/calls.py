"""List the ledger's calls, group them, and set their total against the boards'."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from writebench_dagster.api.boards import boards_of
from writebench_dagster.calls.outcomes import total_cost
from writebench_dagster.config.load import Settings
from writebench_dagster.store.call_list import FAILED, CallRow, charged_calls, unanswered_calls
from writebench_dagster.store.rows import STAGES
from writebench_dagster.suites.registry import kind_of
from writebench_dagster.text.wording import moment
from writebench_dagster.workspace.opened import OpenWorkspace

GROUPINGS: dict[str, Callable[[CallRow], str]] = {
    "model": lambda call: call.name,
    "stage": lambda call: call.stage,
    "day": lambda call: moment(call.at)[:10],
}
_ROUNDING = 5e-5  # of a board's costs, all added up


@dataclass(frozen=True)
class CallTotals:
    calls: int  # replies that were paid for
    failed: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    unconfirmed_usd: float
    charged_usd: float


def list_calls(settings: Settings, suite: str | None) -> list[CallRow]:
    """List the calls, oldest first, with those that failed and cost nothing."""
    with OpenWorkspace(settings) as workspace:
        workspace.store.refuse_lost_ledger()
        calls = sorted(
            [*charged_calls(workspace.store), *unanswered_calls(workspace.store)], key=lambda c: c.at
        )
    if suite is not None and not any(call.suite == suite for call in calls):
        kind_of(settings.config, suite)  # raises if there is no such suite
    return [call for call in calls if suite in (None, call.suite)]


def totals(calls: Sequence[CallRow]) -> CallTotals:
    answered = [call for call in calls if call.state == "answered"]
    return CallTotals(
        calls=len(answered),
        failed=sum(call.outcome in FAILED for call in calls),
        input_tokens=sum(call.input_tokens or 0 for call in answered),
        output_tokens=sum(call.output_tokens or 0 for call in answered),
        cost_usd=total_cost(call.cost_usd for call in answered),
        unconfirmed_usd=round(sum(call.charged_usd for call in calls if call.state == "lost"), 8),
        charged_usd=round(sum(call.charged_usd for call in calls), 8),
    )


def grouped(calls: Iterable[CallRow], by: str) -> dict[str, CallTotals]:
    """Total the calls by day in order, or else by what was charged most."""
    groups = defaultdict(list)
    for call in calls:
        groups[GROUPINGS[by](call)].append(call)
    found = [(name, totals(each)) for name, each in groups.items()]
    return dict(found if by == "day" else sorted(found, key=lambda group: -group[1].charged_usd))


def where_it_went(settings: Settings, calls: Sequence[CallRow], suite: str | None) -> dict[str, float]:
    """Split what was charged into what the boards show, and each reason why the rest is not on them."""
    names = [name for name in settings.config.suites if suite in (None, name)]
    boards = {name: board for name in names if (board := boards_of(settings, name).last_published())}
    costs = (usd for b in boards.values() for r in b.rows for usd in (r.writing_cost_usd, r.judging_cost_usd))
    shown = sum(usd or 0.0 for usd in costs)
    parts = defaultdict(float, {"on the boards": shown})
    for call in calls:
        if call.state == "lost":
            reason = "reserved for replies that never came"
        elif call.cost_usd is None:
            reason = "reserved for replies of unknown cost"
        elif call.outcome in ("redone", "forgotten"):
            reason = f"for replies that were {call.outcome}"
        elif call.stage not in STAGES:
            reason = f"for work that is on no board ({call.stage or call.name})"
        elif call.suite not in boards:
            reason = f"for {call.suite}, which has no board"
        else:
            continue
        parts[reason] += call.charged_usd
    rest = sum(call.charged_usd for call in calls) - sum(parts.values())
    if rest > 0:
        parts["for earlier prompts, judges or settings, models that left, and work not yet published"] = rest
    else:
        parts["less, since one reply can serve several rows"] = -rest
    return {reason: usd for reason, usd in parts.items() if usd >= _ROUNDING or reason == "on the boards"}

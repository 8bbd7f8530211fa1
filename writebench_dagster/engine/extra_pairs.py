"""Price and buy more verdicts on one pair of models."""

from dataclasses import dataclass
from math import inf
from statistics import fmean

import numpy as np

from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.caller import Caller
from writebench_dagster.engine.evidence import Evidence
from writebench_dagster.engine.job import Job
from writebench_dagster.engine.matchups import VERDICT_TOKENS, Referee
from writebench_dagster.engine.pair_book import Pair, record_pairs
from writebench_dagster.engine.pairing import deal_pairs
from writebench_dagster.errors import InputError
from writebench_dagster.providers.prices import likely_cost, worst_case
from writebench_dagster.providers.types import Model, Request
from writebench_dagster.rating.duel import extra_batch
from writebench_dagster.rating.inputs import Pairs
from writebench_dagster.records import Message

CHOSEN_BY = "compare"


@dataclass(frozen=True)
class Offer:
    owner: Model  # the later of the two, whose partitions hold the verdicts
    pairs: list[Pair]
    cost_usd: float | None  # likely, for them all
    worst_call_usd: float | None


def recorded_pairs(evidence: Evidence) -> Pairs:
    rows = [
        (live.first, live.second, owner, live.pair.round if live.pair.chosen_by == CHOSEN_BY else 0)
        for owner, key in enumerate(evidence.keys)
        for live in evidence.live_pairs(key)
    ]
    return Pairs(*np.array(rows, dtype=int).reshape(len(rows), 4).T)


def make_offer(evidence: Evidence, recorded: Pairs, a: Model, b: Model, calls: int) -> Offer | None:
    """Up to `calls` new pairs. None when there are none to be had."""
    bench, pairing = evidence.bench, evidence.bench.pairing
    if not pairing or not {a.key, b.key} <= set(evidence.arrived):
        return None
    usable = np.array([prompt_id not in pairing.skipped_prompts for prompt_id, _ in evidence.places])
    numbers = evidence.index[a.key], evidence.index[b.key]
    batch = extra_batch(
        pairing.protocol, len(evidence.keys), evidence.pieces, recorded, usable, *numbers, calls
    )
    places = [(evidence.places[first], evidence.places[second]) for first, second in batch.pairs]
    pairs = [
        Pair(prompt_id, first, second, CHOSEN_BY, batch.round) for (prompt_id, first), (_, second) in places
    ]
    if not pairs:
        return None
    texts = {
        row["draft_id"]: row["text"]
        for model in (a, b)
        for iteration in bench.iterations
        for row in bench.rows("drafts", model.key, iteration)
    }
    messages = [
        pairing.message(
            bench.prompts[pair.prompt_id], texts[pair.first.draft_id], texts[pair.second.draft_id]
        )
        for pair in pairs
    ]
    return Offer(a if numbers[0] == batch.owner else b, pairs, *_prices(bench, messages))


def _prices(bench: Bench, messages: list[Message]) -> tuple[float | None, float | None]:
    """The likely cost of all these calls, and the most that one could cost."""
    by_size = sorted(messages, key=lambda message: len(message.content.encode()))
    likely, worst = [], []
    for judge in bench.pair_judges:
        tokens = (
            bench.workspace.ledger.usual_output_tokens(judge.name, bench.name, "matchups") or VERDICT_TOKENS
        )
        usual = likely_cost(Request(judge, (by_size[len(by_size) // 2],)), tokens)
        most = worst_case(Request(judge, (by_size[-1],)))
        if usual is None or most is None:
            return None, None
        likely.append(usual)
        worst.append(most)
    return len(messages) * fmean(likely), max(worst)


def buy(evidence: Evidence, offer: Offer, caller: Caller) -> int:
    """Judge as many of the offer's pairs as the budget allows, and say how many were recorded.

    Any later run pays for a recorded pair, so each wave records only what is sure to fit the budget.
    Nobody looks at the ratings between waves: that would be one more chance of a false winner.
    """
    bench, bought = evidence.bench, 0
    _check_nothing_else_is_due(evidence, offer)
    step = 2 if evidence.method == "eqbench" else 1  # both orders, or neither
    while not caller.sender.causes:
        room = _money_left(caller) / offer.worst_call_usd if offer.worst_call_usd else inf
        size = int(min(room, len(offer.pairs) - bought + step - 1)) // step * step
        if not (wave := offer.pairs[bought : bought + max(size, 0)]):
            break
        failed_before = caller.total.failed
        record_pairs(bench, wave)
        with bench.workspace.lease.lock(bench.name):
            evidence = Evidence(bench)
            deal_pairs(evidence, offer.owner)
        job = Job(bench, (offer.owner,), tuple(bench.iterations), ("matchups",))
        caller.run(Referee(job, caller).judge_recorded(evidence))
        bought += len(wave)
        if caller.total.failed - failed_before >= len(wave):
            break
    return bought


def _check_nothing_else_is_due(evidence: Evidence, offer: Offer) -> None:
    """Judging an owner's pairs judges all that are due, and this budget is for one opponent."""
    both = {offer.pairs[0].first.model_key, offer.pairs[0].second.model_key}
    for live, _, verdict in evidence.dealt(offer.owner.key):
        if verdict is None and {live.pair.first.model_key, live.pair.second.model_key} != both:
            raise InputError(
                f"{offer.owner.name} has other matchups waiting. Finish them with `writebench run`."
            )


def _money_left(caller: Caller) -> float:
    budget, ledger = caller.sender.budget, caller.workspace.ledger
    left = inf if budget.usd is None else budget.usd - ledger.spent(budget.scope)
    return left if budget.total_usd is None else min(left, budget.total_usd - ledger.spent())

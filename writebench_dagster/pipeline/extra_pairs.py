"""Price and buy more verdicts on one pair of models."""

from dataclasses import dataclass
from math import inf
from statistics import fmean

import numpy as np

from writebench_dagster.calls.caller import Caller
from writebench_dagster.errors import InputError
from writebench_dagster.models.judges import VERDICT_TOKENS
from writebench_dagster.models.writers import Writer
from writebench_dagster.pipeline.assignment import assign_judges
from writebench_dagster.pipeline.job import Job
from writebench_dagster.pipeline.matchups import PairJudging
from writebench_dagster.providers.catalogue import Catalogues
from writebench_dagster.providers.prices import has_price, likely_cost, worst_case
from writebench_dagster.providers.types import Request
from writebench_dagster.rating.duel import extra_batch
from writebench_dagster.rating.inputs import Pairs
from writebench_dagster.records import Message
from writebench_dagster.results.pair_log import BY_COMPARE, Pair, record_pairs
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.rows import DraftRow, MatchupRow
from writebench_dagster.workspace.setup import SuiteSetup


@dataclass(frozen=True)
class Offer:
    """The pairs that a budget would buy."""

    owner: Writer  # the later of the two, whose partitions hold the verdicts
    pairs: list[Pair]
    typical: Message  # what a judge is sent for one of them
    cost_usd: float | None  # likely, for them all
    worst_call_usd: float | None


def recorded_pairs(snapshot: Snapshot) -> Pairs:
    rows = [
        (live.first, live.second, owner, live.pair.round if live.pair.chosen_by == BY_COMPARE else 0)
        for owner, key in enumerate(snapshot.keys)
        for live in snapshot.live_pairs(key)
    ]
    return Pairs(*np.array(rows, dtype=int).reshape(len(rows), 4).T)


def make_offer(snapshot: Snapshot, recorded: Pairs, a: Writer, b: Writer, calls: int) -> Offer | None:
    """Choose up to `calls` new pairs. None when there are none to be had."""
    setup, pairing = snapshot.setup, snapshot.setup.pairing
    if not pairing or not {a.key, b.key} <= set(snapshot.arrived):
        return None
    usable = np.array(
        [prompt_id not in pairing.skipped_prompts for prompt_id, _ in snapshot.places], dtype=bool
    )
    usable &= snapshot.is_answer
    numbers = snapshot.index[a.key], snapshot.index[b.key]
    batch = extra_batch(
        pairing.protocol.name, len(snapshot.keys), snapshot.pieces, recorded, usable, *numbers, calls
    )
    places = [(snapshot.places[first], snapshot.places[second]) for first, second in batch.pairs]
    pairs = [Pair(prompt_id, one, other, BY_COMPARE, batch.round) for (prompt_id, one), (_, other) in places]
    if not pairs:
        return None
    texts = {
        row.draft_id: row.text or ""
        for writer in (a, b)
        for iteration in setup.iterations
        for row in setup.store.rows(DraftRow, writer.key, iteration)
    }
    messages = [
        pairing.message(
            setup.prompts[pair.prompt_id], texts[pair.first.draft_id], texts[pair.second.draft_id]
        )
        for pair in pairs
    ]
    messages.sort(key=lambda message: len(message.content.encode()))
    typical = messages[len(messages) // 2]
    each, worst = _prices(setup, typical, messages[-1])
    owner = a if numbers[0] == batch.owner else b
    return Offer(owner, pairs, typical, None if each is None else len(pairs) * each, worst)


def _prices(setup: SuiteSetup, typical: Message, longest: Message) -> tuple[float | None, float | None]:
    """Work out the likely cost of one call, and the most that one could cost."""
    likely, worst, catalogues = [], [], Catalogues(setup.store.settings)
    for judge in setup.roster.pair_judges:
        tokens = setup.store.ledger.usual_output_tokens(judge.name, setup.name, MatchupRow.table)
        listed = None if has_price(judge) else catalogues.price(judge)
        usual = likely_cost(Request(judge, (typical,)), tokens or VERDICT_TOKENS, listed)
        most = worst_case(Request(judge, (longest,)), listed)
        if usual is None or most is None:
            return None, None
        likely.append(usual)
        worst.append(most)
    return fmean(likely), max(worst)


def buy(setup: SuiteSetup, offer: Offer, caller: Caller) -> int:
    """Judge as many of the offer's pairs as the budget allows, and count those that were recorded.

    Any later run pays for a recorded pair, so each wave records only what is sure to fit the budget.
    Nobody looks at the ratings between waves: that would be one more chance of a false winner.
    """
    assert setup.pairing
    _check_nothing_else_is_due(Snapshot(setup), offer)
    bought, step = 0, setup.pairing.protocol.orders
    while not caller.halts.causes:
        room = caller.money_left() / offer.worst_call_usd if offer.worst_call_usd else inf
        size = int(min(room, len(offer.pairs) - bought + step - 1)) // step * step
        if not (wave := offer.pairs[bought : bought + max(size, 0)]):
            break
        failed_before = caller.total.failed
        record_pairs(setup.store, wave)
        with setup.store.lock():
            snapshot = Snapshot(setup)
            assign_judges(snapshot, offer.owner)
        job = Job(setup, (offer.owner,), setup.iterations, (MatchupRow.table,))
        caller.run(PairJudging(job, caller).judge_recorded(snapshot))
        bought += len(wave)
        if caller.total.failed - failed_before >= len(wave):
            break
    return bought


def _check_nothing_else_is_due(snapshot: Snapshot, offer: Offer) -> None:
    """Refuse if the owner has other pairs waiting, since this budget would pay for those too."""
    both = {offer.pairs[0].first.model_key, offer.pairs[0].second.model_key}
    for live in snapshot.live_pairs(offer.owner.key):
        if live.verdict is None and {live.pair.first.model_key, live.pair.second.model_key} != both:
            raise InputError(
                f"{offer.owner.name} has other matchups waiting. Finish them with `writebench run`."
            )

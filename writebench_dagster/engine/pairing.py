"""Which pairs a model should have, and which judge gets each."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from writebench_dagster.engine.evidence import Evidence, LivePair
from writebench_dagster.engine.job import Job
from writebench_dagster.engine.pair_book import Pair, PairBook, save_arrivals, save_books
from writebench_dagster.engine.sources import find_verdict
from writebench_dagster.providers.types import Model
from writebench_dagster.rating.inputs import Pairs
from writebench_dagster.records import fingerprint


def ready_iterations(evidence: Evidence, model: Model) -> dict[int, str]:
    """The iterations that pairs can be chosen for, each with a mark of what they would be chosen for."""
    pairing = evidence.bench.pairing
    assert pairing
    pieces = defaultdict(list)
    for iteration, _, draft_id, *scores in evidence.digests[model.key].pieces:
        pieces[iteration].append((draft_id, any(score is not None for score in scores)))
    ready, is_waiting = {}, False
    for iteration, drafts in evidence.coverage(model, "drafts").items():
        own = pieces[iteration]
        is_drafted = not drafts.pending and drafts.failed <= drafts.done
        is_scored = model.config.frozen or 2 * sum(scored for _, scored in own) >= len(own)
        if own and is_drafted and is_scored:
            ids = [draft_id for draft_id, _ in own]
            ready[iteration] = fingerprint(pairing.protocol, pairing.calls, ids, model.config.frozen)[:12]
        elif own or not is_drafted:
            is_waiting = True
    return {} if is_waiting and pairing.protocol == "eqbench" else ready


def open_iterations(evidence: Evidence, model: Model) -> dict[int, str]:
    """The ready iterations whose pairs have not all been chosen."""
    book = evidence.books.get(model.key, PairBook())
    has_more_to_meet = book.ran_out_at is not None and _opposing_drafts(evidence, model) > book.ran_out_at
    ready = ready_iterations(evidence, model)
    return {i: mark for i, mark in ready.items() if has_more_to_meet or book.closed.get(str(i)) != mark}


def _opposing_drafts(evidence: Evidence, model: Model) -> int:
    earlier = range(min(evidence.index[model.key], len(evidence.arrived)))
    return sum(len(evidence.digests[evidence.keys[n]].pieces) for n in earlier if evidence.models[n])


def admit_arrivals(job: Job, evidence: Evidence) -> None:
    """Give the job's ready models their place in the order. Call under the suite's lock."""
    order = list(evidence.arrived)
    ready = [model for model in job.models if open_iterations(evidence, model)]
    for model in ready:
        if model.key in order and not model.config.frozen and _has_lost_its_pairs(evidence, model):
            order.remove(model.key)
    # A frozen model chooses no opponents, so it goes first, where every other can choose it.
    frozen = [model.key for model in ready if model.config.frozen and model.key not in order]
    order = list(dict.fromkeys([*frozen, *order, *(model.key for model in ready)]))
    if order != evidence.arrived:
        save_arrivals(job.bench, order)


def _has_lost_its_pairs(evidence: Evidence, model: Model) -> bool:
    """Whether the first model, which owns no pairs, has had most of its compared drafts replaced."""
    if _opposing_drafts(evidence, model):
        return False
    pairs = (pair for book in evidence.books.values() for pair in book.pairs)
    sides = [(p.prompt_id, side) for p in pairs if (side := p.side_of(model.key)).model_key == model.key]
    return 2 * sum(side in evidence.piece_index for side in sides) < len(sides)


def quota(evidence: Evidence, model: Model, iterations: Sequence[int]) -> int:
    """The model's share of `pairwise_calls`, once these iterations have their pairs too."""
    assert evidence.bench.pairing
    ready, still_open = ready_iterations(evidence, model), open_iterations(evidence, model)
    matched = [i for i in ready if i in iterations or i not in still_open]
    possible = [c for c in evidence.coverage(model, "drafts").values() if c.done or not c.is_settled]
    return math.ceil(evidence.bench.pairing.calls * len(matched) / max(len(possible), 1))


def choose_pairs(job: Job, evidence: Evidence, owners: Sequence[Model]) -> None:
    """Record the owners' next batches, and close the iterations of those with none. Call under the lock."""
    from writebench_dagster.rating.schedule import next_batches

    pairing = job.bench.pairing
    assert pairing
    selected = job.iterations
    choosing = {evidence.index[model.key]: model for model in owners if not model.config.frozen}
    allowed = {
        model.key: set(selected) & set(ready_iterations(evidence, model)) for model in choosing.values()
    }
    eligible = {key for key in evidence.arrived if evidence.shown[evidence.index[key]]}
    usable = [
        side.model_key in eligible
        and prompt_id not in pairing.skipped_prompts
        and side.iteration in allowed.get(side.model_key, job.bench.iterations)
        for prompt_id, side in evidence.places
    ]
    recorded = [
        (
            live.first,
            live.second,
            number,
            live.pair.round if live.pair.chosen_by in (pairing.protocol, "compare") else 0,
        )
        for number, key in enumerate(evidence.keys)
        for live in evidence.live_pairs(key)
        if pairing.protocol == "adaptive" or live.pair.chosen_by in ("eqbench", "compare")
    ]
    wanted = {number: quota(evidence, model, selected) for number, model in choosing.items()}
    so_far = Pairs(*np.array(recorded, dtype=int).reshape(len(recorded), 4).T)
    known = (len(evidence.keys), evidence.pieces, evidence.verdicts, so_far)
    batches = next_batches(pairing.protocol, *known, wanted, np.array(usable, dtype=bool)) if wanted else []
    for batch in batches:
        for first, second in batch.pairs:
            (prompt_id, one), (_, other) = evidence.places[first], evidence.places[second]
            pair = Pair(prompt_id, one, other, pairing.protocol, int(batch.round))
            evidence.book(evidence.keys[batch.owner]).pairs.append(pair)
    continuing = {evidence.keys[batch.owner] for batch in batches if batch.pairs}
    for model in owners:
        if model.key not in continuing:
            marks = {str(i): mark for i, mark in open_iterations(evidence, model).items() if i in selected}
            book, number = evidence.book(model.key), evidence.index[model.key]
            book.closed.update(marks)
            due = wanted.get(number, 0) if pairing.protocol == "adaptive" else int(number in wanted)
            is_short = len(evidence.dealt(model.key)) < due
            book.ran_out_at = _opposing_drafts(evidence, model) if is_short else None
    save_books(job.bench, {model.key: evidence.book(model.key) for model in owners})


def deal_pairs(evidence: Evidence, model: Model) -> None:
    """Deal the model's undealt pairs evenly among the panel, keeping stored verdicts. Call under the lock."""
    bench, dealt = evidence.bench, list(evidence.dealt(model.key))
    # Both orders of two drafts go to one judge, whose position bias then cancels.
    hands: dict[frozenset[int], list[LivePair]] = defaultdict(list)
    for live, judge_key, _ in dealt:
        if judge_key is None:
            hands[frozenset((live.first, live.second))].append(live)
    if not hands:
        return
    judges = sorted(bench.pair_judges, key=lambda judge: judge.key)
    turn = evidence.index[model.key] % len(judges)  # so that no judge gets every model's odd pair
    judges = judges[turn:] + judges[:turn]
    deal = evidence.book(model.key).deals.setdefault(evidence.deal_mark, {})
    load, share = Counter(judge_key for _, judge_key, _ in dealt), math.ceil(len(dealt) / len(judges))
    stored = evidence.stored_verdicts(model.key)

    def has_verdict(judge: Model, live: LivePair) -> bool:
        if verdict := stored.get((live.number, judge.key)):
            return verdict.status == "ok"
        return live.pair.chosen_by == "import" and find_verdict(bench, judge, live.pair) is not None

    def give(hand: list[LivePair], among: list[Model]) -> None:
        judge = min(among, key=lambda judge: load[judge.key])
        load[judge.key] += len(hand)
        deal.update({str(live.number): judge.key for live in hand})

    # An import that this whole panel shared was dealt once already, and not always by hands.
    imported = [live for hand in hands.values() for live in hand if live.pair.chosen_by == "import"]
    held = {live: among for live in imported if (among := [j for j in judges if has_verdict(j, live)])}
    if {judge.key for among in held.values() for judge in among} == {judge.key for judge in judges}:
        for live, among in held.items():
            give([live], among)
        hands = {key: left for key, hand in hands.items() if (left := [x for x in hand if x not in held])}
    rest = []
    # Shuffled, so that the verdicts kept are spread over rounds and prompts.
    for hand in sorted(hands.values(), key=lambda hand: fingerprint(hand[0].number)):
        if holders := [j for j in judges if load[j.key] < share and has_verdict(j, hand[0])]:
            give(hand, holders)
        else:
            rest.append(hand)
    # By side, so that each judge sees the owner first as often as second.
    for hand in sorted(rest, key=lambda hand: hand[0].pair.first.model_key == model.key):
        give(hand, judges)
    save_books(bench, {model.key: evidence.book(model.key)})

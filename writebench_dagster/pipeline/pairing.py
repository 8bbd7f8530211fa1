"""Which pairs a writer should have."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from writebench_dagster.judging.pairwise import Pairing
from writebench_dagster.models.writers import Writer
from writebench_dagster.pipeline.job import Job
from writebench_dagster.rating.inputs import Pairs
from writebench_dagster.records import fingerprint
from writebench_dagster.results.pair_log import BY_COMPARE, Pair, PairLog, save_arrivals, save_pair_logs
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.results.summary import ScoredDraft
from writebench_dagster.store.rows import REDONE, DraftRow

BATCH_ROUNDS = 1  # of adaptive pairs, where each may take a day


def ready_iterations(snapshot: Snapshot, writer: Writer) -> dict[int, str]:
    """Find the iterations that pairs can be chosen for, each with a fingerprint of what they would be for."""
    pairing, by_iteration = snapshot.setup.pairing, defaultdict(list)
    assert pairing
    for draft in snapshot.drafts(writer.key):
        by_iteration[draft.iteration].append(draft)
    ready, is_waiting, unanswered = {}, False, set(snapshot.summaries[writer.key].scores.unanswered)
    is_passive = snapshot.setup.roster.is_passive(writer)
    for iteration, coverage in snapshot.coverage(writer, "drafts").items():
        own = by_iteration[iteration]
        is_drafted = not coverage.pending and coverage.failed <= coverage.done
        scored = sum(any(score is not None for score in draft.scores) for draft in own)
        answers = sum((iteration, draft.prompt_id) not in unanswered for draft in own)
        if own and is_drafted and (is_passive or 2 * scored >= answers):
            ids = _with_excluded(snapshot, writer, iteration, own)
            ready[iteration] = fingerprint(pairing.protocol.name, pairing.calls, ids, is_passive)[:12]
        elif own or not is_drafted:
            is_waiting = True
    return {} if is_waiting and pairing.protocol.is_fixed else ready


def open_iterations(snapshot: Snapshot, writer: Writer) -> dict[int, str]:
    """Find the ready iterations whose pairs have not all been chosen."""
    log = snapshot.pair_logs.get(writer.key, PairLog())
    has_more_to_meet = log.ran_out_at is not None and _opposing_drafts(snapshot, writer) > log.ran_out_at
    ready = ready_iterations(snapshot, writer)
    return {i: now for i, now in ready.items() if has_more_to_meet or log.closed.get(str(i)) != now}


def admit_arrivals(job: Job, snapshot: Snapshot) -> None:
    """Give the job's ready writers their place in the order. Call under the suite's lock."""
    order, is_passive = list(snapshot.arrived), job.setup.roster.is_passive
    ready = [writer for writer in job.writers if open_iterations(snapshot, writer)]
    for writer in ready:
        if writer.key in order and not is_passive(writer) and _has_lost_its_pairs(snapshot, writer):
            order.remove(writer.key)
    # A frozen model chooses no opponents, so it goes first, where every other can choose it.
    frozen = [writer.key for writer in ready if is_passive(writer) and writer.key not in order]
    order = list(dict.fromkeys([*frozen, *order, *(writer.key for writer in ready)]))
    if order != snapshot.arrived:
        save_arrivals(job.setup.store, order)


def choose_pairs(job: Job, snapshot: Snapshot, owners: Sequence[Writer], in_few_rounds: bool = False) -> None:
    """Record the owners' next batches, and close the iterations of those with none. Call under the lock."""
    from writebench_dagster.rating.schedule import ROUNDS, next_batches

    pairing = job.setup.pairing
    assert pairing
    protocol, choosing = pairing.protocol, [w for w in owners if not job.setup.roster.is_passive(w)]
    quotas = {snapshot.index[writer.key]: _quota(job, snapshot, pairing, writer) for writer in choosing}
    usable = np.array(_usable(job, snapshot, pairing, choosing), dtype=bool) & snapshot.is_answer
    known = (len(snapshot.keys), snapshot.pieces, snapshot.verdicts, _scheduled(snapshot, pairing))
    rounds = BATCH_ROUNDS if in_few_rounds else ROUNDS
    batches = next_batches(protocol.name, *known, quotas, usable, rounds) if quotas else []
    for batch in batches:
        for first, second in batch.pairs:
            (prompt_id, one), (_, other) = snapshot.places[first], snapshot.places[second]
            pair = Pair(prompt_id, one, other, protocol.name, int(batch.round))
            snapshot.pair_log(snapshot.keys[batch.owner]).pairs.append(pair)
    continuing = {snapshot.keys[batch.owner] for batch in batches if batch.pairs}
    for writer in owners:
        if writer.key not in continuing:
            log, number = snapshot.pair_log(writer.key), snapshot.index[writer.key]
            still_open = open_iterations(snapshot, writer)
            log.closed.update({str(i): now for i, now in still_open.items() if i in job.iterations})
            due = int(number in quotas) if protocol.is_fixed else quotas.get(number, 0)
            is_short = len(snapshot.live_pairs(writer.key)) < due
            log.ran_out_at = _opposing_drafts(snapshot, writer) if is_short else None
    save_pair_logs(job.setup.store, {writer.key: snapshot.pair_log(writer.key) for writer in owners})


def _with_excluded(
    snapshot: Snapshot, writer: Writer, iteration: int, own: Sequence[ScoredDraft]
) -> list[str]:
    """List the drafts' ids, those of excluded prompts too, or excluding one would buy pairs in its place."""
    suite, store = snapshot.setup.suite, snapshot.setup.store
    ids = {draft.prompt_id: draft.draft_id for draft in own}
    if not suite.options.exclude:
        return list(ids.values())

    def excluded() -> dict[str, str]:
        rows = (row for row in store.rows(DraftRow, writer.key, iteration) if row.status != REDONE)
        return {
            r.prompt_id: r.draft_id for r in rows if r.draft_id and r.prompt_id not in snapshot.setup.prompts
        }

    ids |= store.remember(("excluded", writer.key, iteration), None, excluded)
    return [ids[prompt.id] for prompt in suite.offered[: suite.options.limit] if prompt.id in ids]


def _opposing_drafts(snapshot: Snapshot, writer: Writer) -> int:
    earlier = snapshot.writers[: min(snapshot.index[writer.key], len(snapshot.arrived))]
    return sum(len(snapshot.drafts(other.key)) for other in earlier if other)


def _has_lost_its_pairs(snapshot: Snapshot, writer: Writer) -> bool:
    """Say whether the first model, which owns no pairs, has had most of its compared drafts replaced."""
    if _opposing_drafts(snapshot, writer):
        return False
    asked = snapshot.setup.prompts  # a lower `limit` replaces no draft
    pairs = (pair for log in snapshot.pair_logs.values() for pair in log.pairs if pair.prompt_id in asked)
    sides = [(p.prompt_id, side) for p in pairs if (side := p.side_of(writer.key)).model_key == writer.key]
    return 2 * sum(side in snapshot.piece_index for side in sides) < len(sides)


def _quota(job: Job, snapshot: Snapshot, pairing: Pairing, writer: Writer) -> int:
    """Work out the writer's share of `pairwise_calls`, once the job's iterations have their pairs too."""
    ready, still_open = ready_iterations(snapshot, writer), open_iterations(snapshot, writer)
    matched = [i for i in ready if i in job.iterations or i not in still_open]
    possible = [c for c in snapshot.coverage(writer, "drafts").values() if c.done or not c.is_settled]
    return math.ceil(pairing.calls * len(matched) / max(len(possible), 1))


def _usable(job: Job, snapshot: Snapshot, pairing: Pairing, choosing: Sequence[Writer]) -> list[bool]:
    """Say of each piece whether it may be in a new pair."""
    allowed = {w.key: set(job.iterations) & ready_iterations(snapshot, w).keys() for w in choosing}
    eligible = {key for key in snapshot.arrived if snapshot.shown[snapshot.index[key]]}
    every = job.setup.iterations
    return [
        side.model_key in eligible
        and prompt_id not in pairing.skipped_prompts
        and side.iteration in allowed.get(side.model_key, every)
        for prompt_id, side in snapshot.places
    ]


def _scheduled(snapshot: Snapshot, pairing: Pairing) -> Pairs:
    """Lay out the recorded pairs that the protocol takes into account."""
    own = (pairing.protocol.name, BY_COMPARE)
    rows = [
        (live.first, live.second, owner, live.pair.round if live.pair.chosen_by in own else 0)
        for owner, key in enumerate(snapshot.keys)
        for live in snapshot.live_pairs(key)
        if live.pair.chosen_by in own or not pairing.protocol.is_fixed
    ]
    return Pairs(*np.array(rows, dtype=int).reshape(len(rows), 4).T)

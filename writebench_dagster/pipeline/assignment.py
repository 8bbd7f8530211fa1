"""Which judge gets each pair."""

import math
from collections import Counter, defaultdict

from writebench_dagster.models.judges import ModelJudge
from writebench_dagster.models.writers import Writer
from writebench_dagster.pipeline.imported_pairs import imported_verdict
from writebench_dagster.records import fingerprint
from writebench_dagster.results.pair_log import BY_IMPORT, save_pair_logs
from writebench_dagster.results.snapshot import LivePair, Snapshot


def assign_judges(snapshot: Snapshot, owner: Writer) -> None:
    """Share the owner's unassigned pairs evenly among the panel, keeping stored verdicts where they fit.

    Call under the suite's lock.
    """
    setup, pairs = snapshot.setup, snapshot.live_pairs(owner.key)
    # Both orders of two drafts go to one judge, whose position bias then cancels.
    groups: dict[frozenset[int], list[LivePair]] = defaultdict(list)
    for live in pairs:
        if live.judge_key is None:
            groups[frozenset((live.first, live.second))].append(live)
    if not groups:
        return
    judges = sorted(setup.roster.pair_judges, key=lambda judge: judge.key)
    turn = snapshot.index[owner.key] % len(judges)  # so that no judge gets every model's odd pair
    judges = judges[turn:] + judges[:turn]
    assigned = snapshot.pair_log(owner.key).assigned.setdefault(setup.fingerprints.pair_judges, {})
    load, share = Counter(live.judge_key for live in pairs), math.ceil(len(pairs) / len(judges))
    stored = snapshot.stored_verdicts(owner.key)

    def has_verdict(judge: ModelJudge, live: LivePair) -> bool:
        if verdict := stored.get((live.number, judge.key)):
            return verdict.status == "ok"
        return live.pair.chosen_by == BY_IMPORT and imported_verdict(setup, judge, live.pair) is not None

    def give(group: list[LivePair], among: list[ModelJudge]) -> None:
        judge = min(among, key=lambda judge: load[judge.key])
        load[judge.key] += len(group)
        assigned.update({str(live.number): judge.key for live in group})

    # An import that this whole panel shared was assigned once already, and not always by groups.
    imported = [live for group in groups.values() for live in group if live.pair.chosen_by == BY_IMPORT]
    held = {live: among for live in imported if (among := [j for j in judges if has_verdict(j, live)])}
    if {judge.key for among in held.values() for judge in among} == {judge.key for judge in judges}:
        for live, among in held.items():
            give([live], among)
        groups = {key: left for key, group in groups.items() if (left := [x for x in group if x not in held])}
    rest = []
    # Shuffled, so that the verdicts kept are spread over rounds and prompts.
    for group in sorted(groups.values(), key=lambda group: fingerprint(group[0].number)):
        if holders := [j for j in judges if load[j.key] < share and has_verdict(j, group[0])]:
            give(group, holders)
        else:
            rest.append(group)
    # By side, so that each judge sees the owner first as often as second.
    for group in sorted(rest, key=lambda group: group[0].pair.first.model_key == owner.key):
        give(group, judges)
    save_pair_logs(setup.store, {owner.key: snapshot.pair_log(owner.key)})

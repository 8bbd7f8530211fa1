"""The pairs that `pick` had judged. They wait here until both their models are on the board."""

from collections.abc import Iterable, Sequence

from writebench_dagster.results.pair_log import (
    BY_COMPARE,
    Pair,
    Side,
    load_arrivals,
    load_pair_logs,
    record_pairs,
    save_pair_logs,
)
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.workspace.setup import SuiteSetup

JudgedPair = tuple[str, Side, Side, str]  # a prompt id, the two drafts as shown, and the judge's key


def add_picked_pairs(setup: SuiteSetup, pairs: Iterable[JudgedPair]) -> None:
    """Keep pairs whose verdicts are in the ledger."""
    with setup.store.lock():
        known = _load(setup)
        if len(merged := list(dict.fromkeys([*known, *pairs]))) > len(known):
            setup.store.documents.put(f"picked pairs/{setup.name}", {_key(setup): merged})


def record_picked_pairs(setup: SuiteSetup) -> None:
    """Make them pairs of the board, each with the judge that has answered. Call under the suite's lock."""
    assert setup.pairing
    arrived = set(load_arrivals(setup.store))
    judges = {
        (prompt_id, first, second): judge
        for prompt_id, first, second, judge in _load(setup)
        if {first.model_key, second.model_key} <= arrived
    }
    if not judges:
        return
    # They count toward a model's quota. A fixed schedule has none, and takes them as `compare`'s.
    round_ = -1 if setup.pairing.protocol.is_fixed else 0
    record_pairs(setup.store, [Pair(*shown, BY_COMPARE, round_) for shown in judges])
    changed = {}
    for owner, log in load_pair_logs(setup.store).items():
        for number, pair in enumerate(log.pairs):
            if pair.shown in judges:
                log.assigned.setdefault(setup.fingerprints.pair_judges, {}).setdefault(
                    str(number), judges[pair.shown]
                )
                changed[owner] = log
    save_pair_logs(setup.store, changed)


def count_picked_pairs(snapshot: Snapshot, owner: str, earlier: Sequence[str]) -> int:
    """Count those between a model and earlier ones that the board does not count yet."""
    live = {each.pair.shown for each in snapshot.live_pairs(owner)}
    return sum(
        (prompt_id, first, second) not in live
        and owner in (both := {first.model_key, second.model_key})
        and not both.isdisjoint(earlier)
        for prompt_id, first, second, _ in _load(snapshot.setup)
    )


def _key(setup: SuiteSetup) -> str:
    """Another wording or panel has none of these verdicts."""
    return f"{setup.fingerprints.pairing} {setup.fingerprints.pair_judges}"


def _load(setup: SuiteSetup) -> list[JudgedPair]:
    stored = setup.store.documents.get(f"picked pairs/{setup.name}", _key(setup), [])
    return [(prompt_id, Side(*first), Side(*second), judge) for prompt_id, first, second, judge in stored]

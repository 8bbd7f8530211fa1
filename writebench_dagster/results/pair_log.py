"""The pairs that each writer owns. They are recorded before they are judged, and never change."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from writebench_dagster.store.suite_store import SuiteStore

# Who else chooses pairs, besides the protocols.
BY_COMPARE, BY_IMPORT = "compare", "import"


class Side(NamedTuple):
    model_key: str
    iteration: int
    draft_id: str


class Pair(NamedTuple):
    prompt_id: str
    first: Side
    second: Side
    chosen_by: str  # a protocol's name, BY_COMPARE or BY_IMPORT
    round: int = 0

    @property
    def shown(self) -> tuple[str, Side, Side]:
        """What a judge sees, whoever chose it."""
        return self.prompt_id, self.first, self.second

    def side_of(self, model_key: str) -> Side:
        return self.first if self.first.model_key == model_key else self.second


@dataclass
class PairLog:
    """A pair's number is its place in `pairs`. Change a log only under the suite's lock."""

    pairs: list[Pair] = field(default_factory=list)
    # By the fingerprint of the pair judges, then by pair number: the key of the judge that gets it.
    assigned: dict[str, dict[str, str]] = field(default_factory=dict)
    closed: dict[str, str] = field(default_factory=dict)  # by iteration: what its pairs were chosen for
    ran_out_at: int | None = None  # if it had calls to spare: how many drafts the earlier models had then


def load_pair_logs(store: SuiteStore) -> dict[str, PairLog]:
    texts = store.documents.texts(f"pairs/{store.name}")
    return {key: store.remember(("pairs", key), text, partial(_decoded, text)) for key, text in texts.items()}


def save_pair_logs(store: SuiteStore, logs: Mapping[str, PairLog]) -> None:
    stored = {
        key: {"pairs": log.pairs, "deals": log.assigned, "closed": log.closed, "ran_out_at": log.ran_out_at}
        for key, log in logs.items()
    }
    if not store.is_dry_run:
        store.documents.put(f"pairs/{store.name}", stored)


def load_arrivals(store: SuiteStore) -> list[str]:
    """Load the model keys in the order in which they joined the board. Each is paired with earlier ones."""
    return store.documents.get("arrivals", store.name, [])


def save_arrivals(store: SuiteStore, keys: Sequence[str]) -> None:
    store.documents.put("arrivals", {store.name: list(keys)})


def record_pairs(store: SuiteStore, pairs: Iterable[Pair]) -> None:
    """Add pairs that the protocol did not choose, each to its later model's log, unless it is there.

    Both models must have arrived, which the matchups stage sees to. That stage then judges the pairs.
    """
    with store.lock():
        logs, changed = load_pair_logs(store), {}
        order = {key: place for place, key in enumerate(load_arrivals(store))}
        known = {pair.shown for log in logs.values() for pair in log.pairs}
        for pair in pairs:
            if pair.shown not in known:
                known.add(pair.shown)
                owner = max(pair.first.model_key, pair.second.model_key, key=order.__getitem__)
                changed[owner] = logs.setdefault(owner, PairLog())
                changed[owner].pairs.append(pair)
        save_pair_logs(store, changed)


def reopen(store: SuiteStore, owners: Collection[str]) -> None:
    """Let these owners choose pairs again, in place of some that they have lost. Call under the lock."""
    logs = {key: replace(log, closed={}) for key, log in load_pair_logs(store).items() if key in owners}
    save_pair_logs(store, logs)


def _decoded(text: str) -> PairLog:
    stored = json.loads(text)
    pairs = [Pair(prompt_id, Side(*a), Side(*b), *rest) for prompt_id, a, b, *rest in stored["pairs"]]
    return PairLog(pairs, stored["deals"], stored["closed"], stored["ran_out_at"])

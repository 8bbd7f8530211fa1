"""The pairs that each model owns. They are recorded before they are judged, and never change."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from writebench_dagster.engine.bench import Bench


class Side(NamedTuple):
    model_key: str
    iteration: int
    draft_id: str


class Pair(NamedTuple):
    prompt_id: str
    first: Side
    second: Side
    chosen_by: str  # adaptive, eqbench, compare or import
    round: int = 0

    def side_of(self, model_key: str) -> Side:
        return self.first if self.first.model_key == model_key else self.second


@dataclass
class PairBook:
    """A pair's number is its place in `pairs`. Change a book only under the suite's lock."""

    pairs: list[Pair] = field(default_factory=list)
    deals: dict[str, dict[str, str]] = field(default_factory=dict)  # by panel, then pair number: judge key
    closed: dict[str, str] = field(default_factory=dict)  # by iteration: what its pairs were chosen for
    ran_out_at: int | None = None  # if it had calls to spare: how many drafts the earlier models had then


def load_books(bench: Bench) -> dict[str, PairBook]:
    shelf, books = f"pairs/{bench.name}", {}
    for key, text in bench.workspace.documents.texts(shelf).items():
        if bench.decoded.get((shelf, key), ("",))[0] != text:
            stored = json.loads(text)
            pairs = [Pair(prompt, Side(*a), Side(*b), *rest) for prompt, a, b, *rest in stored["pairs"]]
            bench.decoded[shelf, key] = text, PairBook(**stored | {"pairs": pairs})
        books[key] = bench.decoded[shelf, key][1]
    return books


def save_books(bench: Bench, books: dict[str, PairBook]) -> None:
    if not bench.workspace.rehearsal:
        bench.workspace.documents.put(f"pairs/{bench.name}", {key: vars(book) for key, book in books.items()})


def load_arrivals(bench: Bench) -> list[str]:
    """Model keys in the order in which they joined the board. A model is paired with earlier ones."""
    return bench.workspace.documents.get("arrivals", bench.name, [])


def save_arrivals(bench: Bench, keys: Sequence[str]) -> None:
    bench.workspace.documents.put("arrivals", {bench.name: list(keys)})


def record_pairs(bench: Bench, pairs: Iterable[Pair]) -> int:
    """Add pairs that the protocol did not choose, each to its later model's book. Says how many were new.

    Both models must have arrived, which the matchups stage sees to. That stage then judges the pairs.
    """
    with bench.workspace.lease.lock(bench.name):
        books, changed = load_books(bench), {}
        order = {key: place for place, key in enumerate(load_arrivals(bench))}
        known = {pair[:3] for book in books.values() for pair in book.pairs}
        before = len(known)
        for pair in pairs:
            if pair[:3] not in known:
                known.add(pair[:3])
                owner = max(pair.first.model_key, pair.second.model_key, key=order.__getitem__)
                changed[owner] = books.setdefault(owner, PairBook())
                changed[owner].pairs.append(pair)
        save_books(bench, changed)
    return len(known) - before

"""All that is stored about a suite, as the arrays that the solver and the scheduler take."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.digest import load_digests
from writebench_dagster.engine.pair_book import Pair, PairBook, Side, load_arrivals, load_books
from writebench_dagster.engine.rows import Coverage
from writebench_dagster.providers.types import Model
from writebench_dagster.rating.inputs import Pieces, Verdicts
from writebench_dagster.records import fingerprint

T = TypeVar("T")


class Verdict(NamedTuple):
    status: str
    first_share: float | None
    cost_usd: float | None
    max_tokens: int
    unreadable: int
    calls: int


class LivePair(NamedTuple):
    """A recorded pair whose drafts are both current."""

    number: int
    pair: Pair
    first: int  # indexes the pieces
    second: int


class Evidence:
    """A snapshot. Models are numbered in order of arrival, removed ones included."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.arrived = load_arrivals(bench) if bench.pairing else []
        self.books = load_books(bench) if bench.pairing else {}
        self.digests = load_digests(bench, self.arrived)
        by_key = {model.key: model for model in bench.models}
        self.keys = list(dict.fromkeys([*self.arrived, *by_key]))
        self.index = {key: number for number, key in enumerate(self.keys)}
        self.models: list[Model | None] = [by_key.get(key) for key in self.keys]
        self.shown = np.array([model is not None for model in self.models], dtype=bool)
        self.deal_mark = fingerprint(sorted(judge.key for judge in bench.pair_judges))[:12]
        self._drafted = fingerprint([(key, self.digests[key].scores_stamp) for key in self.keys])

    def _remembered(self, what: str, key: str, work_out: Callable[[], T]) -> T:
        """Reuse an earlier snapshot's answer about a model's pairs, or with no key about all drafts.

        A run takes a snapshot for each round, and between two of them only its own models change.
        """
        state: tuple[Any, ...] = (self._drafted, self.deal_mark)
        if book := self.books.get(key):  # a book only ever grows
            state += (self.digests[key].stamp, len(book.pairs), len(book.deals.get(self.deal_mark, ())))
        if self.bench.decoded.get((what, key), (None,))[0] != state:
            self.bench.decoded[what, key] = state, work_out()
        return self.bench.decoded[what, key][1]

    @cached_property
    def places(self) -> list[tuple[str, Side]]:
        """Each piece's prompt id and side."""
        pieces = ((key, piece) for key in self.keys for piece in self.digests[key].pieces)
        return self._remembered("places", "", lambda: [(p[1], Side(key, p[0], p[2])) for key, p in pieces])

    @property
    def method(self) -> Literal["adaptive", "eqbench", "scores"]:
        return self.bench.pairing.protocol if self.bench.pairing else "scores"

    @cached_property
    def stamp(self) -> str:
        """Changes whenever the board might."""
        books = [
            (key, len(b.pairs), len(b.deals.get(self.deal_mark, ())), b.closed)
            for key, b in sorted(self.books.items())
        ]
        options = self.bench.options.model_dump_json()
        return fingerprint([self.digests[key].stamp for key in self.keys], books, options)

    @cached_property
    def judge_scores(self) -> NDArray[np.float64]:
        """(pieces, the panel's judges), NaN where missing. A suite without judges has one column."""
        rows = [piece[3:] for key in self.keys for piece in self.digests[key].pieces]
        return np.array(rows, dtype=float).reshape(len(rows), max(len(self.bench.panel), 1))

    @cached_property
    def pieces(self) -> Pieces:
        return self._remembered("pieces", "", lambda: self.pieces_scored_by(self.judge_scores))

    def pieces_scored_by(self, judge_scores: NDArray[np.float64]) -> Pieces:
        """The pieces, with the panel's score worked out from these judges' scores."""
        from writebench_dagster.rating.scores import fill_missing_judges

        scores = np.full(len(self.places), np.nan)
        known = ~np.isnan(judge_scores)
        if known.any():
            filled = fill_missing_judges(judge_scores[:, known.any(axis=0)])
            scores[known.any(axis=1)] = self.bench.suite.combine(filled[known.any(axis=1)])
        prompts = {prompt_id: number for number, prompt_id in enumerate(self.bench.prompts)}
        return Pieces(
            np.array([self.index[side.model_key] for _, side in self.places], dtype=int),
            np.array([prompts[prompt_id] for prompt_id, _ in self.places], dtype=int),
            np.array([side.iteration for _, side in self.places], dtype=int),
            scores,
        )

    @cached_property
    def piece_index(self) -> dict[tuple[str, Side], int]:
        return self._remembered("index", "", lambda: {place: n for n, place in enumerate(self.places)})

    def book(self, key: str) -> PairBook:
        return self.books.setdefault(key, PairBook())

    def live_pairs(self, key: str) -> list[LivePair]:
        return [live for live, _, _ in self.dealt(key)]

    def stored_verdicts(self, key: str) -> dict[tuple[int, str], Verdict]:
        """By pair number and judge key, whether or not that judge is on the panel."""
        return {(number, judge): Verdict(*rest) for number, judge, *rest in self.digests[key].verdicts}

    def dealt(self, key: str) -> list[tuple[LivePair, str | None, Verdict | None]]:
        """Each live pair of an owner, with the judge that this panel deals it to and that judge's verdict."""
        return self._remembered("dealt", key, lambda: list(self._deal_of(key))) if key in self.books else []

    def _deal_of(self, key: str) -> Iterator[tuple[LivePair, str | None, Verdict | None]]:
        book, index, stored = self.books[key], self.piece_index, self.stored_verdicts(key)
        deal = book.deals.get(self.deal_mark, {})
        for number, pair in enumerate(book.pairs):
            first, second = index.get((pair.prompt_id, pair.first)), index.get((pair.prompt_id, pair.second))
            if first is not None and second is not None:
                judge = deal.get(str(number))
                yield LivePair(number, pair, first, second), judge, stored.get((number, judge or ""))

    @cached_property
    def verdicts(self) -> Verdicts:
        """`judge` indexes `bench.pair_judges`."""
        owned = [self._remembered("verdicts", key, partial(self._verdict_rows, key)) for key in self.keys]
        table = np.concatenate([np.zeros((0, 4)), *owned])
        first, second, judge = table[:, :3].T.astype(int)
        return Verdicts(first, second, judge, table[:, 3])

    def _verdict_rows(self, key: str) -> NDArray[np.float64]:
        judges = {judge.key: number for number, judge in enumerate(self.bench.pair_judges)}
        rows = [
            (live.first, live.second, judges[judge], verdict.first_share)
            for live, judge, verdict in self.dealt(key)
            if judge and verdict and verdict.status == "ok"
        ]
        return np.array(rows, dtype=float).reshape(len(rows), 4)

    def coverage(self, model: Model, stage: str) -> dict[int, Coverage]:
        """By iteration. Matchups count recorded pairs only, not those still to be chosen."""
        if stage != "matchups":
            return dict(zip(self.bench.iterations, self.digests[model.key].coverage[stage], strict=True))
        return self._remembered("coverage", model.key, lambda: self._matchup_coverage(model))

    def _matchup_coverage(self, model: Model) -> dict[int, Coverage]:
        caps = {judge.key: judge.max_tokens for judge in self.bench.pair_judges}
        counts: dict[int, Counter[str]] = {iteration: Counter() for iteration in self.bench.iterations}
        for live, judge, verdict in self.dealt(model.key):
            count = counts[live.pair.side_of(model.key).iteration]
            if not (judge and verdict) or (verdict.status == "given_up" and verdict.max_tokens < caps[judge]):
                count["pending"] += 1
            else:
                count["done" if verdict.status == "ok" else verdict.status] += 1
                count["unreadable"] += verdict.unreadable
                count["calls"] += verdict.status == "ok" and verdict.calls > 0
        bases, basis = self.digests[model.key].matchup_bases, self.matchup_basis(model)
        return {
            i: Coverage(**count, error=None, is_tidy=bases.get(str(i), []) in ([], [basis]))
            for i, count in counts.items()
        }

    def matchup_basis(self, model: Model) -> str:
        names = [judge.name for judge in self.bench.pair_judges]
        return fingerprint(model.name, names, self.deal_mark, self.bench.pairing_mark)

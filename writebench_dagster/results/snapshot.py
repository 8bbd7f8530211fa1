"""All that is stored about a suite at one moment, as the arrays that the solver and the scheduler take."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from writebench_dagster.models.judges import panel_scores
from writebench_dagster.models.writers import Writer
from writebench_dagster.rating.forfeits import with_failures
from writebench_dagster.rating.inputs import Bools, Floats, Method, Pieces, Verdicts, style_of
from writebench_dagster.records import fingerprint
from writebench_dagster.results.coverage import Coverage
from writebench_dagster.results.pair_log import Pair, PairLog, Side, load_arrivals, load_pair_logs
from writebench_dagster.results.summary import ScoredDraft, Verdict, load_summaries
from writebench_dagster.store.rows import REDONE, MatchupRow
from writebench_dagster.suites.broken import FLOOR
from writebench_dagster.workspace.setup import SuiteSetup

T = TypeVar("T")


class LivePair(NamedTuple):
    """A recorded pair whose drafts are both current, and both answers."""

    number: int
    pair: Pair
    first: int  # indexes the pieces
    second: int
    judge_key: str | None  # whom this panel has assigned it to
    verdict: Verdict | None  # that judge's


class Snapshot:
    """Models are numbered in order of arrival, removed ones included."""

    def __init__(self, setup: SuiteSetup) -> None:
        self.setup = setup
        self.arrived = load_arrivals(setup.store) if setup.pairing else []
        self.pair_logs = load_pair_logs(setup.store) if setup.pairing else {}
        self.summaries = load_summaries(setup, self.arrived)
        by_key = {writer.key: writer for writer in setup.roster.writers}
        self.keys = list(dict.fromkeys([*self.arrived, *by_key]))
        self.index = {key: number for number, key in enumerate(self.keys)}
        self.prompt_index = {prompt_id: number for number, prompt_id in enumerate(setup.prompts)}
        self.writers: list[Writer | None] = [by_key.get(key) for key in self.keys]
        self.shown = np.array([writer is not None for writer in self.writers], dtype=bool)
        self._drafted = fingerprint([(key, self.summaries[key].scores.fingerprint) for key in self.keys])

    @property
    def method(self) -> Method:
        return self.setup.pairing.protocol.name if self.setup.pairing else "scores"

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the board might."""
        logs = [(key, *self._size(log), log.closed) for key, log in sorted(self.pair_logs.items())]
        options = self.setup.suite.options.model_dump_json()
        prices = [str(judge.config.price) for judge in self.setup.roster.panel]
        return fingerprint([self.summaries[key].fingerprint for key in self.keys], logs, options, prices)

    def name_of(self, key: str) -> str:
        """Name a model. One that was removed goes by its key."""
        writer = self.writers[self.index[key]]
        return writer.name if writer else key

    def drafts(self, key: str) -> list[ScoredDraft]:
        return self.summaries[key].scores.drafts

    @cached_property
    def places(self) -> list[tuple[str, Side]]:
        """Each piece's prompt id and side."""
        drafts = ((key, draft) for key in self.keys for draft in self.drafts(key))
        return self._remembered(
            "places", "", lambda: [(d.prompt_id, Side(key, d.iteration, d.draft_id)) for key, d in drafts]
        )

    @cached_property
    def piece_index(self) -> dict[tuple[str, Side], int]:
        return self._remembered("index", "", lambda: {place: n for n, place in enumerate(self.places)})

    @cached_property
    def judge_scores(self) -> Floats:
        """(pieces, the panel's judges), NaN where missing. A suite without judges has one column."""
        rows = [draft.scores for key in self.keys for draft in self.drafts(key)]
        return np.array(rows, dtype=float).reshape(len(rows), max(len(self.setup.roster.panel), 1))

    @cached_property
    def pieces(self) -> Pieces:
        return self._remembered("pieces", "", lambda: self.pieces_scored_by(self.judge_scores))

    def pieces_scored_by(self, judge_scores: Floats) -> Pieces:
        """Lay out the pieces, with the panel's score worked out from these judges' scores."""
        styles = [self.summaries[side.model_key].scores.styles[side.draft_id] for _, side in self.places]
        return Pieces(
            np.array([self.index[side.model_key] for _, side in self.places], dtype=int),
            np.array([self.prompt_index[prompt_id] for prompt_id, _ in self.places], dtype=int),
            np.array([side.iteration for _, side in self.places], dtype=int),
            panel_scores(self.setup.suite, judge_scores),
            style_of(*np.array(styles, dtype=float).reshape(len(styles), 2).T),
        )

    @cached_property
    def is_answer(self) -> Bools:
        """By piece: false for a draft that is empty or a refusal, which no judge is shown."""

        def marks() -> Bools:
            failed = {(key, *place) for key in self.keys for place in self.summaries[key].scores.unanswered}
            found = [(side.model_key, side.iteration, id_) not in failed for id_, side in self.places]
            return np.array(found, dtype=bool)

        return self._remembered("answers", "", marks)

    def evidence(self, pieces: Pieces | None = None) -> tuple[Pieces, Verdicts]:
        """Give what is rated: the answers and their verdicts, and what the unanswered drafts count as.

        `pieces` may carry adjusted scores.
        """
        pieces, verdicts = self.pieces if pieces is None else pieces, self.verdicts
        failed = [
            (number, self.prompt_index[prompt_id], iteration)
            for number, key in enumerate(self.keys)
            if not self._is_mostly_missing(key)
            for iteration, prompt_id in self.summaries[key].scores.unanswered
        ]
        if not (failed and self.setup.suite.floors_unanswered):
            return pieces, verdicts
        place = self.is_answer.cumsum() - 1
        verdicts = replace(verdicts, first=place[verdicts.first], second=place[verdicts.second])
        model, prompt, iteration = np.array(failed).T
        failures = Pieces(model, prompt, iteration, np.full(len(failed), FLOOR))
        return with_failures(pieces.select(self.is_answer), verdicts, failures)

    def pair_log(self, key: str) -> PairLog:
        return self.pair_logs.setdefault(key, PairLog())

    def live_pairs(self, key: str) -> list[LivePair]:
        """List the pairs that a model owns and that still count."""
        if key not in self.pair_logs:
            return []
        return self._remembered("live pairs", key, lambda: list(self._live_pairs(key)))

    def stored_verdicts(self, key: str) -> dict[tuple[int, str], Verdict]:
        """List an owner's verdicts by pair number and judge key, from any judge that gave one."""
        return {
            (verdict.pair, verdict.judge_key): verdict for verdict in self.summaries[key].matchups.verdicts
        }

    def matchup_rows(self, key: str) -> list[tuple[LivePair, MatchupRow]]:
        """Read the rows of an owner's live pairs, each from the judge that it is assigned to."""
        live_pairs = self.live_pairs(key)
        rows = {
            (row.pair, row.judge_key): row
            for iteration in (self.setup.iterations if live_pairs else ())
            for row in self.setup.store.rows(MatchupRow, key, iteration)
            if row.rubric == self.setup.fingerprints.pairing_of(row.prompt_id) and row.status != REDONE
        }
        return [(live, row) for live in live_pairs if (row := rows.get((live.number, live.judge_key or "")))]

    def named(self, row: MatchupRow, live: LivePair) -> MatchupRow:
        """Give a pair's row the present names of its judge and its two models."""
        judge = next(judge.name for judge in self.setup.roster.pair_judges if judge.key == row.judge_key)
        first, second = (self.name_of(side.model_key) for side in (live.pair.first, live.pair.second))
        return replace(row, judge=judge, first_model=first, second_model=second)

    @cached_property
    def verdicts(self) -> Verdicts:
        """`judge` indexes the roster's `pair_judges`."""
        owned = [self._remembered("verdicts", key, partial(self._verdict_rows, key)) for key in self.keys]
        table = np.concatenate([np.zeros((0, 4)), *owned])
        first, second, judge = table[:, :3].T.astype(int)
        return Verdicts(first, second, judge, table[:, 3])

    def coverage(self, writer: Writer, stage: str) -> dict[int, Coverage]:
        """Count a stage's rows by iteration. Matchups count recorded pairs, not those still to be chosen."""
        if stage == MatchupRow.table:
            return self._remembered("coverage", writer.key, lambda: self._matchup_coverage(writer))
        return dict(
            zip(self.setup.iterations, self.summaries[writer.key].scores.coverage[stage], strict=True)
        )

    def matchup_file_fingerprint(self, writer: Writer) -> str:
        names, fingerprints = [judge.name for judge in self.setup.roster.pair_judges], self.setup.fingerprints
        return fingerprint(writer.name, names, fingerprints.pair_judges, fingerprints.pairing)

    def _remembered(self, what: str, key: str, work_out: Callable[[], T]) -> T:
        """Reuse an earlier snapshot's answer about a model's pairs, or with no key about all drafts.

        A run takes a snapshot for each round, and between two of them only its own models change.
        """
        state: tuple[Any, ...] = (self._drafted,)
        if log := self.pair_logs.get(key):  # a log only ever grows
            state += (self.summaries[key].fingerprint, *self._size(log))
        return self.setup.store.remember((what, key), state, work_out)

    def _is_mostly_missing(self, key: str) -> bool:
        """Say whether a model has only a few failures to show, because the calls for its answers failed."""
        scores = self.summaries[key].scores
        lacking = sum(
            c.pending + c.failed + c.rejected + c.given_up for c in scores.coverage.get("drafts", ())
        )
        failed = set(scores.unanswered)
        return lacking > len(failed) and all((d.iteration, d.prompt_id) in failed for d in scores.drafts)

    def _size(self, log: PairLog) -> tuple[int, int]:
        return len(log.pairs), len(log.assigned.get(self.setup.fingerprints.pair_judges, ()))

    def _live_pairs(self, key: str) -> Iterator[LivePair]:
        log, index, stored = self.pair_logs[key], self.piece_index, self.stored_verdicts(key)
        assigned = log.assigned.get(self.setup.fingerprints.pair_judges, {})
        for number, pair in enumerate(log.pairs):
            first, second = index.get((pair.prompt_id, pair.first)), index.get((pair.prompt_id, pair.second))
            if first is not None and second is not None and self.is_answer[first] and self.is_answer[second]:
                judge_key = assigned.get(str(number))
                yield LivePair(number, pair, first, second, judge_key, stored.get((number, judge_key or "")))

    def _verdict_rows(self, key: str) -> Floats:
        judges = {judge.key: number for number, judge in enumerate(self.setup.roster.pair_judges)}
        rows = [
            (live.first, live.second, judges[live.verdict.judge_key], live.verdict.first_share)
            for live in self.live_pairs(key)
            if live.verdict and live.verdict.status == "ok"
        ]
        return np.array(rows, dtype=float).reshape(len(rows), 4)

    def _matchup_coverage(self, writer: Writer) -> dict[int, Coverage]:
        caps = {judge.key: judge.max_tokens for judge in self.setup.roster.pair_judges}
        counts: dict[int, Counter[str]] = {iteration: Counter() for iteration in self.setup.iterations}
        for live in self.live_pairs(writer.key):
            count, verdict = counts[live.pair.side_of(writer.key).iteration], live.verdict
            if not verdict or (
                verdict.status == "given_up" and verdict.max_tokens_asked < caps[verdict.judge_key]
            ):
                count["pending"] += 1
            else:
                count["done" if verdict.status == "ok" else verdict.status] += 1
                count["unreadable"] += verdict.unreadable
                count["calls"] += verdict.status == "ok" and verdict.calls > 0
        stored = self.summaries[writer.key].matchups.file_fingerprints
        tidy: tuple[list[str], ...] = ([], [self.matchup_file_fingerprint(writer)])
        return {
            i: Coverage(**count, error=None, is_tidy=stored.get(str(i), []) in tidy)
            for i, count in counts.items()
        }

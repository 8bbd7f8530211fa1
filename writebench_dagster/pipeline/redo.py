"""Choose stored rows to be made again, and set them aside with the calls that made them."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from writebench_dagster.calls.caller import Caller
from writebench_dagster.calls.outcomes import Outcome, Purpose
from writebench_dagster.models.judges import Judge, ModelJudge
from writebench_dagster.models.writers import Writer
from writebench_dagster.results.pair_log import reopen
from writebench_dagster.results.partitions import DraftPartition, JudgmentPartition, piece_of
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.rows import REDONE, STAGE_ROWS, DraftRow, MatchupRow, StageRow
from writebench_dagster.suites.broken import broken_flags
from writebench_dagster.workspace.setup import SuiteSetup


@dataclass(frozen=True)
class RowFilter:
    """A row must meet each condition that is given."""

    stage: str
    models: Collection[str] = ()  # names of writers, or of judges
    prompts: Collection[str] = ()
    flags: Collection[str] = ()  # or statuses
    since: float | None = None


class ChosenRow(NamedTuple):
    writer: Writer
    row: StageRow
    keys: list[str]  # of the calls that made it


@dataclass
class Redoing:
    """What is to be made again in one suite."""

    rows: list[ChosenRow] = field(default_factory=list)
    lost_pairs: Counter[str] = field(default_factory=Counter)  # by their owner's key
    flags: set[str] = field(default_factory=set)  # and statuses, of all the stage's rows
    not_called: int = 0  # rows that fit, and that no call can make again

    @property
    def keys(self) -> set[str]:
        return {key for chosen in self.rows for key in chosen.keys}


async def choose_rows(setup: SuiteSetup, wanted: RowFilter, caller: Caller) -> Redoing:
    """Find the rows. `caller` must allow no call: it asks again only to learn the calls' keys."""
    snapshot, found = Snapshot(setup), Redoing()
    for writer in setup.roster.writers:
        for candidate in _rows_on_board(setup, snapshot, writer, wanted.stage):
            found.flags.update([candidate.row.status, *candidate.flags])
            if not _fits(candidate, wanted):
                continue
            row, is_frozen = candidate.row, wanted.stage == DraftRow.table and writer.config.frozen
            if row.origin != "call" or is_frozen:
                found.not_called += 1
                continue
            outcomes = await _replay(setup, caller, writer, candidate)
            if wanted.since is None or any((each.at or 0) >= wanted.since for each in outcomes):
                found.rows.append(ChosenRow(writer, row, [each.key for each in outcomes if each.key]))
    gone = {(w.key, r.iteration, r.prompt_id) for w, r, _ in found.rows if isinstance(r, DraftRow)}
    for owner in setup.roster.writers if gone else ():
        for pair in (live.pair for live in snapshot.live_pairs(owner.key)):
            if any((s.model_key, s.iteration, pair.prompt_id) in gone for s in (pair.first, pair.second)):
                found.lost_pairs[owner.key] += 1
    return found


def set_aside(setup: SuiteSetup, redoing: Redoing) -> None:
    """Keep the rows under fingerprints that nothing asks for. Call under the suite's lock."""
    by_file = defaultdict(set)
    for writer, row, _ in redoing.rows:
        by_file[row.table, writer.key, row.iteration].add(row.fingerprint)
    if redoing.lost_pairs:
        reopen(setup.store, redoing.lost_pairs)
    for (stage, key, iteration), chosen in by_file.items():
        rows = [
            replace(row, status=REDONE, current=False, fingerprint=uuid.uuid4().hex)
            if row.fingerprint in chosen
            else row
            for row in setup.store.rows(STAGE_ROWS[stage], key, iteration)
        ]
        setup.store.write_rows(STAGE_ROWS[stage], key, iteration, rows)


class RowOnBoard(NamedTuple):
    row: StageRow
    flags: Sequence[str] = ()
    writers: Sequence[str] = ()  # whose drafts it is about
    judge: Judge | None = None
    shown: Any = None  # what the judge was shown: a question about a piece, or a pair's two sides


def _fits(each: RowOnBoard, wanted: RowFilter) -> bool:
    names = {*each.writers, *([each.judge.name] if each.judge else [])}
    is_named = not wanted.models or not names.isdisjoint(wanted.models)
    is_flagged = not wanted.flags or not {each.row.status, *each.flags}.isdisjoint(wanted.flags)
    return is_named and is_flagged and (not wanted.prompts or each.row.prompt_id in wanted.prompts)


def _rows_on_board(setup: SuiteSetup, snapshot: Snapshot, writer: Writer, stage: str) -> Iterator[RowOnBoard]:
    if stage == MatchupRow.table:
        judges = {judge.key: judge for judge in setup.roster.pair_judges}
        for live, matchup in snapshot.matchup_rows(writer.key):
            sides = live.pair.first, live.pair.second
            names = [snapshot.name_of(side.model_key) for side in sides]
            yield RowOnBoard(matchup, (), names, judges[matchup.judge_key], sides)
        return
    for drafts in (DraftPartition(setup, writer, iteration) for iteration in setup.iterations):
        if stage == DraftRow.table:
            for draft in filter(None, drafts.rows):
                piece = piece_of(setup.prompts[draft.prompt_id], draft)
                broken = broken_flags(setup.suite, piece) if draft.draft_id else []
                yield RowOnBoard(draft, [*draft.flags, *broken], [writer.name])
        else:
            judgments = JudgmentPartition(drafts)
            for asked, row in zip(judgments.wanted.values(), judgments.rows, strict=True):
                if row:
                    yield RowOnBoard(row, row.flags, [writer.name], asked.judge, asked)


async def _replay(
    setup: SuiteSetup, caller: Caller, writer: Writer, found: RowOnBoard
) -> Sequence[Outcome[Any]]:
    row, judge = found.row, found.judge
    purpose, prompt = Purpose(setup.name, row.table, writer.name, row.iteration), setup.prompts[row.prompt_id]
    if judge is None:
        return (await writer.write(caller, prompt, purpose)).outcomes
    if row.table != MatchupRow.table:
        return [await judge.answer(caller, found.shown.piece, found.shown.part, purpose)]
    assert setup.pairing and isinstance(judge, ModelJudge)
    first, second = (
        next(r.text or "" for r in setup.store.rows(DraftRow, *side[:2]) if r.draft_id == side.draft_id)
        for side in found.shown
    )
    return [await judge.compare(caller, setup.pairing, prompt, (first, second), purpose)]

"""Audit a suite's judges from its stored results, with no calls."""

import json
from collections import defaultdict
from contextlib import suppress
from copy import copy
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from writebench_dagster.audit import inputs
from writebench_dagster.audit.judges import audit_judges
from writebench_dagster.audit.labs import one_spelling
from writebench_dagster.audit.left_out import board_change
from writebench_dagster.board.build import lab_name, solve
from writebench_dagster.calls.outcomes import total_cost
from writebench_dagster.errors import StorageError
from writebench_dagster.models.writers import Writer
from writebench_dagster.rating.inputs import Pieces, Verdicts
from writebench_dagster.records import fingerprint
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.rows import DraftRow, JudgmentRow
from writebench_dagster.suites.base import JudgedSuite
from writebench_dagster.text.language import in_english
from writebench_dagster.text.slop import slop_score
from writebench_dagster.text.wording import listed
from writebench_dagster.workspace.setup import SuiteSetup

AUDIT = "audit"  # its name beside the boards
AUDIT_VERSION = 2  # raise it when the audit's shape, or any figure in it, changes

Audit = dict[str, Any]  # the JSON that `writebench audit` prints


@dataclass(frozen=True)
class TableFacts:
    """What the audit needs of one writer's tables and its summary lacks."""

    fingerprint: str
    texts: dict[str, tuple[int, float | None]]  # by draft id: its length and its slop
    calls: dict[str, tuple[int, int, float | None]]  # by judge key: the fields of `JudgeCalls`


def audit_suite(setup: SuiteSetup) -> Audit:
    """Audit the judges, and store that for the report. It is worked out again only when results change."""
    return audit_snapshot(Snapshot(setup))


def audit_snapshot(snapshot: Snapshot) -> Audit:
    setup, boards = snapshot.setup, snapshot.setup.store.boards
    now = fingerprint(AUDIT_VERSION, snapshot.fingerprint, labs_of(setup))
    with suppress(StorageError):
        if (stored := boards.read_json(AUDIT)) and stored.get("stamp") == now:
            return stored
    if isinstance(setup.suite, JudgedSuite):
        audit = audit_judges(_gathered(snapshot), setup.suite.combine, _elo_without_each_judge(snapshot))
    else:
        nothing = f"The {setup.name} suite has no judges, so there is nothing to audit."
        audit = audit_judges(_gathered(snapshot)) | {"findings": [nothing]}
    audit = {"suite": setup.name, **audit, "panel_mark": setup.fingerprints.panel, "stamp": now}
    with suppress(StorageError):  # it is only a cache
        boards.write_json(AUDIT, audit)
    return audit


def labs_of(setup: SuiteSetup) -> list[dict[str, str | None]]:
    """Find the writers' labs and the judges', by name."""
    groups = (setup.roster.writers, setup.roster.panel)
    return one_spelling(*({model.name: lab_name(model) for model in group} for group in groups))


def shown_pairs(snapshot: Snapshot) -> list[inputs.ShownPair]:
    names = list(map(snapshot.name_of, snapshot.keys))
    verdicts, writer = snapshot.verdicts, snapshot.pieces.model
    columns = (verdicts.judge, writer[verdicts.first], writer[verdicts.second], verdicts.outcome)
    return [
        inputs.ShownPair(snapshot.setup.roster.pair_judges[judge].name, names[first], names[second], outcome)
        for judge, first, second, outcome in zip(*(column.tolist() for column in columns), strict=True)
    ]


def judging_gaps(snapshot: Snapshot) -> tuple[str, ...]:
    panel = snapshot.setup.roster.panel
    known = ~np.isnan(snapshot.judge_scores[snapshot.shown[snapshot.pieces.model] & snapshot.is_answer])
    if not panel or known.all():
        return ()
    counts = zip(panel, known.sum(axis=0), strict=True)
    behind = listed(f"{judge.name} has scored {count:,}" for judge, count in counts if count < len(known))
    return (f"Judging is incomplete: of {len(known):,} drafts, {behind}.",)


def with_verdicts(snapshot: Snapshot, verdicts: Verdicts) -> Snapshot:
    changed = copy(snapshot)
    changed.verdicts = verdicts
    return changed


def _gathered(snapshot: Snapshot) -> inputs.AuditInput:
    panel = snapshot.setup.roster.panel
    scores, drafts = [], {}
    calls: dict[str, list[inputs.JudgeCalls]] = defaultdict(list)
    for writer, facts in _table_facts(snapshot) if panel else ():
        for draft in snapshot.drafts(writer.key):
            drafts[writer.name, draft.draft_id] = inputs.DraftFacts(
                draft.prompt_id, *facts.texts.get(draft.draft_id, ())
            )
            scores += [
                inputs.Score(draft.draft_id, writer.name, judge.name, inputs.OVERALL, score)
                for judge, score in zip(panel, draft.scores, strict=True)
                if score is not None
            ]
        for judge_key, totals in facts.calls.items():
            calls[judge_key].append(inputs.JudgeCalls(*totals))
    for verdict in (each for key in snapshot.keys for each in snapshot.stored_verdicts(key).values()):
        calls[verdict.judge_key].append(
            inputs.JudgeCalls(verdict.calls, verdict.unreadable, verdict.cost_usd)
        )
    by_judge = {judge.name: _summed(calls[judge.key]) for judge in panel}
    model_labs, judge_labs = labs_of(snapshot.setup)
    pairs = shown_pairs(snapshot)
    return inputs.AuditInput(scores, model_labs, judge_labs, drafts, pairs, by_judge, judging_gaps(snapshot))


def _summed(calls: list[inputs.JudgeCalls]) -> inputs.JudgeCalls:
    replies, unreadable = sum(each.replies for each in calls), sum(each.unreadable for each in calls)
    return inputs.JudgeCalls(replies, unreadable, total_cost(each.cost_usd for each in calls))


def _table_facts(snapshot: Snapshot) -> list[tuple[Writer, TableFacts]]:
    """Read each writer's facts, cached so that a new model's run opens only its own tables."""
    setup, collection = snapshot.setup, f"audit/{snapshot.setup.name}"
    cached, fresh, found = setup.store.documents.texts(collection), {}, []
    for writer in setup.roster.writers:
        now = fingerprint(AUDIT_VERSION, snapshot.summaries[writer.key].fingerprint)
        stored = json.loads(cached.get(writer.key, "{}"))
        if stored.get("fingerprint") != now:
            stored = fresh[writer.key] = vars(_read_tables(setup, writer, now))
        found.append((writer, TableFacts(**stored)))
    setup.store.documents.cache(collection, fresh)
    return found


def _read_tables(setup: SuiteSetup, writer: Writer, fingerprint: str) -> TableFacts:
    texts, calls = {}, defaultdict(list)
    for iteration in setup.iterations:
        for draft in setup.store.rows(DraftRow, writer.key, iteration):
            if draft.draft_id and draft.text is not None:
                slop = slop_score(in_english([draft.text]), setup.suite.slop_lists)
                texts[draft.draft_id] = len(draft.text), slop
        for row in setup.store.rows(JudgmentRow, writer.key, iteration):
            if row.current and row.rubric == setup.fingerprints.rubric:
                calls[row.judge_key].append(inputs.JudgeCalls(row.calls, row.unreadable, row.cost_usd))
    return TableFacts(fingerprint, texts, {judge: astuple(_summed(each)) for judge, each in calls.items()})


def _elo_without_each_judge(snapshot: Snapshot) -> list[dict[str, Any]]:
    roster = snapshot.setup.roster
    if len(roster.panel) < 2 or len(roster.writers) < 2:
        return []

    def elo(verdicts: Verdicts, pieces: Pieces) -> dict[str, float]:
        ratings = solve(snapshot, *with_verdicts(snapshot, verdicts).evidence(pieces))
        linked = np.flatnonzero(ratings.group == 0)
        return {snapshot.name_of(snapshot.keys[n]): float(ratings.elo[n]) for n in linked}

    every, rows = snapshot.verdicts, []
    whole, numbers = elo(every, snapshot.pieces), {judge.key: n for n, judge in enumerate(roster.pair_judges)}
    for column, judge in enumerate(roster.panel):
        kept = every.judge != numbers.get(judge.key, -1)
        verdicts = Verdicts(every.first[kept], every.second[kept], every.judge[kept], every.outcome[kept])
        without = elo(verdicts, snapshot.pieces_scored_by(np.delete(snapshot.judge_scores, column, axis=1)))
        if len(whole.keys() & without.keys()) > 1:
            rows.append({"judge": judge.name, "board": "elo"} | board_change(whole, without))
    return rows

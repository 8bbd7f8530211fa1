"""Audit a suite's judges from its stored results, with no calls."""

import json
from collections import defaultdict
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from writebench_dagster.audit import inputs
from writebench_dagster.audit.judges import audit_judges
from writebench_dagster.audit.labs import one_spelling
from writebench_dagster.audit.left_out import board_change
from writebench_dagster.audit.pairs import own_edge
from writebench_dagster.audit.wording import is_clear, listed
from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.board import build_board, lab_name, solve
from writebench_dagster.engine.evidence import Evidence
from writebench_dagster.engine.outcomes import total_cost
from writebench_dagster.errors import StorageError
from writebench_dagster.providers.types import Model
from writebench_dagster.rating.inputs import Pieces, Verdicts
from writebench_dagster.records import fingerprint
from writebench_dagster.store.boards import Board
from writebench_dagster.text.slop import slop_score

AUDIT = "audit"  # its name beside the boards
AUDIT_VERSION = 1  # raise it when the audit's shape, or any figure in it, changes

Audit = dict[str, Any]
Calls = tuple[int, int, float | None]  # replies, those that were unreadable, and their cost


def audit_suite(bench: Bench) -> Audit:
    """The audit, which is also stored for the report. It is worked out again only when results change."""
    return _audit(Evidence(bench))


def _audit(evidence: Evidence) -> Audit:
    bench = evidence.bench
    stamp = fingerprint(AUDIT_VERSION, evidence.stamp, _labs(evidence))
    with suppress(StorageError):
        if (stored := bench.boards.read(AUDIT)) and stored.get("stamp") == stamp:
            return stored
    audit = audit_judges(_gathered(evidence), bench.suite.combine, _elo_without_each_judge(evidence))
    if not bench.panel:
        audit["findings"] = [f"The {bench.name} suite has no judges, so there is nothing to audit."]
    audit = {"suite": bench.name, **audit, "panel_mark": bench.panel_mark, "stamp": stamp}
    bench.boards.write(AUDIT, audit)
    return audit


def board_without_favour(bench: Bench) -> Board:
    """The board solved again, with each judge's favour to its own lab taken off its scores and verdicts.

    Favour that cannot be told from zero stays: taking it off would only add noise.
    """
    evidence = Evidence(bench)
    audit, (model_labs, judge_labs) = _audit(evidence), _labs(evidence)
    scores, writers = evidence.judge_scores.copy(), np.array(_names(evidence))[evidence.pieces.model]
    in_scores, in_pairs = (
        [r for r in audit[key] if is_clear(r, "bias")] for key in ("own_lab", "own_lab_pairs")
    )
    for row in in_scores:
        column = [judge.name for judge in bench.panel].index(row["judge"])
        own = np.array([model_labs.get(writer) == row["lab"] for writer in writers])
        scores[own, column] = np.maximum(scores[own, column] - row["bias"], 0)
    shares = {row["judge"]: row["bias"] for row in in_pairs}
    given = [shares.get(p.judge, 0) * own_edge(p, model_labs, judge_labs) for p in _shown_pairs(evidence)]
    verdicts = replace(evidence.verdicts, outcome=np.clip(evidence.verdicts.outcome - given, 0, 1))
    board = build_board(_with_verdicts(evidence, verdicts), evidence.pieces_scored_by(scores))
    favour = {row["model"]: row["points"] for row in audit["favour"]}
    return board | {
        "rows": [row | {"favour": favour.get(row["model"])} for row in board["rows"]],
        "headings": {"favour": "Favour"},
        "notes": [_removal_note(in_scores, in_pairs), *_gaps(evidence), *board["notes"]],
    }


def _removal_note(in_scores: list[dict[str, Any]], in_pairs: list[dict[str, Any]]) -> str:
    removed = [f"{row['judge']} {row['bias']:+.2f} points on its scores" for row in in_scores]
    removed += [f"{row['judge']} {row['bias']:+.1%} of a win in its pairs" for row in in_pairs]
    if not removed:
        return "No own-lab favour could be told from zero, so none was removed; see `writebench audit`."
    return (
        f"Own-lab favour that is clear of zero is removed from score and Elo: {listed(removed, 20)}. "
        "The intervals do not include the error of those estimates."
    )


def _names(evidence: Evidence) -> list[str]:
    """A removed model, which others were compared with, goes by its key."""
    return [model.name if model else key for key, model in zip(evidence.keys, evidence.models, strict=True)]


def _labs(evidence: Evidence) -> list[dict[str, str | None]]:
    bench = evidence.bench
    return one_spelling(*({m.name: lab_name(m) for m in group} for group in (bench.models, bench.panel)))


def _shown_pairs(evidence: Evidence) -> list[inputs.ShownPair]:
    names, verdicts, writer = _names(evidence), evidence.verdicts, evidence.pieces.model
    columns = (verdicts.judge, writer[verdicts.first], writer[verdicts.second], verdicts.outcome)
    return [
        inputs.ShownPair(evidence.bench.pair_judges[judge].name, names[first], names[second], outcome)
        for judge, first, second, outcome in zip(*(column.tolist() for column in columns), strict=True)
    ]


def _gathered(evidence: Evidence) -> inputs.AuditInput:
    bench = evidence.bench
    scores, facts = [], {}
    calls: dict[str, list[Calls]] = defaultdict(list)
    for model, notes in _table_notes(evidence) if bench.panel else ():
        for _, prompt, draft, *given in evidence.digests[model.key].pieces:
            facts[model.name, draft] = inputs.DraftFacts(prompt, *notes["texts"].get(draft, ()))
            scores += [
                inputs.Score(draft, model.name, judge.name, inputs.OVERALL, score)
                for judge, score in zip(bench.panel, given, strict=True)
                if score is not None
            ]
        for judge_key, totals in notes["calls"].items():
            calls[judge_key].append(totals)
    for key in evidence.keys:
        for (_, judge_key), verdict in evidence.stored_verdicts(key).items():
            calls[judge_key].append((verdict.calls, verdict.unreadable, verdict.cost_usd))
    totals_by_name = {judge.name: inputs.JudgeCalls(*_summed(calls[judge.key])) for judge in bench.panel}
    model_labs, judge_labs = _labs(evidence)
    pairs = _shown_pairs(evidence)
    return inputs.AuditInput(scores, model_labs, judge_labs, facts, pairs, totals_by_name, _gaps(evidence))


def _gaps(evidence: Evidence) -> tuple[str, ...]:
    known = ~np.isnan(evidence.judge_scores[evidence.shown[evidence.pieces.model]])
    if not evidence.bench.panel or known.all():
        return ()
    counts = zip(evidence.bench.panel, known.sum(axis=0), strict=True)
    behind = listed(f"{judge.name} has scored {count:,}" for judge, count in counts if count < len(known))
    return (f"Judging is incomplete: of {len(known):,} drafts, {behind}.",)


def _summed(calls: list[Calls]) -> Calls:
    return sum(c[0] or 0 for c in calls), sum(c[1] or 0 for c in calls), total_cost(c[2] for c in calls)


def _table_notes(evidence: Evidence) -> list[tuple[Model, dict[str, Any]]]:
    """What the digests lack, cached by model so that a new model's run opens only its own tables."""
    bench, shelf = evidence.bench, f"audit/{evidence.bench.name}"
    stored, fresh, found = bench.workspace.documents.texts(shelf), {}, []
    for model in bench.models:
        stamp = fingerprint(AUDIT_VERSION, evidence.digests[model.key].stamp)
        notes = json.loads(stored.get(model.key, "{}"))
        if notes.get("stamp") != stamp:
            notes = fresh[model.key] = _read_tables(bench, model) | {"stamp": stamp}
        found.append((model, notes))
    bench.workspace.documents.put(shelf, fresh)
    return found


def _read_tables(bench: Bench, model: Model) -> dict[str, Any]:
    texts, calls = {}, defaultdict(list)
    for iteration in bench.iterations:
        for row in bench.rows("drafts", model.key, iteration):
            if row["draft_id"]:
                texts[row["draft_id"]] = len(row["text"]), slop_score([row["text"]], bench.suite.slop_lists)
        for row in bench.rows("judgments", model.key, iteration):
            if row["current"] and row["rubric"] == bench.rubric_mark:
                calls[row["judge_key"]].append((row["calls"], row["unreadable"], row["cost_usd"]))
    return {"texts": texts, "calls": {judge: _summed(each) for judge, each in calls.items()}}


def _with_verdicts(evidence: Evidence, verdicts: Verdicts) -> Evidence:
    changed = copy(evidence)
    changed.verdicts = verdicts
    return changed


def _elo_without_each_judge(evidence: Evidence) -> list[dict[str, Any]]:
    bench, names = evidence.bench, _names(evidence)
    if len(bench.panel) < 2 or len(bench.models) < 2:
        return []

    def elo(verdicts: Verdicts, pieces: Pieces) -> dict[str, float]:
        ratings = solve(_with_verdicts(evidence, verdicts), pieces)
        return {names[n]: float(ratings.elo[n]) for n in np.flatnonzero(ratings.group == 0)}

    every, rows = evidence.verdicts, []
    whole = elo(every, evidence.pieces)
    for column, judge in enumerate(bench.panel):
        kept = every.judge != (bench.pair_judges.index(judge) if judge in bench.pair_judges else -1)
        verdicts = Verdicts(every.first[kept], every.second[kept], every.judge[kept], every.outcome[kept])
        without = elo(verdicts, evidence.pieces_scored_by(np.delete(evidence.judge_scores, column, axis=1)))
        if len(whole.keys() & without.keys()) > 1:
            rows.append({"judge": judge.name, "board": "elo"} | board_change(whole, without))
    return rows

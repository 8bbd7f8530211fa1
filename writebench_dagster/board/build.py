"""Solve the ratings, and lay them out as a board."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from writebench_dagster.audit.labs import lab_of
from writebench_dagster.board.anchors import find_anchors
from writebench_dagster.board.genres import genre_scores
from writebench_dagster.board.notes import board_notes, why_missing
from writebench_dagster.board.ranking import ranked, ranking_notes
from writebench_dagster.board.served import served_warnings
from writebench_dagster.calls.outcomes import total_cost
from writebench_dagster.models.judges import StyleJudge
from writebench_dagster.models.writers import Writer
from writebench_dagster.providers.types import Model
from writebench_dagster.rating.inputs import Pieces, Verdicts
from writebench_dagster.rating.scores import model_scores
from writebench_dagster.rating.solve import Ratings, rate
from writebench_dagster.records import BROKEN
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.results.summary import SentSettings, Summary
from writebench_dagster.store.board_records import Board, BoardRow, MissingModel, ModelInfo, WriterInfo
from writebench_dagster.store.rows import STAGES


def solve(snapshot: Snapshot, pieces: Pieces, verdicts: Verdicts) -> Ratings:
    """Rate what `Snapshot.evidence` gave."""
    anchors, _ = find_anchors(snapshot)
    return rate(len(snapshot.keys), pieces, verdicts, snapshot.method, anchors, snapshot.shown)


def lab_name(model: Model) -> str | None:
    return model.config.lab or lab_of(model.config.id)


def build_board(snapshot: Snapshot, pieces: Pieces | None = None, ratings: Ratings | None = None) -> Board:
    """Build the board that the stored results give. `pieces` may carry adjusted scores."""
    setup = snapshot.setup
    rated_pieces, verdicts = snapshot.evidence(pieces)
    ratings = ratings or solve(snapshot, rated_pieces, verdicts)
    scores = model_scores(len(snapshot.keys), rated_pieces)
    writers, missing = {}, []
    for number, writer in enumerate(snapshot.writers):
        if writer and (math.isfinite(scores.value[number]) or math.isfinite(ratings.elo[number])):
            writers[number] = writer
        elif writer:
            missing.append(MissingModel(writer.name, why_missing(snapshot, writer)))
    placed = ranked({number: writer.name for number, writer in writers.items()}, ratings, scores)
    rated = [writers[number] for number in placed]
    rows = [_row(snapshot, writers[number], columns) for number, columns in placed.items()]
    solver_notes = ranking_notes({number: writers[number].name for number in placed}, ratings)
    relative = setup.suite.ranked_columns([row.to_json() for row in rows])
    if genres := genre_scores(snapshot, rated_pieces):
        relative = [
            more | {"genres": genres.get(r.model, {})} for r, more in zip(rows, relative, strict=True)
        ]
    rows = [replace(row, relative=rounded(more)) for row, more in zip(rows, relative, strict=True)]
    panel = [_model_info(judge, snapshot.summaries.values()) for judge in setup.roster.panel]
    models = {writer.name: _writer_info(writer, snapshot.summaries[writer.key]) for writer in rated}
    notes = served_warnings(models.values(), panel) + setup.suite.row_notes([row.to_json() for row in rows])
    return Board(
        suite=setup.name,
        method=snapshot.method,
        rows=rows,
        missing=missing,
        notes=notes + board_notes(snapshot, rows, missing, solver_notes),
        headings=dict(setup.suite.headings),
        panel=panel,
        panel_fingerprint=setup.fingerprints.panel,
        models=models,
        prompts=len(setup.prompts),
        iterations=len(setup.iterations),
        fingerprint=snapshot.fingerprint,
    )


def rounded(value: Any) -> Any:
    """Make JSON values: NaN becomes None, and floats lose their noise."""
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [rounded(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return round(value, 2 if abs(value) >= 100 else 6) if math.isfinite(value) else None
    return value


def _row(snapshot: Snapshot, writer: Writer, rated: Mapping[str, Any]) -> BoardRow:
    """Add the writer's counts, costs and measures to the columns that the ratings decide."""
    summary = snapshot.summaries[writer.key].scores
    drafts, judgments, matchups = (list(snapshot.coverage(writer, stage).values()) for stage in STAGES)
    pair_costs = [live.verdict.cost_usd for live in snapshot.live_pairs(writer.key) if live.verdict]
    judging_cost = total_cost([summary.judging_cost_usd, *pair_costs])
    # A folder or an import may hold fewer iterations than the suite asks for.
    expected = sum(each.expected for each in drafts if each.absent < each.expected)
    unasked = summary.not_english * sum(isinstance(j, StyleJudge) for j in snapshot.setup.roster.panel)
    about = _model_info(writer, [snapshot.summaries[writer.key]])
    row = BoardRow(
        **{**rated, **{kind: summary.broken.get(kind, 0) for kind in BROKEN}},
        judged=sum(score is not None for draft in summary.drafts for score in draft.scores),
        expected=expected * max(len(snapshot.setup.roster.panel), 1) - unasked,
        cost_usd=total_cost([summary.writing_cost_usd, judging_cost]),
        length=summary.length,
        slop=summary.slop,
        repetition=summary.repetition,
        own=summary.columns,
        lab=lab_name(writer),
        drafts=sum(each.done for each in drafts),
        cut_off=sum(each.cut_off for each in drafts),
        unreadable=sum(each.unreadable for each in (*judgments, *matchups)),
        pairs_judged=sum(each.done for each in matchups),
        pairs_expected=sum(each.expected for each in matchups),
        writing_cost_usd=summary.writing_cost_usd,
        judging_cost_usd=judging_cost,
        dropped=about.dropped,
        served=about.served,
    )
    return BoardRow(**rounded(vars(row)))


def _model_info(model: Model, summaries: Iterable[Summary]) -> ModelInfo:
    used = (settings for summary in summaries if (settings := summary.settings.get(model.key)))
    sent, dropped, served = reduce(SentSettings.then, used, SentSettings({}, [], []))
    return ModelInfo(
        name=model.name,
        key=model.key,
        id=model.config.id,
        provider=model.config.provider,
        lab=lab_name(model),
        sent=sent,
        dropped=dropped,
        served=[] if model.config.recipe else served,  # a recipe calls several models on purpose
    )


def _writer_info(writer: Writer, summary: Summary) -> WriterInfo:
    about = vars(_model_info(writer, [summary]))
    return WriterInfo(**about, criteria=rounded(summary.scores.criteria), flags=summary.scores.flags)

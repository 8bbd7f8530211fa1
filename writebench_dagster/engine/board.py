"""Solve the ratings, and lay them out as a board."""

import math
from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from writebench_dagster.audit.labs import lab_of
from writebench_dagster.engine.anchors import find_anchors
from writebench_dagster.engine.bench import STAGES
from writebench_dagster.engine.board_notes import board_notes, why_missing
from writebench_dagster.engine.evidence import Evidence
from writebench_dagster.engine.outcomes import total_cost
from writebench_dagster.providers.types import Model
from writebench_dagster.rating.inputs import Pieces
from writebench_dagster.store.boards import Board

if TYPE_CHECKING:
    from writebench_dagster.rating.solve import Ratings

_RATED = {
    "elo": "elo",
    "elo_low": "elo_low",
    "elo_high": "elo_high",
    "elo_norm": "norm",
    "glicko": "glicko",
}
_COMMON = ("length", "slop", "repetition")


def solve(evidence: Evidence, pieces: Pieces | None = None) -> "Ratings":
    from writebench_dagster.rating.solve import rate

    pieces = evidence.pieces if pieces is None else pieces
    anchors, _ = find_anchors(evidence)
    return rate(len(evidence.keys), pieces, evidence.verdicts, evidence.method, anchors, evidence.shown)


def lab_name(model: Model) -> str | None:
    return model.config.lab or lab_of(model.config.id)


def build_board(evidence: Evidence, pieces: Pieces | None = None) -> Board:
    """The board that the stored evidence gives. `pieces` may carry adjusted scores."""
    from writebench_dagster.rating.scores import model_scores

    bench = evidence.bench
    pieces = evidence.pieces if pieces is None else pieces
    ratings, scores = solve(evidence, pieces), model_scores(len(evidence.keys), pieces)
    rated, missing = [], []
    for number, model in enumerate(evidence.models):
        if model and (math.isfinite(scores.value[number]) or math.isfinite(ratings.elo[number])):
            rated.append((number, model))
        elif model:
            missing.append({"model": model.name, "reason": why_missing(evidence, model)})
    group = np.where(np.isnan(ratings.elo), len(evidence.keys), ratings.group)
    elo, score = np.nan_to_num(ratings.elo), np.nan_to_num(scores.value, nan=-np.inf)
    rated.sort(key=lambda each: (group[each[0]], -round(elo[each[0]], 6), -score[each[0]], each[1].name))
    rows = []
    for place, (number, model) in enumerate(rated):
        following = rated[place + 1][0] if place + 1 < len(rated) else None
        is_linked = following is not None and group[following] == group[number] < len(evidence.keys)
        columns = evidence.digests[model.key].columns
        row = {
            # Models that never met the main group have no place in its order.
            "rank": place + 1 if group[number] == 0 or len(rated) == 1 else None,
            "model": model.name,
            **{name: getattr(ratings, field)[number] for name, field in _RATED.items()},
            "score": scores.value[number],
            "score_low": scores.low[number],
            "score_high": scores.high[number],
            **_counts(evidence, model),
            **{name: columns.get(name) for name in _COMMON},
            **{name: value for name, value in columns.items() if not name.endswith("ing_cost_usd")},
            "elo_norm_low": ratings.norm_low[number],
            "elo_norm_high": ratings.norm_high[number],
            "rank_low": _whole(ratings.rank_low[number]),
            "rank_high": _whole(ratings.rank_high[number]),
            # With no interval, nothing shows that they differ.
            "tied_with_next": bool(is_linked and not ratings.difference(number, following or 0)[1] > 0),
            "group": None if math.isnan(ratings.elo[number]) else int(ratings.group[number]) + 1,
            "lab": lab_name(model),
        }
        rows.append(row | _extras(evidence, model))
    rows = [
        plain(row | more) for row, more in zip(rows, bench.suite.ranked_columns(plain(rows)), strict=True)
    ]
    everyone = [model for _, model in rated]
    return {
        "suite": bench.name,
        "method": evidence.method,
        "rows": rows,
        "missing": missing,
        "notes": board_notes(evidence, rows, missing, ratings.notes),
        "headings": dict(bench.suite.headings),
        "panel": [_described(evidence, judge) for judge in bench.panel],
        "panel_mark": bench.panel_mark,
        "models": {
            model.name: _described(evidence, model)
            | plain(
                {"criteria": evidence.digests[model.key].criteria, "flags": evidence.digests[model.key].flags}
            )
            for model in everyone
        },
        "prompts": len(bench.prompts),
        "iterations": len(bench.iterations),
        "stamp": evidence.stamp,
    }


def plain(value: Any) -> Any:
    """JSON values: NaN becomes None, and floats lose their noise."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return round(value, 2 if abs(value) >= 100 else 6) if math.isfinite(value) else None
    return value


def _whole(value: float) -> int | None:
    return None if math.isnan(value) else int(value)


def _costs(evidence: Evidence, model: Model) -> tuple[float | None, float | None]:
    columns = evidence.digests[model.key].columns
    pairs = [verdict.cost_usd for _, _, verdict in evidence.dealt(model.key) if verdict]
    return columns["writing_cost_usd"], total_cost([columns["judging_cost_usd"], *pairs])


def _counts(evidence: Evidence, model: Model) -> dict[str, Any]:
    drafts = evidence.coverage(model, "drafts").values()
    # A folder or an import may hold fewer iterations than the suite asks for.
    expected = sum(coverage.expected for coverage in drafts if coverage.absent < coverage.expected)
    pieces = evidence.digests[model.key].pieces
    return {
        "judged": sum(score is not None for piece in pieces for score in piece[3:]),
        "expected": expected * max(len(evidence.bench.panel), 1),
        "refused": sum(coverage.refused for coverage in drafts),
        "cost_usd": total_cost(_costs(evidence, model)),
    }


def _extras(evidence: Evidence, model: Model) -> dict[str, Any]:
    totals: dict[str, Counter[str]] = {stage: Counter() for stage in STAGES}
    for stage in STAGES:
        for coverage in evidence.coverage(model, stage).values():
            totals[stage].update(done=coverage.done, expected=coverage.expected, cut_off=coverage.cut_off)
            totals[stage].update(unreadable=coverage.unreadable)
    writing, judging = _costs(evidence, model)
    return {
        "drafts": totals["drafts"]["done"],
        "cut_off": totals["drafts"]["cut_off"],
        "unreadable": totals["judgments"]["unreadable"] + totals["matchups"]["unreadable"],
        "pairs_judged": totals["matchups"]["done"],
        "pairs_expected": totals["matchups"]["expected"],
        "writing_cost_usd": writing,
        "judging_cost_usd": judging,
        "dropped": evidence.digests[model.key].asked.get(model.key, {}).get("dropped", []),
    }


def _described(evidence: Evidence, model: Model) -> dict[str, Any]:
    digests = [evidence.digests[model.key]] if model in evidence.models else evidence.digests.values()
    asked = [digest.asked[model.key] for digest in digests if model.key in digest.asked]
    return {
        "name": model.name,
        "key": model.key,
        "id": model.config.id,
        "provider": model.config.provider,
        "lab": lab_name(model),
        "sent": asked[-1]["sent"] if asked else {},
        "dropped": sorted({name for each in asked for name in each["dropped"]}),
    }

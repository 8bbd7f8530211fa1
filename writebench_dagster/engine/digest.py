"""A model's tables, boiled down and cached, so that a large board is planned without opening them."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from statistics import fmean
from typing import Any

from writebench_dagster.engine.bench import Bench
from writebench_dagster.engine.drafts import DraftPartition, piece_of
from writebench_dagster.engine.judgments import CODE, JudgmentPartition
from writebench_dagster.engine.outcomes import total_cost
from writebench_dagster.engine.rows import Coverage
from writebench_dagster.engine.writers import folder_texts
from writebench_dagster.providers.types import Model
from writebench_dagster.records import JudgedPiece, fingerprint
from writebench_dagster.store.tables import Row
from writebench_dagster.text.repetition import repetition
from writebench_dagster.text.slop import slop_score

DIGEST_VERSION = 1  # raise it when a digest's shape, or any figure in it, changes


@dataclass(frozen=True)
class Digest:
    stamp: str
    scores_stamp: str  # of the drafts and judgments alone, which a new opponent leaves as they are
    # Each: iteration, prompt id, draft id, and the scores in the order of the panel (None where missing).
    pieces: list[list[Any]]
    coverage: dict[str, list[Coverage]]  # of drafts and of judgments, for each iteration
    columns: dict[str, Any]
    criteria: dict[str, float]
    flags: dict[str, int]
    asked: dict[str, dict[str, Any]]  # by model or judge key: what was `sent`, and what was `dropped`
    # Each: pair number, judge key, status, first_share, cost, max_tokens, unreadable replies, calls.
    verdicts: list[list[Any]]
    matchup_bases: dict[str, list[str]]  # by iteration, for the files that exist


def load_digests(bench: Bench, removed: Iterable[str] = ()) -> dict[str, Digest]:
    """Digests by model key: of the bench's models, and of these keys of models that have left it."""
    workspace, shelf = bench.workspace, f"digests/{bench.name}"
    files: dict[tuple[str, bool], list[tuple[str, str]]] = defaultdict(list)
    for path, stamp in sorted(workspace.files.stamps(f"tables/{bench.name}").items()):
        if len(steps := path.split("/")) == 5:
            files[steps[3], steps[2] == "matchups"].append((path, stamp))
    stored: dict[str, str] = {}

    def cached(key: str, stamp: str, build: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        if bench.decoded.get((shelf, key), ("",))[0] != stamp:
            stored.update({} if stored else workspace.documents.texts(shelf) or {"": ""})
            found = json.loads(stored.get(key, "{}"))
            if found.get("stamp") != stamp:
                found = build() | {"stamp": stamp}
                workspace.documents.put(shelf, {key: found})
            bench.decoded[shelf, key] = stamp, found
        return bench.decoded[shelf, key][1]

    def digest(key: str, model: Model | None) -> Digest:
        common = (DIGEST_VERSION, _package_version(), bench.iterations)
        own = (
            (model.config.model_dump_json(), bench.is_held(model), _folder_stamp(bench, model))
            if model
            else ()
        )
        scores = cached(
            key,
            fingerprint(common, bench.stamp, own, files[key, False]),
            lambda: _scores(bench, model) if model else _unscored(bench, key),
        )
        pairs = cached(
            f"{key}/matchups",
            fingerprint(common, bench.pairing_mark, files[key, True]),
            lambda: _verdicts(bench, key, {path for path, _ in files[key, True]}),
        )
        coverage = {stage: [Coverage(**c) for c in each] for stage, each in scores["coverage"].items()}
        merged = {"stamp": scores["stamp"] + pairs["stamp"], "asked": pairs["asked"] | scores["asked"]}
        return Digest(**{**scores, **pairs, **merged, "coverage": coverage}, scores_stamp=scores["stamp"])

    wanted: dict[str, Model | None] = dict.fromkeys(removed) | {model.key: model for model in bench.models}
    return {key: digest(key, model) for key, model in wanted.items()}


def _scores(bench: Bench, model: Model) -> dict[str, Any]:
    drafts = [DraftPartition(bench, model, iteration) for iteration in bench.iterations]
    judgments = [JudgmentPartition(partition) for partition in drafts]
    judged = [piece for partition in judgments for piece in partition.judged]
    draft_rows = [row for partition in drafts for row in partition.rows if row]
    judgment_rows = [row for partition in judgments for row in partition.rows if row]
    names = [judge.name for judge in bench.panel] or [CODE]
    criteria: dict[str, list[float]] = defaultdict(list)
    flags = Counter(flag for row in draft_rows for flag in row["flags"])
    for assessment in (a for piece in judged for a in piece.assessments.values()):
        flags.update(set(assessment.flags))
        for name, value in assessment.criteria.items():
            criteria[name].append(value)
    return {
        "pieces": [
            [j.piece.iteration, j.piece.prompt.id, j.piece.id]
            + [j.assessments[name].score if name in j.assessments else None for name in names]
            for j in judged
        ],
        "coverage": {
            "drafts": [asdict(partition.coverage) for partition in drafts],
            "judgments": [asdict(partition.coverage) for partition in judgments],
        },
        "columns": {
            "writing_cost_usd": total_cost(row["cost_usd"] for row in draft_rows),
            "judging_cost_usd": total_cost(row["cost_usd"] for row in judgment_rows),
            **(_text_columns(bench, judged) | bench.suite.columns(judged) if judged else {}),
        },
        "criteria": {name: fmean(values) for name, values in criteria.items()},
        "flags": dict(flags),
        "asked": _asked(draft_rows, "model_key") | _asked(judgment_rows, "judge_key"),
    }


def _unscored(bench: Bench, key: str) -> dict[str, Any]:
    """What is left of a removed model: its drafts, which others were compared with."""
    rows = (row for iteration in bench.iterations for row in bench.rows("drafts", key, iteration))
    pieces = [
        [row["iteration"], row["prompt_id"], row["draft_id"], *[None] * max(len(bench.panel), 1)]
        for row in rows
        if row["current"] and row["draft_id"] and row["prompt_id"] in bench.prompts
        if piece_of(bench.prompts[row["prompt_id"]], row).id == row["draft_id"]
    ]
    return {"pieces": pieces, "coverage": {}, "columns": {}, "criteria": {}, "flags": {}, "asked": {}}


def _verdicts(bench: Bench, key: str, paths: set[str]) -> dict[str, Any]:
    present = [i for i in bench.iterations if any(path.endswith(f"/{i}.parquet") for path in paths)]
    stored = {iteration: bench.rows("matchups", key, iteration) for iteration in present}
    rows = [row for each in stored.values() for row in each if row["rubric"] == bench.pairing_mark]
    kept = ("pair", "judge_key", "status", "first_share", "cost_usd", "max_tokens", "unreadable", "calls")
    return {
        "verdicts": [[row[name] for name in kept] for row in rows],
        "matchup_bases": {str(i): sorted({row["basis"] for row in each}) for i, each in stored.items()},
        "asked": _asked(rows, "judge_key"),
    }


def _text_columns(bench: Bench, judged: Sequence[JudgedPiece]) -> dict[str, Any]:
    by_prompt: dict[str, list[str]] = defaultdict(list)
    for each in judged:
        by_prompt[each.piece.prompt.id].append(each.piece.text)
    lengths = [len(passage) for each in judged for passage in bench.suite.passages(each.piece)]
    return {
        "length": fmean(lengths) if lengths else None,
        "slop": slop_score([each.piece.text for each in judged], bench.suite.slop_lists),
        "repetition": repetition(by_prompt),
    }


def _asked(rows: Sequence[Row], by: str) -> dict[str, dict[str, Any]]:
    asked: dict[str, dict[str, Any]] = {}
    for row in rows:
        if row["sent"] and (sent := json.loads(row["sent"])):
            dropped = sorted({*row["dropped"], *asked.get(row[by], {}).get("dropped", ())})
            asked[row[by]] = {"sent": sent, "dropped": dropped}
    return asked


def _folder_stamp(bench: Bench, model: Model) -> list[tuple[str, int, int]]:
    found = ((path, path.stat()) for path in folder_texts(bench, model).values())
    return [(path.name, status.st_size, status.st_mtime_ns) for path, status in found]


@cache
def _package_version() -> str:
    try:
        return version("writebench")
    except PackageNotFoundError:
        return ""

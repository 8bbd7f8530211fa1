"""The sentences under a board: what it lacks, and what it cannot show."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from writebench_dagster.engine.anchors import find_anchors
from writebench_dagster.engine.evidence import Evidence
from writebench_dagster.providers.types import Model
from writebench_dagster.text.style import STYLE_LIMITS


def listed(names: Iterable[str], most: int = 6) -> str:
    every = list(names)
    return ", ".join(every[:most]) + (f" and {len(every) - most} more" if len(every) > most else "")


def why_missing(evidence: Evidence, model: Model) -> str:
    drafts = evidence.coverage(model, "drafts").values()
    if done := sum(coverage.done for coverage in drafts):
        error = next((c.error for c in evidence.coverage(model, "judgments").values() if c.error), None)
        return f"none of its {done} drafts has a score" + (f" ({error})" if error else " yet")
    if error := next((coverage.error for coverage in drafts if coverage.error), None):
        return f"its calls failed ({error})"
    if any(coverage.refused for coverage in drafts):
        return "it refused every prompt"
    if evidence.bench.is_held(model):
        return "it shares an endpoint with another revision; serve it, and name it with `run --model`"
    if model.config.provider == "folder" and any(coverage.absent for coverage in drafts):
        return (
            f"its folder has no text named after a prompt, such as {next(iter(evidence.bench.prompts))}.txt"
        )
    return "it is frozen, and has no drafts for these prompts" if model.config.frozen else "it has not run"


def board_notes(
    evidence: Evidence,
    rows: Sequence[dict[str, Any]],
    missing: Sequence[dict[str, str]],
    solver: Sequence[str],
) -> list[str]:
    bench = evidence.bench
    by_reason = defaultdict(list)
    for model in missing:
        by_reason[model["reason"]].append(model["model"])
    notes = [f"Missing from the board: {listed(names, 20)}: {reason}." for reason, names in by_reason.items()]
    notes += _coverage_notes(evidence, rows) + _link_notes(rows) + list(solver) * (len(rows) > 1)
    notes += _setting_notes(evidence)
    if any(row["elo"] is not None for row in rows):
        notes += _anchor_notes(evidence, rows)
    if any(judge.config.provider == "builtin" for judge in bench.panel):
        notes.append(STYLE_LIMITS)
    return notes + bench.suite.notes


def _coverage_notes(evidence: Evidence, rows: Sequence[dict[str, Any]]) -> list[str]:
    flags = defaultdict(list)
    for model in evidence.bench.models:
        for flag, count in evidence.digests[model.key].flags.items():
            flags[flag].append(f"{model.name} ({count})")
    findings = {
        "Incomplete scores": [
            f"{r['model']} ({r['judged']} of {r['expected']})" for r in rows if r["judged"] < r["expected"]
        ],
        "Incomplete matchups": [
            f"{r['model']} ({r['pairs_judged']} of {r['pairs_expected']})"
            for r in rows
            if r["pairs_judged"] < r["pairs_expected"]
        ],
        "Compared on at most half of its prompts (raise pairwise_calls for the rest)": _narrowly_compared(
            evidence
        ),
        "Refused prompts": [f"{r['model']} ({r['refused']})" for r in rows if r["refused"]],
        "Cut off by max_tokens or the context, and judged as they are": [
            f"{r['model']} ({r['cut_off']})" for r in rows if r["cut_off"]
        ],
        **{f"Flagged as {flag.replace('_', ' ')}": names for flag, names in flags.items()},
    }
    return [f"{what}: {listed(names)}." for what, names in findings.items() if names]


def _narrowly_compared(evidence: Evidence) -> list[str]:
    """Models with enough verdicts for all their prompts, spent before most of those prompts were added."""
    if not evidence.bench.pairing:
        return []
    pieces, skipped = evidence.pieces, evidence.bench.pairing.skipped_prompts
    compared = np.concatenate([evidence.verdicts.first, evidence.verdicts.second])
    met = np.zeros((len(evidence.keys), len(evidence.bench.prompts)), dtype=int)
    np.add.at(met, (pieces.model[compared], pieces.prompt[compared]), 1)
    found = []
    for model, counts in zip(evidence.models, met, strict=True):
        own = len({piece[1] for piece in evidence.digests[model.key].pieces} - skipped) if model else 0
        if model and 0 < 2 * np.count_nonzero(counts) <= own <= counts.sum():
            found.append(f"{model.name} ({np.count_nonzero(counts)} of {own})")
    return found


def _link_notes(rows: Sequence[dict[str, Any]]) -> list[str]:
    if len(rows) == 1:
        return ["Elo needs a second model."]
    notes = []
    if alone := [row["model"] for row in rows if row["elo"] is None]:
        notes.append(
            f"No Elo or rank for {listed(alone)}: no matchup on a prompt in common with another model."
        )
    for group in sorted({row["group"] for row in rows if row["group"] and row["group"] > 1}):
        names = listed(row["model"] for row in rows if row["group"] == group)
        notes.append(
            f"The board is not connected: {names} never met the ranked models, and rate only each other."
        )
    return notes


def _setting_notes(evidence: Evidence) -> list[str]:
    names = {model.key: model.name for model in (*evidence.bench.panel, *evidence.bench.models)}
    without: dict[str, dict[str, None]] = defaultdict(dict)
    for digest in evidence.digests.values():
        for key, asked in digest.asked.items():
            if asked["dropped"] and key in names:
                without[" and ".join(asked["dropped"])][names[key]] = None
    return [
        f"Ran without {what}, which the endpoint does not take: {listed(who)}."
        for what, who in without.items()
    ]


def _anchor_notes(evidence: Evidence, rows: Sequence[dict[str, Any]]) -> list[str]:
    found, absent = find_anchors(evidence)
    if all(row["elo_norm"] is None for row in rows):
        return [f"No elo_norm: no anchor is rated on this board ({listed(absent) or 'see the anchors key'})."]
    if len(found) == 1:
        lacking = f"; {listed(absent)} is not on the board" if absent else ""
        return [f"elo_norm has one anchor, so it is shifted and not scaled{lacking}."]
    return []

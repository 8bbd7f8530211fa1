"""The sentences under a board: what it lacks, and what it cannot show."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress

import numpy as np

from writebench_dagster.audit.labs import lab_of, one_spelling
from writebench_dagster.board.anchors import find_anchors
from writebench_dagster.models.judges import StyleJudge, limits_of
from writebench_dagster.models.writers import FolderWriter, Writer
from writebench_dagster.pipeline.judge_prompts import judge_prompt_notes
from writebench_dagster.rating.solve import NO_MATCHUP
from writebench_dagster.records import LEAKED
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.store.board_records import BoardRow, MissingModel
from writebench_dagster.suites.personal import Personal
from writebench_dagster.suites.placeholders import bound_columns
from writebench_dagster.text.wording import listed
from writebench_dagster.workspace.setup import SuiteSetup


def why_missing(snapshot: Snapshot, writer: Writer) -> str:
    drafts = snapshot.coverage(writer, "drafts").values()
    unanswered = len(snapshot.summaries[writer.key].scores.unanswered)
    if unanswered and unanswered == sum(coverage.expected - coverage.absent for coverage in drafts):
        return "it refused every prompt, or answered with nothing"
    if done := sum(coverage.done for coverage in drafts):
        panel, others = snapshot.setup.roster.panel, snapshot.summaries[writer.key].scores.not_english
        if others and all(isinstance(judge, StyleJudge) for judge in panel):
            return "its drafts are not in English, so they need a model as their judge"
        error = next((c.error for c in snapshot.coverage(writer, "judgments").values() if c.error), None)
        return f"none of its {done} drafts has a score" + (f" ({error})" if error else " yet")
    if error := next((coverage.error for coverage in drafts if coverage.error), None):
        return f"its calls failed ({error})"
    if snapshot.setup.roster.is_held(writer):
        return "it shares an endpoint with another revision; serve it, and name it with `run --model`"
    if writer.why_absent and any(coverage.absent for coverage in drafts):
        return writer.why_absent
    if writer.config.frozen:  # an import may bring some before the next board
        return "it is frozen, and the last run found no drafts of it for these prompts"
    return "it has not run"


def board_notes(
    snapshot: Snapshot, rows: Sequence[BoardRow], missing: Sequence[MissingModel], solver: Sequence[str]
) -> list[str]:
    by_reason = defaultdict(list)
    for each in missing:
        by_reason[each.reason].append(each.model)
    notes = [f"Missing from the board: {listed(names, 20)}: {reason}." for reason, names in by_reason.items()]
    notes += judge_prompt_notes(snapshot)
    notes += _coverage_notes(snapshot, rows) + link_notes(rows)
    notes += _rating_notes(snapshot, rows, solver) if len(rows) > 1 else []
    notes += _setting_notes(snapshot) + _language_notes(snapshot) + _unread_notes(snapshot)
    notes += _template_notes(snapshot)
    suite = snapshot.setup.suite
    if any(row.elo is not None for row in rows) and (suite.has_anchors or suite.options.anchors):
        notes += _anchor_notes(snapshot, rows)
    return notes + one_lab_notes(snapshot.setup) + limits_of(snapshot.setup.roster.panel) + suite.notes


def _rating_notes(snapshot: Snapshot, rows: Sequence[BoardRow], solver: Sequence[str]) -> list[str]:
    if all(row.elo is not None for row in rows):  # the solver also knows of models that have no row
        return [note for note in solver if note != NO_MATCHUP]
    excluded = "The excluded prompts took their matchups with them (raise pairwise_calls for more)."
    return [*solver, excluded] if snapshot.setup.suite.options.exclude else list(solver)


def one_lab_notes(setup: SuiteSetup) -> list[str]:
    """Warn where one lab's models stand in for a person's taste. Judges of no known lab may differ."""
    judges = [judge for judge in setup.roster.panel if not isinstance(judge, StyleJudge)]
    (labs,) = one_spelling({judge.name: judge.config.lab or lab_of(judge.config.id) for judge in judges})
    if not isinstance(setup.suite, Personal) or len({lab or name for name, lab in labs.items()}) != 1:
        return []
    return [
        f"All the judging is by one lab's models ({listed(labs)}), so nothing offsets their taste or any "
        "favour to their own lab. A judge from another lab would."
    ]


def _coverage_notes(snapshot: Snapshot, rows: Sequence[BoardRow]) -> list[str]:
    flags = defaultdict(list)
    for writer in snapshot.setup.roster.writers:
        for flag, count in snapshot.summaries[writer.key].scores.flags.items():
            flags[flag].append(f"{writer.name} ({count})")
    counted = "given the lowest score" if snapshot.setup.suite.floors_unanswered else "left out"
    findings = {
        "Incomplete scores": [
            f"{r.model} ({r.judged} of {r.expected})"
            for r in rows
            if r.lacks_scores(len(snapshot.setup.roster.panel))
        ],
        "Incomplete matchups": [
            f"{r.model} ({r.pairs_judged} of {r.pairs_expected})"
            for r in rows
            if r.pairs_judged < r.pairs_expected
        ],
        "Compared on at most half of its prompts (raise pairwise_calls for the rest)": _narrowly_compared(
            snapshot
        ),
        f"Refused prompts, {counted}": _having(rows, "refused"),
        f"Empty drafts, {counted}": _having(rows, "empty"),
        "Looping drafts": _having(rows, "looping"),
        "Drafts copied from their prompt or examples": _having(rows, "copied"),
        "Reasoning was left in some drafts (`run --upgrade-data` strips it and judges them again)": flags.pop(
            LEAKED, []
        ),
        "Cut off by max_tokens or the context, and judged as they are": _having(rows, "cut_off"),
        **{f"Flagged as {flag.replace('_', ' ')}": names for flag, names in flags.items()},
    }
    return [f"{what}: {listed(names)}." for what, names in findings.items() if names]


def _having(rows: Sequence[BoardRow], column: str) -> list[str]:
    return [f"{row.model} ({row.get(column)})" for row in rows if row.get(column)]


def _narrowly_compared(snapshot: Snapshot) -> list[str]:
    """Name the models with enough verdicts for all their prompts, spent before most of those were added."""
    if not snapshot.setup.pairing:
        return []
    pieces, skipped = snapshot.pieces, snapshot.setup.pairing.skipped_prompts
    compared = np.concatenate([snapshot.verdicts.first, snapshot.verdicts.second])
    met = np.zeros((len(snapshot.keys), len(snapshot.setup.prompts)), dtype=int)
    np.add.at(met, (pieces.model[compared], pieces.prompt[compared]), 1)
    found, answered = [], defaultdict(set)
    for prompt_id, side in compress(snapshot.places, snapshot.is_answer):
        answered[side.model_key].add(prompt_id)
    for writer, counts in zip(snapshot.writers, met, strict=True):
        own = len(answered[writer.key] - skipped) if writer else 0
        if writer and 0 < 2 * np.count_nonzero(counts) <= own <= counts.sum():
            found.append(f"{writer.name} ({np.count_nonzero(counts)} of {own})")
    return found


def link_notes(rows: Sequence[BoardRow]) -> list[str]:
    if len(rows) == 1:
        return ["Elo needs a second model."]
    notes = []
    if alone := [row.model for row in rows if row.elo is None]:
        notes.append(
            f"No Elo or rank for {listed(alone)}: no matchup on a prompt in common with another model."
        )
    for group in sorted({row.group for row in rows if row.group and row.group > 1}):
        names = listed(row.model for row in rows if row.group == group)
        notes.append(
            f"The board is not connected: {names} never met the ranked models, and rate only each other."
        )
    return notes


def _setting_notes(snapshot: Snapshot) -> list[str]:
    roster = snapshot.setup.roster
    names = {model.key: model.name for model in (*roster.panel, *roster.writers)}
    without: dict[str, dict[str, None]] = defaultdict(dict)
    for summary in snapshot.summaries.values():
        for key, settings in summary.settings.items():
            if settings.dropped and key in names:
                without[" and ".join(settings.dropped)][names[key]] = None
    return [
        f"Ran without {what}, which the endpoint does not take: {listed(who)}."
        for what, who in without.items()
    ]


def _language_notes(snapshot: Snapshot) -> list[str]:
    suite, roster = snapshot.setup.suite, snapshot.setup.roster
    counts = {writer.name: snapshot.summaries[writer.key].scores.not_english for writer in roster.writers}
    if not any(counts.values()):
        return []
    names = listed(f"{name} ({count})" for name, count in counts.items() if count)
    sentences = [
        f"Drafts that are not in English: {names}.",
        "Slop and repetition know only English, so they leave these drafts out, and are empty if that is "
        "most of a model's.",
    ]
    if any(isinstance(judge, StyleJudge) for judge in roster.panel):
        sentences.append("The style judge gives them no score.")
    return [" ".join(filter(None, [*sentences, suite.language_note]))]


def _template_notes(snapshot: Snapshot) -> list[str]:
    hidden = set(snapshot.setup.suite.judges_columns)
    return [
        f"The template of {writer.name} shows it {listed(sorted(seen))}, which the judges go by."
        for writer in snapshot.setup.roster.writers
        if (seen := hidden.intersection(bound_columns(writer.template or "")))
    ]


def _unread_notes(snapshot: Snapshot) -> list[str]:
    folders = [writer for writer in snapshot.setup.roster.writers if isinstance(writer, FolderWriter)]
    if not (files := [f"{path.name} of {writer.name}" for writer in folders for path in writer.unread]):
        return []
    return [
        f"Not read, since this workspace began when a folder held only .txt and .md: {listed(files)}. "
        "Save them as one of those, or use `run --upgrade-data` (--dry-run shows its price)."
    ]


def _anchor_notes(snapshot: Snapshot, rows: Sequence[BoardRow]) -> list[str]:
    found, absent = find_anchors(snapshot)
    if all(row.elo_norm is None for row in rows):
        return [f"No elo_norm: no anchor is rated on this board ({listed(absent) or 'see the anchors key'})."]
    if len(found) == 1:
        lacking = f"; {listed(absent)} is not on the board" if absent else ""
        return [f"elo_norm has one anchor, so it is shifted and not scaled{lacking}."]
    return []

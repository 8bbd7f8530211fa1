"""A summary of each writer's tables, cached so that a large board is planned without opening them."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from statistics import fmean
from typing import Any, NamedTuple, Self, TypeVar

from writebench_dagster.calls.outcomes import total_cost
from writebench_dagster.models.judges import CODE
from writebench_dagster.models.writers import Writer
from writebench_dagster.records import BROKEN, JudgedPiece, Piece, fingerprint
from writebench_dagster.results.coverage import Coverage
from writebench_dagster.results.partitions import DraftPartition, JudgmentPartition, piece_of, unanswered_row
from writebench_dagster.store.board_records import DRAFT_COST
from writebench_dagster.store.rows import REDONE, DraftRow, MatchupRow, StageRow
from writebench_dagster.store.suite_store import PartitionFile
from writebench_dagster.suites.base import Suite
from writebench_dagster.suites.broken import broken_flags
from writebench_dagster.text.language import is_english
from writebench_dagster.text.markdown import markdown_marks
from writebench_dagster.text.repetition import repetition
from writebench_dagster.text.slop import slop_score
from writebench_dagster.workspace.setup import SuiteSetup


class ScoredDraft(NamedTuple):
    iteration: int
    prompt_id: str
    draft_id: str
    scores: list[float | None]  # in the order of the panel


class Verdict(NamedTuple):
    """What became of putting one pair before one judge."""

    pair: int
    judge_key: str
    status: str
    first_share: float | None
    cost_usd: float | None
    max_tokens_asked: int
    unreadable: int
    calls: int


class SentSettings(NamedTuple):
    sent: dict[str, Any]
    dropped: list[str]
    served: list[str]

    def then(self, later: "SentSettings") -> "SentSettings":
        dropped, served = sorted({*self.dropped, *later.dropped}), sorted({*self.served, *later.served})
        return SentSettings(later.sent, dropped, served)


@dataclass(frozen=True)
class ScoreSummary:
    """Of a writer's drafts and judgments, which a new opponent leaves as they are."""

    fingerprint: str
    drafts: list[ScoredDraft]
    coverage: dict[str, list[Coverage]] = field(default_factory=dict)  # by stage, for each iteration
    writing_cost_usd: float | None = None
    judging_cost_usd: float | None = None
    length: float | None = None
    slop: float | None = None
    repetition: float | None = None
    not_english: int = 0  # of the drafts that are answers
    columns: dict[str, Any] = field(default_factory=dict)  # the suite's own
    criteria: dict[str, float] = field(default_factory=dict)
    flags: dict[str, int] = field(default_factory=dict)
    unanswered: list[tuple[int, str]] = field(default_factory=list)  # each one's iteration and prompt id
    broken: dict[str, int] = field(default_factory=dict)  # the drafts that are empty, looping and so on
    styles: dict[str, tuple[int, int]] = field(default_factory=dict)  # by draft id: length, Markdown marks
    settings: dict[str, SentSettings] = field(default_factory=dict)  # by the key of a writer or a judge

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        stored["drafts"] = list(map(ScoredDraft._make, stored["drafts"]))
        stored["unanswered"] = list(map(tuple, stored["unanswered"]))
        stored["coverage"] = {s: [Coverage(**c) for c in each] for s, each in stored["coverage"].items()}
        stored["settings"] = _decoded_settings(stored)
        return cls(**stored)


@dataclass(frozen=True)
class MatchupSummary:
    """Of the matchups that a writer owns."""

    fingerprint: str
    verdicts: list[Verdict]
    file_fingerprints: dict[str, list[str]]  # by iteration, for the files that exist
    settings: dict[str, SentSettings]  # by judge key

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        stored["verdicts"] = list(map(Verdict._make, stored["verdicts"]))
        stored["settings"] = _decoded_settings(stored)
        return cls(**stored)


@dataclass(frozen=True)
class Summary:
    scores: ScoreSummary
    matchups: MatchupSummary

    @property
    def fingerprint(self) -> str:
        return self.scores.fingerprint + self.matchups.fingerprint

    @property
    def settings(self) -> dict[str, SentSettings]:
        return _merged([*self.matchups.settings.items(), *self.scores.settings.items()])


PartT = TypeVar("PartT", ScoreSummary, MatchupSummary)


def load_summaries(setup: SuiteSetup, removed: Iterable[str] = ()) -> dict[str, Summary]:
    """Load by model key the summaries of the suite's writers, and of these that have left it."""
    store, fingerprints, collection = setup.store, setup.fingerprints, f"digests/{setup.name}"
    files: dict[tuple[str, bool], list[tuple[PartitionFile, str]]] = defaultdict(list)
    for file, version in store.partition_files().items():
        files[file.model_key, file.stage == MatchupRow.table].append((file, version))
    cached = cache(lambda: store.documents.texts(collection))
    pairing = fingerprint(fingerprints.pairing, fingerprints.pairings)

    def load(kind: type[PartT], key: str, wanted: str, summarize: Callable[[str], PartT]) -> PartT:
        def read_or_make() -> PartT:
            stored = json.loads(cached().get(key, "{}"))
            if stored.get("fingerprint") == wanted:
                return kind.from_json(stored)
            made = summarize(wanted)
            store.documents.cache(collection, {key: json.loads(json.dumps(made, default=vars))})
            return made

        return store.remember((collection, key), wanted, read_or_make)

    def summary(key: str, writer: Writer | None) -> Summary:
        common = (fingerprints.code, setup.iterations)
        own = writer and (writer.config.model_dump_json(), setup.roster.is_held(writer), writer.version)
        scores = load(
            ScoreSummary,
            key,
            fingerprint(common, fingerprints.setup, setup.measures_text, own, files[key, False]),
            lambda wanted: _scores(setup, writer, wanted) if writer else _unscored(setup, key, wanted),
        )
        present = {file.iteration for file, _ in files[key, True]}
        matchups = load(
            MatchupSummary,
            f"{key}/matchups",
            fingerprint(common, pairing, files[key, True]),
            lambda wanted: _matchups(setup, key, present, wanted),
        )
        return Summary(scores, matchups)

    writers: dict[str, Writer | None] = dict.fromkeys(removed) | {w.key: w for w in setup.roster.writers}
    return {key: summary(key, writer) for key, writer in writers.items()}


def _scores(setup: SuiteSetup, writer: Writer, fingerprint: str) -> ScoreSummary:
    drafts = [DraftPartition(setup, writer, iteration) for iteration in setup.iterations]
    judgments = [JudgmentPartition(partition) for partition in drafts]
    judged = [piece for partition in judgments for piece in partition.judged]
    draft_rows = [row for partition in drafts for row in partition.rows if row]
    judgment_rows = [row for partition in judgments for row in partition.rows if row]
    names = [judge.name for judge in setup.roster.panel] or [CODE]
    criteria: dict[str, list[float]] = defaultdict(list)
    flags = Counter(flag for row in draft_rows for flag in row.flags if flag not in BROKEN)
    for assessment in (a for piece in judged for a in piece.assessments.values()):
        flags.update(set(assessment.flags))
        for name, value in assessment.criteria.items():
            criteria[name].append(value)
    # Worked out again, since stored rows may be older than the flags.
    answers = [piece for partition in drafts for piece in partition.answers]
    broken = Counter(kind for partition in drafts for kind in partition.unanswered.values())
    broken.update(flag for piece in answers for flag in broken_flags(setup.suite, piece))
    english = [piece for piece in answers if is_english(piece.text)]
    length, slop, repeats = (
        _measures(setup.suite, answers, english) if answers and setup.measures_text else (None,) * 3
    )
    return ScoreSummary(
        fingerprint,
        [_scored_draft(each, names) for each in judged],
        {"drafts": [each.coverage for each in drafts], "judgments": [each.coverage for each in judgments]},
        writing_cost_usd=total_cost(row.cost_usd for row in draft_rows),
        judging_cost_usd=total_cost(row.cost_usd for row in judgment_rows),
        length=length,
        slop=slop,
        repetition=repeats,
        not_english=len(answers) - len(english),
        columns=(setup.suite.columns(judged) if judged else {}) | {DRAFT_COST: _draft_cost(judged)},
        criteria={name: fmean(values) for name, values in criteria.items()},
        flags=dict(flags),
        unanswered=[(each.iteration, prompt_id) for each in drafts for prompt_id in each.unanswered],
        broken=dict(broken),
        styles={each.piece.id: _style(each.piece.text) for each in judged},
        settings=_settings((row.model_key, row) for row in draft_rows)
        | _settings((row.judge_key, row) for row in judgment_rows),
    )


def _draft_cost(pieces: Sequence[JudgedPiece]) -> float | None:
    """Work out the mean cost of writing a draft, which is unknown if that of any draft is."""
    costs = [each.cost_usd for each in pieces if each.cost_usd is not None]
    return fmean(costs) if costs and len(costs) == len(pieces) else None


def _scored_draft(judged: JudgedPiece, judges: Sequence[str]) -> ScoredDraft:
    scores = [judged.assessments[name].score if name in judged.assessments else None for name in judges]
    return ScoredDraft(judged.piece.iteration, judged.piece.prompt.id, judged.piece.id, scores)


def _style(text: str) -> tuple[int, int]:
    return len(text), markdown_marks(text)


def _unscored(setup: SuiteSetup, key: str, fingerprint: str) -> ScoreSummary:
    """Summarize what is left of a removed writer: its drafts, which others were compared with."""
    stored = (row for iteration in setup.iterations for row in setup.store.rows(DraftRow, key, iteration))
    rows = [
        (setup.prompts[row.prompt_id], row)
        for row in stored
        if row.current and row.prompt_id in setup.prompts
    ]
    pieces = [piece for prompt, row in rows if (piece := piece_of(prompt, row)).id == row.draft_id]
    unanswered = [
        (row.iteration, prompt.id) for prompt, row in rows if unanswered_row(setup.suite, prompt, row)
    ]
    judges = max(len(setup.roster.panel), 1)
    drafts = [ScoredDraft(piece.iteration, piece.prompt.id, piece.id, [None] * judges) for piece in pieces]
    styles = {piece.id: _style(piece.text) for piece in pieces}
    return ScoreSummary(fingerprint, drafts, unanswered=unanswered, styles=styles)


def _matchups(setup: SuiteSetup, key: str, present: set[int], fingerprint: str) -> MatchupSummary:
    stored = {i: setup.store.rows(MatchupRow, key, i) for i in setup.iterations if i in present}
    asked = setup.fingerprints.pairing_of
    rows = [row for each in stored.values() for row in each if row.rubric == asked(row.prompt_id)]
    rows = [row for row in rows if row.status != REDONE]
    return MatchupSummary(
        fingerprint,
        [Verdict._make(getattr(row, name) for name in Verdict._fields) for row in rows],
        {str(i): sorted({row.file_fingerprint for row in each}) for i, each in stored.items()},
        _settings((row.judge_key, row) for row in rows),
    )


def _measures(
    suite: Suite[Any], pieces: Sequence[Piece], english: Sequence[Piece]
) -> tuple[float | None, ...]:
    """Measure the drafts' length, and the English ones' slop and repetition if they are half or more."""
    measured = english if 2 * len(english) >= len(pieces) else []
    by_prompt: dict[str, list[str]] = defaultdict(list)
    for piece in measured:
        by_prompt[piece.prompt.id].append(piece.text)
    lengths = [len(passage) for piece in pieces for passage in suite.passages(piece)]
    slop = slop_score([piece.text for piece in measured], suite.slop_lists)
    return fmean(lengths) if lengths else None, slop, repetition(by_prompt)


def _settings(rows: Iterable[tuple[str, StageRow]]) -> dict[str, SentSettings]:
    """Gather, by the key of who was called, the last settings sent, and all that were dropped or served."""
    sent = ((key, json.loads(row.sent or "{}"), row) for key, row in rows)
    return _merged((key, SentSettings(each, row.dropped, row.served)) for key, each, row in sent if each)


def _merged(settings: Iterable[tuple[str, SentSettings]]) -> dict[str, SentSettings]:
    found: dict[str, SentSettings] = {}
    for key, each in settings:
        found[key] = found[key].then(each) if key in found else each
    return found


def _decoded_settings(stored: Mapping[str, Any]) -> dict[str, SentSettings]:
    return {key: SentSettings._make(each) for key, each in stored["settings"].items()}

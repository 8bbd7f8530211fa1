"""Pairs of a better and a worse draft that answered the very same text, as DPO trainers load them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import isfinite
from typing import Any, NamedTuple

from writebench_dagster.generations.requests import require_one_turn
from writebench_dagster.models.generated import GeneratedWriter, opening_of
from writebench_dagster.models.writers import RecipeWriter, Writer
from writebench_dagster.records import Piece, fingerprint
from writebench_dagster.results.pair_log import Side
from writebench_dagster.results.partitions import DraftPartition
from writebench_dagster.results.snapshot import Snapshot
from writebench_dagster.suites.broken import broken_flags
from writebench_dagster.workspace.setup import SuiteSetup

MIN_MARGIN = 5.0  # points of score


class ScoredAnswer(NamedTuple):
    score: float
    number: int  # indexes the snapshot's pieces
    model: str
    piece: Piece
    asked: Sequence[Sequence[str]]
    is_sound: bool  # neither cut off, looping nor copied


@dataclass
class Preferences:
    rows: list[dict[str, Any]] = field(default_factory=list)
    too_close: int = 0
    disputed: int = 0  # the pairwise judges saw these two, and preferred the other
    alone: int = 0  # drafts whose text no other draft answered


def preferences(setup: SuiteSetup, names: Sequence[str], min_margin: float) -> Preferences:
    """Pair the best answer to each text with the worst, then the next two, so that no draft is used twice."""
    require_one_turn(setup, "No two drafts answer the same text. Export preferences from another --suite.")
    snapshot, found = Snapshot(setup), Preferences()
    groups: dict[str, dict[str, ScoredAnswer]] = defaultdict(dict)
    for writer in [setup.roster.writer_named(name) for name in names] or setup.roster.writers:
        for each in _candidates(snapshot, writer):
            # The judges must have been shown the same prompt too.
            asked = fingerprint(
                each.asked, each.piece.prompt.id, each.piece.prompt.seeded(each.piece.iteration)
            )
            groups[asked].setdefault(each.piece.text, each)
    leads = _pairwise_leads(snapshot)
    for group in groups.values():
        found.alone += len(group) == 1
        for chosen, rejected in _pairs(list(group.values())):
            if (margin := round(chosen.score - rejected.score, 6)) < min_margin or not margin:
                found.too_close += 1
            elif leads[chosen.number, rejected.number] < 0:
                found.disputed += 1
            else:
                found.rows.append(_row(chosen, rejected, margin))
    return found


def _candidates(snapshot: Snapshot, writer: Writer) -> Iterator[ScoredAnswer]:
    setup = snapshot.setup
    for iteration in setup.iterations:
        for piece, row in DraftPartition(setup, writer, iteration).pieces:
            number = snapshot.piece_index[piece.prompt.id, Side(writer.key, iteration, piece.id)]
            score = float(snapshot.pieces.score[number])
            if isfinite(score) and snapshot.is_answer[number] and (asked := _asked(setup, writer, piece)):
                is_sound = row.status == "ok" and not broken_flags(setup.suite, piece)
                yield ScoredAnswer(score, number, writer.name, piece, asked, is_sound)


def _asked(setup: SuiteSetup, writer: Writer, piece: Piece) -> Sequence[Sequence[str]]:
    """Give the roles and texts that a draft answered, or none if they are not known."""
    prompt, iteration = piece.prompt, piece.iteration
    if isinstance(writer, GeneratedWriter) and (generation := writer.generation(prompt, iteration)):
        return generation.asked or opening_of(writer, prompt, iteration)
    if isinstance(writer, RecipeWriter) or setup.store.imports.draft(writer.key, prompt.text, iteration):
        return ()  # a recipe rewrites, and EQ-Bench's files do not hold their requests
    return opening_of(writer, prompt, iteration)


def _pairs(drafts: list[ScoredAnswer]) -> Iterator[tuple[ScoredAnswer, ScoredAnswer]]:
    drafts.sort(key=lambda each: -each.score)
    while len(drafts) > 1:
        if (best := drafts.pop(0)).is_sound:
            yield best, drafts.pop()


def _pairwise_leads(snapshot: Snapshot) -> Counter[tuple[int, int]]:
    """By two pieces, how far the first is ahead over all the verdicts on them."""
    leads: Any = Counter()
    verdicts = snapshot.verdicts
    for first, second, share in zip(verdicts.first, verdicts.second, verdicts.outcome, strict=True):
        leads[first, second] += share - 0.5
        leads[second, first] -= share - 0.5
    return leads


def _row(chosen: ScoredAnswer, rejected: ScoredAnswer, margin: float) -> dict[str, Any]:
    return {
        "prompt": [{"role": role, "content": text} for role, text in chosen.asked],
        "chosen": [{"role": "assistant", "content": chosen.piece.text}],
        "rejected": [{"role": "assistant", "content": rejected.piece.text}],
        "margin": margin,
        "prompt_id": chosen.piece.prompt.id,
        "chosen_model": chosen.model,
        "rejected_model": rejected.model,
    }

"""The rows that one writer's iteration should have, set against those that are stored."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from writebench_dagster.models.judges import CODE, Judge
from writebench_dagster.models.writers import Writer
from writebench_dagster.records import (
    EMPTY,
    LEAKED,
    UNANSWERED,
    JudgedPiece,
    Judgment,
    Piece,
    Prompt,
    fingerprint,
)
from writebench_dagster.results.coverage import Coverage, coverage_of, needs_more_room
from writebench_dagster.store.rows import DraftRow, JudgmentRow, StageRow
from writebench_dagster.suites.base import Suite
from writebench_dagster.suites.broken import unanswered_as
from writebench_dagster.workspace.setup import SuiteSetup


class DraftPartition:
    def __init__(self, setup: SuiteSetup, writer: Writer, iteration: int) -> None:
        self.setup, self.writer, self.iteration = setup, writer, iteration
        scripts = setup.fingerprints.scripts
        self.wanted = {
            fingerprint(id_, scripts[id_, iteration], writer.source(id_, iteration)): prompt
            for id_, prompt in setup.prompts.items()
        }
        self.stored = setup.store.rows(DraftRow, writer.key, iteration)
        by_fingerprint = {row.fingerprint: row for row in self.stored}
        if setup.suite.rules.strips_stored_reasoning:
            by_fingerprint = {key: row for key, row in by_fingerprint.items() if LEAKED not in row.flags}
        self.rows = [by_fingerprint.get(each) for each in self.wanted]

    def file_fingerprint(self, rows: Sequence[DraftRow | None]) -> str:
        whole = fingerprint(self.writer.name, list(self.wanted))
        if not any(row and row.status == "absent" for row in rows):
            return whole
        # An absent draft may be had once the model is thawed, or an import brings it.
        is_held, imports = self.setup.roster.is_held(self.writer), self.setup.store.imports
        return fingerprint(whole, (self.writer.config.frozen, is_held, imports.index.version))

    @property
    def coverage(self) -> Coverage:
        rows = [None if row and needs_more_room(row, self.writer) else row for row in self.rows]
        return coverage_of(rows, _is_tidy(self.stored, self.file_fingerprint(self.rows)))

    @property
    def pieces(self) -> list[tuple[Piece, DraftRow]]:
        found = zip(self.wanted.values(), self.rows, strict=True)
        return [(piece_of(prompt, row), row) for prompt, row in found if row and row.draft_id]

    @cached_property
    def unanswered(self) -> dict[str, str]:
        """By prompt id, whether each draft that is no answer is empty or refused."""
        found = {}
        for prompt, row in zip(self.wanted.values(), self.rows, strict=True):
            is_blank_file = (
                row and row.status == "absent" and self.writer.source(prompt.id, self.iteration) == ""
            )
            if kind := EMPTY if is_blank_file else row and unanswered_row(self.setup.suite, prompt, row):
                found[prompt.id] = kind
        return found

    @property
    def answers(self) -> list[Piece]:
        return [piece for piece, _ in self.pieces if piece.prompt.id not in self.unanswered]


@dataclass(frozen=True)
class WantedJudgment:
    """One question to one judge. It holds no request, since thousands wait at once."""

    piece: Piece
    judge: Judge
    part: str


class JudgmentPartition:
    def __init__(self, drafts: DraftPartition) -> None:
        self.setup, self.drafts, self.unanswered = drafts.setup, drafts.pieces, drafts.unanswered
        panel, store = self.setup.roster.panel, self.setup.store
        self.wanted = {
            row_fingerprint: WantedJudgment(piece, judge, part)
            for piece in drafts.answers
            for judge in panel
            for part, row_fingerprint in judge.parts(piece).items()
        }
        self.stored = store.rows(JudgmentRow, drafts.writer.key, drafts.iteration) if panel else []
        by_fingerprint = {row.fingerprint: row for row in self.stored}
        self.rows = [by_fingerprint.get(each) for each in self.wanted]
        names = [drafts.writer.name, *(judge.name for judge in panel)]
        self.file_fingerprint = fingerprint(names, list(self.wanted), self.setup.fingerprints.scoring)

    @property
    def coverage(self) -> Coverage:
        found = zip(self.wanted.values(), self.rows, strict=True)
        rows = [None if row and needs_more_room(row, wanted.judge) else row for wanted, row in found]
        # The suite's code may score a stored reply differently now.
        is_tidy = (
            _is_tidy(self.stored, self.file_fingerprint) and self.scored(self.rows, self.judged) == self.rows
        )
        return coverage_of(rows, is_tidy)

    @cached_property
    def judged(self) -> list[JudgedPiece]:
        return self.assess(self.rows)

    def assess(self, rows: Sequence[JudgmentRow | None]) -> list[JudgedPiece]:
        """Score each draft from these rows, which stand in the order of `wanted`."""
        given: dict[tuple[str, str], dict[str, Judgment]] = {}
        for wanted, row in zip(self.wanted.values(), rows, strict=True):
            if row and row.status == "ok":
                given.setdefault((row.prompt_id, wanted.judge.key), {})[wanted.part] = judgment_of(row)
        judged = []
        for piece, draft in self.drafts:
            if piece.prompt.id in self.unanswered:
                judged.append(JudgedPiece(piece, {}, draft.cost_usd))
                continue
            found = {
                judge.name: judge.assess(piece, given.get((piece.prompt.id, judge.key), {}))
                for judge in self.setup.roster.panel
            } or {CODE: self.setup.suite.assess(piece, {})}
            judged.append(JudgedPiece(piece, {name: a for name, a in found.items() if a}, draft.cost_usd))
        return judged

    def scored(
        self, rows: Sequence[JudgmentRow | None], judged: Sequence[JudgedPiece]
    ) -> list[JudgmentRow | None]:
        """Give each row its judge's present name, and that judge's score for the whole draft."""
        scores = {(j.piece.prompt.id, name): a.score for j in judged for name, a in j.assessments.items()}
        names = (wanted.judge.name for wanted in self.wanted.values())
        return [
            row and replace(row, judge=name, score=scores.get((row.prompt_id, name)))
            for row, name in zip(rows, names, strict=True)
        ]


def judged_pieces(setup: SuiteSetup, writer: Writer) -> list[JudgedPiece]:
    """Read a writer's current drafts, each with the panel's assessments."""
    partitions = (JudgmentPartition(DraftPartition(setup, writer, i)) for i in setup.iterations)
    return [piece for partition in partitions for piece in partition.judged]


def piece_of(prompt: Prompt, row: DraftRow) -> Piece:
    return Piece(prompt, row.iteration, row.text or "", tuple(row.parts), tuple(row.flags))


def unanswered_row(suite: Suite[Any], prompt: Prompt, row: DraftRow) -> str | None:
    """Say whether a stored draft is empty or refused. Without a text, its status tells."""
    if row.draft_id:
        return unanswered_as(suite, piece_of(prompt, row))
    return row.status if row.status in UNANSWERED else None


def judgment_of(row: JudgmentRow) -> Judgment:
    return Judgment(json.loads(row.scores or "{}"), json.loads(row.notes or "{}"), tuple(row.flags))


def _is_tidy(stored: Sequence[StageRow], file_fingerprint: str) -> bool:
    """Say whether the file was last written under today's names and selection."""
    return all(row.file_fingerprint == file_fingerprint for row in stored)

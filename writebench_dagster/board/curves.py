"""A model's revisions on a board, in their natural order."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from writebench_dagster.config.checkpoints import UNNAMED
from writebench_dagster.models.writers import Writer
from writebench_dagster.records import fingerprint
from writebench_dagster.store.board_records import Board, BoardRow
from writebench_dagster.workspace.roster import Roster

BASE = "base"  # as a name or a revision
_NUMBER = re.compile(r"(\d+(?:\.\d+)?)(k\b)?", re.I)
_STEP_IN_ID = re.compile(
    r"(?:(.*?)[-_/ ]+)??((?:global_step|step|checkpoint|ckpt|epoch|iter)[-_]?[\d.]+k?)/?", re.I
)
_COMMIT = re.compile(r"(?=.*[a-f])[0-9a-f]{7,40}")


class Point(NamedTuple):
    revision: str
    step: int  # the revision's own number if each has one, and otherwise its place from 1
    row: BoardRow


@dataclass(frozen=True)
class Curve:
    name: str
    points: list[Point]
    base: BoardRow | None


def curves(roster: Roster, board: Board) -> list[Curve]:
    """Group the rows that differ in nothing but their revision."""
    by_key = {board.models[row.model].key: row for row in board.rows}
    series: dict[str, list[tuple[str, Writer]]] = defaultdict(list)
    for writer in (each for each in roster.writers if each.key in by_key):
        model, revision = _model_and_revision(roster, writer)
        series[fingerprint(model, writer.settings, writer.config.template)].append((revision, writer))
    revised = {w.key for each in series.values() for revision, w in each if revision not in ("", BASE)}
    others = [row for key, row in by_key.items() if key not in revised]
    fallback = [row for row in others if row.model == BASE] or others * (len(others) == 1)
    found = []
    for members in series.values():
        if own := in_natural_order([revision for revision, writer in members if writer.key in revised]):
            writers = dict(members)
            bases = [by_key[writers[label].key] for label in (BASE, "") if label in writers] or fallback
            points = [
                Point(*each, by_key[writers[each[0]].key]) for each in zip(own, _steps(own), strict=True)
            ]
            found.append(Curve(_series_name(own[0], writers[own[0]]), points, next(iter(bases), None)))
    return found


def in_natural_order(revisions: Sequence[str]) -> list[str]:
    """Put step-200 before step-1000, and `final` last. Commits stay in the order in which they came."""
    if all(map(_COMMIT.fullmatch, revisions)):
        return list(revisions)
    return sorted(revisions, key=lambda each: (not _numbers(each), _numbers(each)))


def _model_and_revision(roster: Roster, writer: Writer) -> tuple[str, str]:
    entry = writer.config
    if (
        writer.is_imported and writer.key not in roster.checkpoints
    ):  # its revision is the id of an EQ-Bench run
        return writer.key, ""
    if not entry.revision and (found := _STEP_IN_ID.fullmatch(entry.id)):
        return found[1] or UNNAMED, found[2]
    return entry.id, entry.revision or ""


def _series_name(revision: str, writer: Writer) -> str:
    """Take the revision out of a row's name: `tuned@step-200 (high)` is of the series `tuned (high)`."""
    start, found, end = writer.name.rpartition(revision)
    return (start.rstrip("@-_/ ") + end.rstrip("/") or UNNAMED) if found else writer.config.id


def _numbers(revision: str) -> list[float]:
    if re.match(r"v\d", revision):  # v1.10 follows v1.9, but epoch-1.25 comes before epoch-1.5
        return [float(part) for part in re.findall(r"\d+", revision)]
    return [float(digits) * (1000 if thousands else 1) for digits, thousands in _NUMBER.findall(revision)]


def _steps(revisions: Sequence[str]) -> list[int]:
    steps = [int(each[0]) for each in map(_numbers, revisions) if len(each) == 1 and each[0].is_integer()]
    is_numbered = len(set(steps)) == len(revisions) and steps == sorted(steps)
    return steps if is_numbered else list(range(1, len(revisions) + 1))

"""Files of judges' scores and of people's ratings."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any
from unicodedata import normalize

from writebench_dagster.audit.inputs import (
    OVERALL,
    AuditInput,
    DraftFacts,
    HumanChoice,
    HumanRatings,
    HumanScore,
    Score,
)
from writebench_dagster.audit.labs import lab_of, one_spelling
from writebench_dagster.errors import InputError
from writebench_dagster.readers.files import list_files
from writebench_dagster.readers.tabular import TABLE_SUFFIXES, Row, Table, column_key, read_table, unguarded
from writebench_dagster.text.wording import counted

HUMAN_SCORE_COLUMNS = ("draft", "rater", "metric", "score")
HUMAN_PAIR_COLUMNS = ("draft_a", "draft_b", "rater", "winner")
COMMENT = "comment"  # an optional column of both

_OUTCOMES = {"a": 1.0, "draft_a": 1.0, "b": 0.0, "draft_b": 0.0, "tie": 0.5, "draw": 0.5, "equal": 0.5}


def rater_key(name: str) -> str:
    """Spell a rater's name without its case and width. Sam K. and Sam K may well be two people."""
    return normalize("NFKC", name).casefold()


class _Names:
    """Names that differ only in case or width are one, spelled as it first was."""

    def __init__(self) -> None:
        self._spellings: dict[tuple[str, str], str] = {}

    def __call__(self, table: Table, row: Row, column: str) -> str:
        name = table.name(row, column)
        key = rater_key(name) if column == "rater" else rater_key(name).rstrip(".")  # as after a sentence
        return self._spellings.setdefault((column, key), name)

    def metric(self, table: Table, row: Row) -> str:
        if "metric" not in table.columns:
            return OVERALL
        name = table.name(row, "metric")
        key = column_key(name) or name
        return OVERALL if key == OVERALL else self._spellings.setdefault(("metric", key), name)


class _Repeats:
    """Values by key. A copied row counts once; different values for one key are averaged, with a note."""

    def __init__(self) -> None:
        self._values: dict[tuple[Any, ...], list[float]] = {}
        self._differing: list[str] = []

    def add(self, key: tuple[Any, ...], value: float, table: Table, row: Row) -> None:
        values = self._values.setdefault(key, [])
        if values and value not in values:
            if "metric" not in table.columns and "winner" not in table.columns:
                raise table.fault(
                    row, "this draft has another score above. Name a column `metric`, or keep one."
                )
            self._differing.append(str(table.fault(row, "the same draft was given another rating before.")))
        values.append(value)

    def means(self) -> list[tuple[Any, float]]:
        return [(key, fmean(values)) for key, values in self._values.items()]

    def notes(self) -> tuple[str, ...]:
        count = counted(len(self._differing), "such repeat")
        return (f"{self._differing[0]} The mean is used ({count}).",) if self._differing else ()


def read_scores(path: Path) -> AuditInput:
    """A scores file. A lab column that is absent is inferred from names; a blank cell in one is unknown."""
    table = read_table(path, ("draft", "model", "judge", "score"))
    names, blank = _Names(), [None] * len(table.rows)
    lengths, slops = (table.numbers(c) if c in table.columns else blank for c in ("length", "slop"))
    scores = _Repeats()
    labs: dict[str, dict[str, str | None]] = {"lab": {}, "judge_lab": {}}
    facts: dict[tuple[str, str], DraftFacts] = {}
    values = table.numbers("score")
    for row, value, length, slop in zip(table.rows, values, lengths, slops, strict=True):
        draft, model, judge = table.name(row, "draft"), names(table, row, "model"), names(table, row, "judge")
        key = (draft, model, judge, names.metric(table, row))
        _note_lab(labs["lab"], model, table, row, "lab")
        _note_lab(labs["judge_lab"], judge, table, row, "judge_lab")
        if length is not None and length < 0:
            raise table.fault(row, "length is negative. Give the draft's length in words or characters.")
        if length is not None or slop is not None or (model, draft) not in facts:
            facts[model, draft] = DraftFacts(row.cells.get("prompt"), length, slop)
        if value is not None:
            scores.add(key, value, table, row)
    if all(value is None for value in values):
        raise InputError(f"{path} holds no scores. Add a row for each draft, judge and metric.")
    model_labs, judge_labs = one_spelling(labs["lab"], labs["judge_lab"])
    return AuditInput(
        scores=[Score(draft, model, judge, metric, v) for (draft, model, judge, metric), v in scores.means()],
        model_labs=model_labs,
        judge_labs=judge_labs,
        facts=facts,
        notes=(*_left_out(values.count(None), path), *scores.notes()),
    )


def _note_lab(labs: dict[str, str | None], name: str, table: Table, row: Row, column: str) -> None:
    if column not in table.columns:
        if name not in labs:
            labs[name] = lab_of(name)
        return
    lab = " ".join(row.cells[column].split())
    if lab.casefold() in ("", "unknown", "none", "n/a", "na", "nan", "null", "-"):
        labs.setdefault(name, None)
        return
    known = labs[name] = labs.get(name) or lab
    if known.casefold() != lab.casefold():
        raise table.fault(row, f"{column} is {lab!r}, but {name} has {known!r} above. Give it one lab.")


def _left_out(count: int, path: Path) -> tuple[str, ...]:
    return (f"Left out of {path.name}: {counted(count, 'row')} with no rating.",) if count else ()


def read_human_ratings(paths: Sequence[Path]) -> HumanRatings:
    """Merge files, or folders of them."""
    names, scores, choices = _Names(), _Repeats(), _Repeats()
    scales: dict[tuple[str, str, str], tuple[float, float] | None] = {}
    said: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)  # by the draft or pair, and the rater
    notes: list[str] = []
    for path in _files(paths):
        table = read_table(path, ("draft", "rater", "score"), HUMAN_PAIR_COLUMNS)
        unrated = 0
        for row, subject, rating in _ratings(table, names):
            if comment := unguarded(row.cells.get(COMMENT, "")):
                # A comment that stands on several rows is about the whole draft.
                metric = rating.metric if isinstance(rating, HumanScore) else OVERALL
                is_general = metric == OVERALL or comment in said[subject]
                said[subject][comment] = comment if is_general else f"({metric}) {comment}"
            if rating is None:
                unrated += not comment
            elif isinstance(rating, HumanChoice):
                choices.add((rating.draft_a, rating.draft_b, rating.rater), rating.outcome, table, row)
            else:
                key = (rating.draft, rating.rater, rating.metric)
                if scales.setdefault(key, rating.scale) != rating.scale:
                    raise table.fault(row, f"{rating.rater} rated this before on another scale. Keep one.")
                scores.add(key, rating.score, table, row)
        notes += _left_out(unrated, path)
    comments = {subject: " ".join(texts.values()) for subject, texts in said.items()}
    given = [HumanScore(key[0], key[1], key[2], value, scales[key]) for key, value in scores.means()]
    return HumanRatings(
        _commented(given, comments),
        tuple(
            HumanChoice(a, b, rater, outcome, comments.get((a, b, rater), ""))
            for (a, b, rater), outcome in choices.means()
        ),
        (*notes, *scores.notes(), *choices.notes()),
    )


def _commented(scores: list[HumanScore], comments: Mapping[tuple[str, ...], str]) -> tuple[HumanScore, ...]:
    """Put a rater's comment on their overall score of the draft, or on their first where they gave none."""
    holders: dict[tuple[str, str], HumanScore] = {}
    for score in sorted(scores, key=lambda score: score.metric != OVERALL):
        holders.setdefault((score.draft, score.rater), score)
    said = {score: comments.get(subject, "") for subject, score in holders.items()}
    return tuple(replace(score, comment=said.get(score, "")) for score in scores)


def _files(paths: Sequence[Path]) -> list[Path]:
    return [
        file for path in paths for file in (list_files(path, TABLE_SUFFIXES) if path.is_dir() else [path])
    ]


def _ratings(
    table: Table, names: _Names
) -> Iterable[tuple[Row, tuple[str, ...], HumanScore | HumanChoice | None]]:
    """Each row, with its draft or pair and its rater, and its rating if it has one."""
    has_scores = {"draft", "score"} <= set(table.columns)
    has_pairs = set(HUMAN_PAIR_COLUMNS) <= set(table.columns)
    numbers = (
        table.numbers(column) if column in table.columns else [None] * len(table.rows)
        for column in ("score", "scale_min", "scale_max")
    )
    for row, value, low, high in zip(table.rows, *numbers, strict=True):
        rater = names(table, row, "rater")
        if has_pairs and (not has_scores or row.cells["draft_a"]):
            pair = sorted(table.name(row, side) for side in ("draft_a", "draft_b"))
            yield row, (*pair, rater), _choice(table, row, rater)
            continue
        draft, metric = table.name(row, "draft"), names.metric(table, row)
        scale = None if low is None or high is None else (low, high)
        if scale and value is not None and not (scale[0] <= value <= scale[1] and scale[0] < scale[1]):
            raise table.fault(row, f"the score {value:g} is not on the scale {low:g} to {high:g}. Mend one.")
        yield row, (draft, rater), None if value is None else HumanScore(draft, rater, metric, value, scale)


def _choice(table: Table, row: Row, rater: str) -> HumanChoice | None:
    a, b = table.name(row, "draft_a"), table.name(row, "draft_b")
    if a == b:
        raise table.fault(row, "draft_a and draft_b are the same draft. Remove the row.")
    if not row.cells["winner"]:
        return None
    winner = table.name(row, "winner")
    by_id, by_side = {a: 1.0, b: 0.0}.get(winner), _OUTCOMES.get(column_key(winner))
    outcome = by_side if by_id is None else by_id
    if outcome is None:
        raise table.fault(row, f"winner is {winner[:40]!r}. Write a, b, tie, or the better draft's id.")
    if by_side not in (None, outcome):
        raise table.fault(row, f"winner {winner!r} could be a side or an id. Write draft_a or draft_b.")
    return HumanChoice(a, b, rater, outcome) if a < b else HumanChoice(b, a, rater, 1 - outcome)

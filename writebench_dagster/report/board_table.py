"""The board's columns and its verdict. A suite's own columns are drawn by their shape."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from writebench_dagster.audit.wording import listed
from writebench_dagster.report.figures import figure, is_number, percent
from writebench_dagster.report.view import SuiteView
from writebench_dagster.store.board_records import BROKEN_COLUMNS, BoardRow
from writebench_dagster.text.display import dollars

_ELO = {
    "scores": "Strength, from comparing the models' scores on the same prompts. The order follows the score.",
    "adaptive": "Strength, from judges' choices between two drafts, with rubric scores as a guide.",
    "eqbench": "Strength, from judges' choices between two drafts, each shown in both orders.",
}
_SPARK_WIDTH, _SPARK_HEIGHT = 84, 24
_LEAST_SPARK_SPAN = 0.15  # of the largest value, or noise would look like a collapse


@dataclass(frozen=True)
class Spark:
    line: str  # an SVG path, broken where a value is missing
    words: str


@dataclass(frozen=True)
class Cell:
    text: str
    order: float | None  # what it sorts by
    margin: str = ""
    bar: tuple[float | None, float, float | None] | None = None  # low, value and high, in % of the track
    spark: Spark | None = None


@dataclass(frozen=True)
class Column:
    heading: str
    meaning: str
    cells: list[Cell]
    lowest_first: bool = False


def board_columns(view: SuiteView) -> list[Column]:
    """Those that have a value in any row."""
    board, suite = view.board, view.setup.suite
    rows = board.rows
    scored_by = "The panel's mean score" if board.panel else "The mean score, worked out in code"
    columns = [
        Column("Elo", f"{_ELO[board.method]} Only differences count.", _intervals(rows, "elo", 0)),
        Column("Score", f"{scored_by}, over drafts and then prompts.", _intervals(rows, "score", 1)),
        Column(
            "Elo norm", "Elo, fitted to the anchor models' values.", _intervals(rows, "elo_norm", 0, False)
        ),
        Column(
            "Elo controlled",
            "Elo without the judges' taste for length and Markdown.",
            _intervals(rows, "elo_controlled", 0, False),
        ),
        *(
            Column(heading, suite.glossary.get(key, ""), _own_cells(rows, key, heading), key.endswith("rank"))
            for key, heading in board.headings.items()
        ),
        Column(
            "Slop",
            "Words and phrases that models overuse, per 1,000 words, with phrases counting extra. "
            "Lower is better.",
            _cells(rows, "slop", figure),
            True,
        ),
        Column(
            "Repetition",
            "Phrases that it reuses from one prompt to another, per 1,000 words. Lower is better.",
            _cells(rows, "repetition", figure),
            True,
        ),
        *(
            Column(name.capitalize(), meaning, _cells(rows, name, str), True)
            for name, meaning in BROKEN_COLUMNS.items()
            if any(row.get(name) for row in rows)
        ),
        Column("Length", "The mean, in characters.", _cells(rows, "length", lambda n: figure(n, 0))),
    ]
    judged = [Cell(f"{r.judged}/{r.expected}", r.judged / (r.expected or 1)) for r in rows]
    return [
        *(column for column in columns if any(cell.order is not None for cell in column.cells)),
        Column("Cost", "Writing its drafts and judging them.", _cells(rows, "cost_usd", dollars), True),
        Column("Judged", "The scores in hand, of those expected.", judged),
    ]


def verdict(rows: Sequence[BoardRow]) -> str:
    """Who leads, and whether the data can tell."""
    ranked = [row for row in rows if row.rank]
    if not ranked:
        return "No model is ranked yet."
    leader, *others = ranked
    if not others:
        return f"{leader.model} is the only model ranked so far."
    if leader.rank_low is None or others[0].rank_low is None:
        return f"{leader.model} is first, on too few prompts to say how sure that is."
    rivals = [r for r in others if r.rank_low == 1 or (r is others[0] and leader.tied_with_next)]
    if rivals:
        names = listed((rival.model for rival in rivals), 3)
        doubt = "too close to call against" if rivals[0] is others[0] else "the data cannot rule out"
        return f"{leader.model} is first, but {doubt} {names}."
    return f"{leader.model} is first, clearly ahead of {others[0].model}."


def _series_of(row: BoardRow) -> list[float | None] | None:
    """The row's first list of numbers, which a suite's sparkline stands for."""
    lists = (value for value in row.own.values() if isinstance(value, list))
    return next((values for values in lists if any(map(is_number, values))), None)


def _cells(rows: Sequence[BoardRow], key: str, show: Callable[[Any], str]) -> list[Cell]:
    return [Cell(show(row.get(key)), row.get(key) if is_number(row.get(key)) else None) for row in rows]


def _own_cells(rows: Sequence[BoardRow], key: str, heading: str) -> list[Cell]:
    if any(isinstance(row.get(key), str | list) for row in rows):
        return _sparks([_series_of(row) for row in rows])
    if key.endswith("_usd") or "$" in heading:
        return _cells(rows, key, dollars)
    if key.endswith("_passed"):
        return _cells(rows, key, percent)
    digits = 1 if any(abs(row.get(key) or 0) >= 10 for row in rows) else 2
    return _cells(rows, key, lambda value: figure(value, digits))


def _intervals(rows: Sequence[BoardRow], key: str, digits: int, drawn: bool = True) -> list[Cell]:
    spans = [(row.get(f"{key}_low"), row.get(key), row.get(f"{key}_high")) for row in rows]
    known = [end for span in spans for end in span if end is not None]
    start, width = min(known, default=0), max(known, default=0) - min(known, default=0)

    def place(value: float) -> float:
        return round(100 * (value - start) / width, 1) if width else 50

    cells = []
    for row, (low, value, high) in zip(rows, spans, strict=True):
        has_ends = low is not None and high is not None
        # Another group's Elo is on a scale of its own.
        has_bar = drawn and value is not None and (key != "elo" or row.rank)
        ends = (place(low), place(high)) if has_ends else (None, None)
        cells.append(
            Cell(
                figure(value, digits).replace(",", ""),
                value,
                f"±{(high - low) / 2:.{digits}f}" if has_ends and high > low else "",
                (ends[0], place(value), ends[1]) if has_bar else None,
            )
        )
    return cells


def _sparks(every: Sequence[list[float | None] | None]) -> list[Cell]:
    """Each line is centred in its cell, and all share one vertical scale, so slopes can be compared."""
    known = [[value for value in values or () if value is not None] for values in every]
    span = max((max(max(k) - min(k), _LEAST_SPARK_SPAN * max(k)) for k in known if k), default=0) or 1
    cells = []
    for values, present in zip(every, known, strict=True):
        if not values:
            cells.append(Cell(figure(None), None))
            continue
        middle, line, is_drawing = (max(present) + min(present)) / 2, "", False
        for step, value in enumerate(values):
            if value is not None:
                x = _SPARK_WIDTH * step / max(len(values) - 1, 1)
                y = _SPARK_HEIGHT * (0.5 - (value - middle) / span)
                line += f"L{x:.0f} {y:.1f}" if is_drawing else f"M{x:.0f} {y:.1f}h0"
            is_drawing = value is not None
        cells.append(Cell("", present[-1] - present[0], spark=Spark(line, ", ".join(map(figure, values)))))
    return cells

"""The columns of the tables that have a row for each model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from writebench_dagster.records import BROKEN
from writebench_dagster.report.figures import MISSING, figure, is_number, percent, price
from writebench_dagster.report.meetings import Meeting
from writebench_dagster.report.view import SuiteView
from writebench_dagster.store.board_records import DRAFT_COST, BoardRow
from writebench_dagster.suites.figures import DOLLARS, SHARE, Figure
from writebench_dagster.text.wording import dollars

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
    figure: Figure
    cells: list[Cell]


def board_columns(view: SuiteView) -> list[Column]:
    """Those that have a value in any row."""
    rows, defined = view.board.rows, view.figure
    costs = [
        Cell(price(each.draft_cost) if each.is_called else MISSING, each.draft_cost) for each in view.entrants
    ]
    cells = {
        "elo": _intervals(rows, "elo", 0),
        "score": _intervals(rows, "score", 1),
        DRAFT_COST: costs,
        **{key: _intervals(rows, key, 0, drawn=False) for key in ("elo_norm", "elo_controlled")},
        **{key: figure_cells(view, key) for key in view.board.headings if key != DRAFT_COST},
        **{key: _cells(rows, key, figure) for key in ("slop", "repetition")},
        **{key: _cells(rows, key, str) for key in BROKEN if any(row.get(key) for row in rows)},
        "length": _cells(rows, "length", lambda n: figure(n, 0)),
        "judged": _judged(rows),
    }
    return [Column(defined(key), each) for key, each in cells.items() if any(c.text != MISSING for c in each)]


def coverage_columns(view: SuiteView, meetings: Mapping[str, Mapping[str, Meeting]]) -> list[Column]:
    rows = view.board.rows
    played = [sum(met.matchups for met in meetings.get(each.key, {}).values()) for each in view.entrants]
    cells = {
        **{key: _cells(rows, key, figure) for key in ("drafts", "refused", "cut_off")},
        "judged": _judged(rows),
        "matchups": [Cell(figure(count), count) if meetings else Cell(MISSING, None) for count in played],
        "unreadable": _cells(rows, "unreadable", figure),
        **{key: _cells(rows, key, dollars) for key in ("writing_cost_usd", "judging_cost_usd")},
    }
    return [Column(view.figure(key), each) for key, each in cells.items()]


def other_columns(view: SuiteView) -> list[Column]:
    """The suite's own numbers that the board has no room for."""
    keys = (key for row in view.board.rows for key, value in row.own.items() if is_number(value))
    shown = {*view.board.headings, DRAFT_COST}
    return [
        Column(view.figure(key), figure_cells(view, key)) for key in dict.fromkeys(keys) if key not in shown
    ]


def figure_cells(view: SuiteView, key: str) -> list[Cell]:
    """Draw one of the suite's own columns, by its scale and its shape."""
    rows = view.board.rows
    if any(isinstance(row.get(key), str | list) for row in rows):
        return _sparks([_series_of(row) for row in rows])
    digits = 1 if any(abs(row.get(key) or 0) >= 10 for row in rows) else 2
    forms: dict[str, Callable[[Any], str]] = {DOLLARS: price, SHARE: percent}
    return _cells(rows, key, forms.get(view.figure(key).scale, lambda value: figure(value, digits)))


def _judged(rows: Sequence[BoardRow]) -> list[Cell]:
    return [Cell(f"{row.judged}/{row.expected}", row.judged / (row.expected or 1)) for row in rows]


def _series_of(row: BoardRow) -> list[float | None] | None:
    """The row's first list of numbers, which a suite's sparkline stands for."""
    lists = (value for value in row.own.values() if isinstance(value, list))
    return next((values for values in lists if any(map(is_number, values))), None)


def _cells(rows: Sequence[BoardRow], key: str, show: Callable[[Any], str]) -> list[Cell]:
    return [Cell(show(row.get(key)), row.get(key) if is_number(row.get(key)) else None) for row in rows]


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

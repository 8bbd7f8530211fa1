"""A model's figures over its revisions, each beside the base model's."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

import altair as alt

from writebench_dagster.board.curves import Curve
from writebench_dagster.records import BROKEN
from writebench_dagster.report.charts.svg import ACCENT, PAPER, SOFT, Drawing, draw, shortened, source
from writebench_dagster.store.board_records import BoardRow
from writebench_dagster.text.display import printable

_WARM = "var(--warm)"
_LETTER = 7  # a label's rough width, in pixels


class Panel(NamedTuple):
    column: str
    digits: int
    is_main: bool = False


_PANELS = (
    Panel("score", 1, is_main=True),
    Panel("elo", 0, is_main=True),
    Panel("failed", 0),
    Panel("slop", 1),
    Panel("length", 0),
)


def curve_charts(curve: Curve) -> list[tuple[Panel, Drawing]]:
    """Draw each figure that any revision has."""
    known = (p for p in _PANELS if any(_value(point.row, p.column) is not None for point in curve.points))
    return [(panel, draw(_chart(curve, panel))) for panel in known]


def _value(row: BoardRow, column: str) -> Any:
    return sum(map(row.get, BROKEN)) if column == "failed" else row.get(column)


def _chart(curve: Curve, panel: Panel) -> Callable[[bool], alt.TopLevelMixin]:
    points = [
        {
            "step": point.step,
            "value": value,
            "low": point.row.get(f"{panel.column}_low"),
            "high": point.row.get(f"{panel.column}_high"),
            "words": f"{point.row.model}: {value:,.{panel.digits}f}",
        }
        for point in curve.points
        if (value := _value(point.row, panel.column)) is not None
    ]
    base = curve.base and _value(curve.base, panel.column)
    first, last = curve.points[0].step, curve.points[-1].step
    margin = 0.05 * (last - first) or 1
    across = alt.Scale(domain=(first - margin, last + margin), nice=False)
    is_count = panel.column == "failed"
    up = (
        alt.Scale(domain=(0, max(4, base or 0, *(p["value"] for p in points))), nice=True)
        if is_count
        else alt.Scale(zero=False, padding=8)
    )
    ticks = alt.Axis(
        title=None,
        tickCount=5 if panel.is_main else 3,
        format=",~f",
        minExtent=40,
        tickMinStep=1 if is_count else alt.Undefined,
    )
    y = alt.Y("value:Q", scale=up, axis=ticks)

    def chart(is_narrow: bool) -> alt.TopLevelMixin:
        width = 290 if is_narrow or not panel.is_main else 500
        x = alt.X("step:Q", scale=across, axis=_axis(curve, width))
        own, is_crowded = source(points), len(points) > width / 16
        layers = [
            source([point for point in points if point["low"] is not None])
            .mark_rule(color=ACCENT, opacity=0.35, strokeWidth=2 if is_crowded else 4, aria=False)
            .encode(x, y=alt.Y("low:Q"), y2="high:Q"),
            own.mark_line(color=ACCENT, strokeWidth=1.5, aria=False).encode(x, y),
            own.mark_circle(
                size=25 if is_crowded else 70, color=ACCENT, opacity=1, stroke=PAPER, strokeWidth=0.5
            ).encode(x, y, description="words:N"),
        ]
        if curve.base and base is not None:
            line = source([{"value": base, "words": f"{curve.base.model}: {base:,.{panel.digits}f}"}])
            layers.insert(
                0,
                line.mark_rule(color=_WARM, strokeDash=[5, 4], strokeWidth=1.5).encode(
                    y, description="words:N"
                ),
            )
        return alt.layer(*layers).properties(
            width=width, height=(200 if is_narrow else 260) if panel.is_main else 110
        )

    return chart


def _axis(curve: Curve, width: int) -> alt.Axis:
    """Label as many revisions as have room, from the last one back."""
    labels = [shortened(printable(point.revision), 15) for point in curve.points]
    steps = [point.step for point in curve.points]
    room = (_LETTER * max(map(len, labels)) + 8) * 1.1 * (steps[-1] - steps[0]) / width
    shown: dict[int, str] = {}
    for step, label in zip(reversed(steps), reversed(labels), strict=True):
        if not shown or min(shown) - step >= room:
            shown[step] = label
    return alt.Axis(
        values=list(shown),
        labelExpr=f"{json.dumps(list(shown.values()))}[indexof({list(shown)}, datum.value)]",
        title=None,
        grid=False,
        ticks=True,
        tickColor=SOFT,
        labelFlush=False,
    )

"""Estimates with their intervals, one to a line, against the value that would mean no effect."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import altair as alt

from writebench_dagster.report.charts.svg import ACCENT, INK, PAPER, RULE, SOFT, Drawing, as_svg, source

_WIDTH = 345
_LINE = 42  # pixels; the label sits above its interval, so that a phone has room for both


class Line(NamedTuple):
    label: str
    value: float
    low: float | None
    high: float | None


def interval_chart(lines: Sequence[Line], title: str, form: str, neutral: float) -> Drawing:
    """`form` is a Python number format."""
    base = source([_row(line, place, form, neutral) for place, line in enumerate(lines)])
    base = base.encode(alt.Y("place:O", axis=None))
    ticks = "~%" if "%" in form else "~f"
    axis = alt.Axis(title=title, format=ticks, tickCount=4, grid=False, ticks=True, tickColor=SOFT)
    x = alt.X("value:Q", axis=axis, scale=alt.Scale(zero=False, padding=8))
    track = base.mark_rule(color=RULE, yOffset=8, aria=False).encode(x=alt.value(0), x2=alt.value(_WIDTH))
    no_effect = base.mark_tick(color=INK, thickness=1.5, size=14, yOffset=8, opacity=1, aria=False)
    interval = base.mark_rule(strokeWidth=5, strokeCap="round", opacity=0.45, yOffset=8, aria=False)
    estimate = base.mark_point(size=70, opacity=1, yOffset=8)
    label = base.mark_text(align="left", dy=-8, limit=alt.ExprRef("datum.room"), aria=False)
    figures = base.mark_text(align="right", dy=-8, color=SOFT, aria=False)
    chart = alt.layer(
        track,
        no_effect.encode(x=alt.datum(neutral)),
        interval.encode(x="low:Q", x2="high:Q", color=alt.Color("colour:N", scale=None)),
        estimate.encode(
            x, alt.Stroke("colour:N", scale=None), alt.Fill("fill:N", scale=None), description="words:N"
        ),
        label.encode(x=alt.value(0), text="label:N"),
        figures.encode(x=alt.value(_WIDTH), text="figures:N"),
    )
    return Drawing(as_svg(chart.properties(width=_WIDTH, height=_LINE * len(lines))))


def _row(line: Line, place: int, form: str, neutral: float) -> dict[str, Any]:
    low, high = (line.value, line.value) if line.low is None or line.high is None else (line.low, line.high)
    is_clear = line.low is not None and not low <= neutral <= high
    ends = "no interval" if line.low is None else f"{low:{form}} to {high:{form}}"
    figures = f"{line.value:{form}} ({ends})".replace("-", "−")
    return line._asdict() | {
        "place": place,
        "low": low,
        "high": high,
        "colour": ACCENT if is_clear else SOFT,
        "fill": ACCENT if is_clear else PAPER,
        "figures": figures,
        "room": _WIDTH - 6.2 * len(figures),
        "words": f"{line.label}: {figures}",
    }

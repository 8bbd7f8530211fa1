"""Estimates with their intervals, one to a line, against the value that would mean no effect."""

from collections.abc import Sequence
from typing import NamedTuple

import altair as alt

from writebench_dagster.report.charts.svg import ACCENT, INK, PAPER, RULE, SOFT, Drawing, draw, source

_LINE = 42  # pixels; the label sits above its interval, so that a phone has room for both


class Line(NamedTuple):
    label: str
    value: float
    low: float | None
    high: float | None


def interval_chart(lines: Sequence[Line], title: str, form: str, neutral: float) -> Drawing:
    """`form` is a number format that both Python and Vega know."""
    rows = []
    for place, line in enumerate(lines):
        is_clear = line.low is not None and line.high is not None and not line.low <= neutral <= line.high
        ends = "no interval" if line.low is None else f"{line.low:{form}} to {line.high:{form}}"
        figures = f"{line.value:{form}} ({ends})".replace("-", "−")
        rows.append(
            line._asdict()
            | {"place": place, "colour": ACCENT if is_clear else SOFT, "fill": ACCENT if is_clear else PAPER}
            | {"figures": figures, "words": f"{line.label}: {figures}"}
        )

    def chart(is_narrow: bool) -> alt.LayerChart:
        width = 325 if is_narrow else 500
        base = source(rows).encode(alt.Y("place:O", axis=None))
        ticks = "~%" if "%" in form else "~g"
        axis = alt.Axis(title=title, format=ticks, tickCount=4, grid=False, ticks=True, tickColor=SOFT)
        x = alt.X("value:Q", axis=axis, scale=alt.Scale(zero=False, padding=8))
        colour = alt.Color("colour:N", scale=None)
        return alt.layer(
            base.mark_rule(color=RULE, yOffset=8, aria=False).encode(x=alt.value(0), x2=alt.value(width)),
            base.mark_tick(color=INK, thickness=1.5, size=14, yOffset=8, opacity=1, aria=False).encode(
                x=alt.datum(neutral)
            ),
            base.transform_filter("isValid(datum.low)")
            .mark_rule(strokeWidth=5, strokeCap="round", opacity=0.45, yOffset=8, aria=False)
            .encode(x="low:Q", x2="high:Q", color=colour),
            base.mark_point(size=70, opacity=1, yOffset=8).encode(
                x,
                stroke=alt.Stroke("colour:N", scale=None),
                fill=alt.Fill("fill:N", scale=None),
                description="words:N",
            ),
            base.mark_text(align="left", dy=-8, limit=width - 140, aria=False).encode(
                x=alt.value(0), text="label:N"
            ),
            base.mark_text(align="right", dy=-8, color=SOFT, aria=False).encode(
                x=alt.value(width), text="figures:N"
            ),
        ).properties(width=width, height=_LINE * len(rows))

    return draw(chart)

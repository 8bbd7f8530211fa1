"""Score against the cost of a draft, with the frontier marked."""

import math
from collections.abc import Sequence
from typing import Any

import altair as alt

from writebench_dagster.report.charts.svg import ACCENT, INK, PAPER, SOFT, Drawing, draw, shortened, source
from writebench_dagster.report.frontier import PricedModel
from writebench_dagster.text.display import dollars

_LETTER, _LINE = 6.4, 13  # a label's rough size, in pixels
_CROWDED = 40  # beyond this many models, only the frontier has labels and intervals

Box = tuple[float, float, float, float]
Range = tuple[float, float]


def cost_chart(offers: Sequence[PricedModel]) -> Drawing | None:
    """None unless two models have a known cost, and one of them is not free."""
    powers = [math.log10(offer.cost) for offer in offers if offer.cost > 0]
    if len(offers) < 2 or not powers:
        return None
    ticks = list(range(math.floor(min(powers)), math.floor(max(powers)) + 2))
    # A logarithmic axis has no zero, so free models get a tick of their own.
    free = ticks[0] - 0.6
    is_any_free = len(powers) < len(offers)
    points = [_point(offer, math.log10(offer.cost) if offer.cost else free, len(offers)) for offer in offers]
    across = ((free if is_any_free else ticks[0]) - 0.1, ticks[-1] + 0.1)
    ends = [point[end] for point in points for end in ("low", "score", "high") if point[end] is not None]
    margin = 0.06 * (max(ends) - min(ends)) or 1
    up = (min(ends) - margin, max(ends) + margin)
    axis = alt.Axis(
        values=[*[free] * is_any_free, *ticks],
        labelExpr=f"datum.value < {ticks[0]} ? 'free' : '$' + format(pow(10, datum.value), ',.10~f')",
        title="Cost of writing one draft (logarithmic)",
        labelFlush=False,
    )
    x = alt.X("x:Q", scale=alt.Scale(domain=across, nice=False), axis=axis)
    y = alt.Y("score:Q", scale=alt.Scale(domain=up, nice=False), axis=alt.Axis(title="Score", tickCount=6))

    def chart(is_narrow: bool) -> alt.TopLevelMixin:
        width, height = (290, 320) if is_narrow else (700, 420)
        every, frontier = source(points), source([point for point in points if point["is_frontier"]])
        colour = alt.Color("colour:N", scale=None)
        labels = source(_labels(points, across, up, width, height, 18 if is_narrow else 26))
        return alt.layer(
            frontier.mark_line(color=ACCENT, interpolate="step-after", strokeWidth=1.5, aria=False).encode(
                x, y
            ),
            source([point for point in points if point["low"] is not None and point["label"]])
            .mark_rule(opacity=0.35, strokeWidth=2, aria=False)
            .encode(x, y=alt.Y("low:Q"), y2="high:Q", color=colour),
            every.mark_circle(size=90, opacity=1, stroke=PAPER, strokeWidth=1).encode(
                x, y, color=colour, description="words:N"
            ),
            labels.mark_text(align=alt.ExprRef("datum.align"), aria=False).encode(
                x, y, text="label:N", color=colour
            ),
        ).properties(width=width, height=height)

    return draw(chart)


def _point(offer: PricedModel, x: float, count: int) -> dict[str, Any]:
    row, name = offer.entrant.row, offer.entrant.name
    return {
        "x": x,
        "score": offer.score,
        "low": row.score_low,
        "high": row.score_high,
        "is_frontier": offer.is_frontier,
        "colour": ACCENT if offer.is_frontier else SOFT,
        "label": name if offer.is_frontier or count <= _CROWDED else "",
        "words": f"{name}: {offer.score:.1f} at {dollars(offer.cost)} a draft",
    }


def _labels(
    points: Sequence[dict[str, Any]], across: Range, up: Range, width: int, height: int, letters: int
) -> list[dict[str, Any]]:
    """Each label takes the first free place around its point, if any. The frontier's choose first."""
    x_unit, y_unit = width / (across[1] - across[0]), height / (up[1] - up[0])
    spots = [((p["x"] - across[0]) * x_unit, (p["score"] - up[0]) * y_unit) for p in points]
    taken: list[Box] = [(x - 5, y - 5, x + 5, y + 5) for x, y in spots]
    labels = []
    for point, (x, y) in sorted(zip(points, spots, strict=True), key=lambda each: not each[0]["is_frontier"]):
        text = shortened(point["label"], letters)
        length = _LETTER * len(text)
        before, after = x - 8 - length, x + 8
        # The frontier's line runs level with its points, and nothing lies above it.
        tries = [(before, y + 9), (after, y + 9)] if point["is_frontier"] else [(after, y), (before, y)]
        elsewhere = [(left, y + rise) for rise in (12, -12) for left in (x - length / 2, after, before)]
        for left, middle in [*tries, *elsewhere] if text else []:
            box = (left, middle - _LINE / 2, left + length, middle + _LINE / 2)
            if left >= 0 and box[2] <= width + 8 and not any(_overlap(box, other) for other in taken):
                taken.append(box)
                align, anchor = {before: ("right", x - 8), after: ("left", after)}.get(left, ("center", x))
                place = {"x": across[0] + anchor / x_unit, "score": up[0] + middle / y_unit, "align": align}
                labels.append(place | {"label": text, "colour": INK if point["is_frontier"] else SOFT})
                break
    return labels


def _overlap(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]

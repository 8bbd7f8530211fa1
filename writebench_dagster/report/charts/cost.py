"""Score against the cost of a draft, with the frontier marked."""

import cmath
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import altair as alt

from writebench_dagster.report.charts.svg import ACCENT, INK, PAPER, SOFT, Drawing, draw, shortened, source
from writebench_dagster.report.figures import price
from writebench_dagster.report.frontier import PricedModel

_LETTER, _LINE = 6.8, 13  # a label's rough size, in pixels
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
        labels = _labels(points, across, up, width, height, is_named=not is_narrow)
        return alt.layer(
            source([label for label in labels if label["is_far"]])
            .mark_rule(color=SOFT, strokeWidth=0.5, aria=False)
            .encode(x, y, x2="point_x:Q", y2="point_score:Q"),
            frontier.mark_line(color=ACCENT, interpolate="step-after", strokeWidth=1.5, aria=False).encode(
                x, y
            ),
            source([point for point in points if point["low"] is not None and point["is_labelled"]])
            .mark_rule(opacity=0.35, strokeWidth=2, aria=False)
            .encode(x, y=alt.Y("low:Q"), y2="high:Q", color=colour),
            every.mark_circle(size=90, opacity=1, stroke=PAPER, strokeWidth=1).encode(
                x, y, color=colour, description="words:N"
            ),
            source(labels)
            .mark_text(align=alt.ExprRef("datum.align"), aria=False)
            .encode(x, y, text="label:N", color=colour),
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
        "place": offer.place,
        "name": name,
        "is_labelled": offer.is_frontier or count <= _CROWDED,
        "words": f"{name}: {offer.score:.1f} at {price(offer.cost)} a draft",
    }


def _labels(
    points: Sequence[dict[str, Any]], across: Range, up: Range, width: int, height: int, is_named: bool
) -> list[dict[str, Any]]:
    """Each label takes the first free place around its point. The frontier's choose first.

    A label starts with the model's place on the board, and is that alone where its name has no room.
    """
    x_unit, y_unit = width / (across[1] - across[0]), height / (up[1] - up[0])
    spots = [((p["x"] - across[0]) * x_unit, (p["score"] - up[0]) * y_unit) for p in points]
    taken: list[Box] = [(x - 5, y - 5, x + 5, y + 5) for x, y in spots]
    for (x, y), (next_x, next_y) in pairwise(
        s for s, p in zip(spots, points, strict=True) if p["is_frontier"]
    ):
        taken += [(x, y - 1, next_x, y + 1), (next_x - 1, y, next_x + 1, next_y)]  # the line's step

    def is_free(box: Box) -> bool:
        is_inside = box[0] >= 0 and box[1] >= 0 and box[2] <= width + 8 and box[3] <= height + _LINE
        return is_inside and not any(_overlap(box, other) for other in taken)

    labels = []
    for point, (x, y) in sorted(zip(points, spots, strict=True), key=lambda each: not each[0]["is_frontier"]):
        number = str(point["place"])
        texts = [*[f"{number}. {shortened(point['name'], 24)}"] * is_named, number]
        tries = [(text, box, False) for text in texts for box in _near_boxes(x, y, text)]
        tries += [(number, box, True) for box in _far_boxes(x, y, number)]
        if point["is_labelled"] and (found := next((each for each in tries if is_free(each[1])), None)):
            text, box, is_far = found
            taken.append(box)
            align, anchor = ("right", box[2]) if box[2] <= x else ("left", box[0])
            labels.append(
                {"x": across[0] + anchor / x_unit, "score": up[0] + (box[1] + _LINE / 2) / y_unit}
                | {"align": align, "label": text, "colour": INK if point["is_frontier"] else SOFT}
                | {"is_far": is_far, "point_x": point["x"], "point_score": point["score"]}
            )
    return labels


def _near_boxes(x: float, y: float, text: str) -> list[Box]:
    """The places for a label beside its point, the nearest first."""
    aside = 7 + _LETTER * len(text) / 2
    places = [(side * aside, rise) for rise in (0, 8, -8) for side in (1, -1)] + [(0, 12), (0, -12)]
    return [_box(x + across, y + rise, text) for across, rise in places]


def _far_boxes(x: float, y: float, text: str) -> list[Box]:
    """The places around a cluster, from which a thin line leads to the point."""
    places = (cmath.rect(reach, turn * math.tau / 16) for reach in (26, 42, 58) for turn in range(16))
    return [_box(x + place.real, y + place.imag, text) for place in places]


def _box(x: float, y: float, text: str) -> Box:
    half = _LETTER * len(text) / 2
    return x - half, y - _LINE / 2, x + half, y + _LINE / 2


def _overlap(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]

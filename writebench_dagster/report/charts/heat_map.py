"""The head-to-head heat map."""

from collections.abc import Mapping, Sequence
from functools import partial

import altair as alt

from writebench_dagster.audit.wording import counted
from writebench_dagster.report.charts.svg import INK, PAPER, Drawing, draw, shortened, source
from writebench_dagster.report.meetings import Meeting
from writebench_dagster.report.view import Entrant

_MOST = 25  # models in one map
_OVERLAP = 5  # so that every model is seen against its neighbours
_STEPS = (0.2, 0.35, 0.45, 0.55, 0.65, 0.8)
_SHADES = [f"var(--{name})" for name in ("down3", "down2", "down1", "level", "up1", "up2", "up3")]


def heat_maps(
    entrants: Sequence[Entrant], meetings: Mapping[str, list[Meeting]]
) -> list[tuple[str, Drawing]]:
    """Each with its heading. A long board is cut into overlapping stretches."""
    if not meetings:
        return []
    starts = range(0, max(len(entrants) - _OVERLAP, 1), _MOST - _OVERLAP)
    return [
        (
            f"Places {start + 1} to {min(start + _MOST, len(entrants))}" if len(starts) > 1 else "",
            draw(partial(_chart, entrants[start : start + _MOST], start + 1, meetings)),
        )
        for start in starts
    ]


def _chart(
    entrants: Sequence[Entrant], first: int, meetings: Mapping[str, list[Meeting]], is_narrow: bool
) -> alt.TopLevelMixin:
    places = {entrant.key: place for place, entrant in enumerate(entrants, first)}
    labels = {e.key: f"{places[e.key]}. {shortened(e.name, 14 if is_narrow else 34)}" for e in entrants}
    cells = [
        {
            "row": labels[entrant.key],
            "column": places[met.opponent.key],
            "share": met.share,
            "text": f"{100 * met.share:.0f}",
            "words": f"{entrant.name} against {met.opponent.name}: "
            f"{met.share:.0%} over {counted(met.matchups, 'matchup')}",
        }
        for entrant in entrants
        for met in meetings.get(entrant.key, ())
        if met.opponent.key in places
    ]
    step = min(max((220 if is_narrow else 800) // len(entrants), 26), 52)
    names = alt.Axis(title=None, labelLimit=0, labelColor=INK, labelFontSize=12 if is_narrow else 13)
    numbers = alt.Axis(title="Against number", titleAnchor="start", orient="top", labelAngle=0)
    base = source(cells).encode(
        alt.X("column:O", scale=alt.Scale(domain=list(places.values())), axis=numbers),
        alt.Y("row:O", scale=alt.Scale(domain=list(labels.values())), axis=names),
    )
    shades = alt.Scale(type="threshold", domain=_STEPS, range=_SHADES)
    return alt.layer(
        base.mark_rect(stroke=PAPER, strokeWidth=2, cornerRadius=3).encode(
            color=alt.Color("share:Q", scale=shades, legend=None), description="words:N"
        ),
        base.mark_text(aria=False).encode(text="text:N"),
    ).properties(width=step * len(entrants), height=min(step, 36) * len(entrants))

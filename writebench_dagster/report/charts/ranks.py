"""Where each model would rank by its best drafts, and by its worst."""

from collections.abc import Sequence

import altair as alt

from writebench_dagster.report.charts.svg import ACCENT, INK, SOFT, Drawing, draw, shortened, source
from writebench_dagster.report.view import Entrant

_MOST = 40  # models; the board has the rest


def best_and_worst_chart(entrants: Sequence[Entrant]) -> Drawing | None:
    """None for a board whose rows have no such ranks."""
    ranked = [
        entrant for entrant in entrants if entrant.row.get("best_rank") and entrant.row.get("worst_rank")
    ]
    if len(ranked := ranked[:_MOST]) < 2:
        return None
    last = max(max(entrant.row.get("best_rank"), entrant.row.get("worst_rank")) for entrant in ranked)

    def chart(is_narrow: bool) -> alt.TopLevelMixin:
        rows = [
            {
                "label": f"{place}. {shortened(name, 16 if is_narrow else 34)}",
                "best": row.get("best_rank"),
                "worst": row.get("worst_rank"),
                "words": f"{name}: rank {row.get('best_rank')} by best drafts, "
                f"{row.get('worst_rank')} by worst",
            }
            for place, (name, _, row, *_) in enumerate(ranked, 1)
        ]
        base = source(rows).encode(
            alt.Y("label:O", sort=None, axis=alt.Axis(title=None, labelLimit=0, labelColor=INK))
        )
        axis = alt.Axis(
            title="Rank", values=list(range(1, last + 1, 1 + last // 10)), format="d", orient="top"
        )
        best = alt.X("best:Q", scale=alt.Scale(domain=(0.5, last + 0.5), nice=False), axis=axis)
        return alt.layer(
            base.mark_rule(color=SOFT, strokeWidth=2, opacity=0.5, aria=False).encode(best, x2="worst:Q"),
            base.mark_point(size=190, stroke="var(--warm)", opacity=1, aria=False).encode(x="worst:Q"),
            base.mark_circle(size=80, color=ACCENT, opacity=1).encode(best, description="words:N"),
        ).properties(width=200 if is_narrow else 440, height=28 * len(rows))

    return draw(chart)

"""Draw a chart for a wide page and for a phone. Its colours are CSS variables, which follow dark mode."""

from collections.abc import Callable
from typing import Any, NamedTuple

import altair as alt
import vl_convert
from markupsafe import Markup

from writebench_dagster.text.display import printable

INK, SOFT, RULE, PAPER, ACCENT = (f"var(--{name})" for name in ("ink", "soft", "rule", "paper", "accent"))
# vl-convert measures text in Liberation Sans, whose widths are Arial's.
_FONT = "Liberation Sans, Arial, Helvetica, sans-serif"
_CONFIG = {
    "font": _FONT,
    "background": "transparent",
    "padding": 4,
    "view": {"stroke": None},
    "text": {"color": INK, "fontSize": 12},
    "axis": {
        "aria": False,
        "labelColor": SOFT,
        "labelFontSize": 12,
        "titleColor": SOFT,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titlePadding": 10,
        "gridColor": RULE,
        "domain": False,
        "ticks": False,
        "labelPadding": 6,
    },
}


class Drawing(NamedTuple):
    wide: Markup
    narrow: Markup | None = None  # None: the one drawing suits both


def draw(chart: Callable[[bool], alt.TopLevelMixin]) -> Drawing:
    """`chart` is told whether it is for a phone."""
    return Drawing(as_svg(chart(False)), as_svg(chart(True)))


def source(rows: list[dict[str, Any]]) -> alt.Chart:
    """Plain values: Altair would otherwise validate each row against its schema."""
    shown = [{k: printable(v) if isinstance(v, str) else v for k, v in row.items()} for row in rows]
    return alt.Chart({"values": shown})


def shortened(name: str, most: int) -> str:
    """A model's name is told apart by its end, more than by its lab."""
    name = " ".join(printable(name).split())
    name = name if len(name) <= most else name.rpartition("/")[2] or name
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-(most - most // 2 - 1) :]}"


def as_svg(chart: alt.TopLevelMixin) -> Markup:
    specification = chart.to_dict(validate=False) | {"config": _CONFIG}
    # Vega escapes the text and the attributes that it writes.
    return Markup(vl_convert.vegalite_to_svg(specification, allowed_base_urls=[]))

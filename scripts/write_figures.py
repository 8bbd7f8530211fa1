"""Write docs/figures.md from the suites' definitions.

python scripts/write_figures.py
"""

from collections.abc import Mapping
from pathlib import Path

from writebench_dagster.suites.figures import COMMON_FIGURES, Figure
from writebench_dagster.suites.registry import suite_class, suite_kinds

PAGE = Path(__file__).resolve().parents[1] / "docs" / "figures.md"
OPENING = """# Figures

These are the figures of a board and of a draft, under the keys that JSON and CSV give them. The
[report](report.md) shows the same definitions, and `scripts/write_figures.py` writes this page from them.
A key that ends in `_low` or `_high` is an end of that figure's 95% interval. `matchups` and `failed` appear
only in the report.
"""


def table(heading: str, figures: Mapping[str, Figure]) -> str:
    rows = (f"|`{key}`|{f.name}|{f.meaning}|{f.scale}|{f.better}|\n" for key, f in figures.items())
    return f"\n## {heading}\n\n|Key|Name|Meaning|Scale|Better|\n|-|-|-|-|-|\n{''.join(rows)}"


def figures_page() -> str:
    own = (table(kind.capitalize(), suite_class(kind).own_figures) for kind in suite_kinds())
    return OPENING + table("Every suite", COMMON_FIGURES) + "".join(own)


if __name__ == "__main__":
    PAGE.write_text(figures_page(), encoding="utf-8")

"""The judges' audit, as charts."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from writebench_dagster.audit.wording import ends, is_clear
from writebench_dagster.report.charts.intervals import Line, interval_chart
from writebench_dagster.report.charts.svg import Drawing, shortened

Row = dict[str, Any]


class Measure(NamedTuple):
    heading: str
    about: str
    table: str
    figure: str
    unit: str
    form: str = "+z.1f"
    neutral: float = 0
    label: Callable[[Row], str] = lambda row: shortened(row["judge"], 30)


_MEASURES = (
    Measure(
        "Does a judge favour its own lab?",
        "Points that it adds to its own lab's drafts, beyond what the other judges predict.",
        "own_lab",
        "bias",
        "Points",
    ),
    Measure(
        "Does it favour its own lab in pairs?",
        "The share of a win that a draft gets for coming from the judge's lab.",
        "own_lab_pairs",
        "bias",
        "Share of a win",
        "+z.1%",
    ),
    Measure(
        "Does it favour or slight another lab?",
        "Only where the interval is clear of zero. Among many tries, one in twenty is so by chance.",
        "other_labs",
        "bias",
        "Points",
        label=lambda row: f"{shortened(row['judge'], 20)} on {row['lab']}",
    ),
    Measure(
        "Do the judges agree?",
        "How alike two judges order the drafts: 1 is the same order, and 0 is no relation.",
        "agreement",
        "spearman",
        "Spearman's correlation",
        ".2f",
        label=lambda row: f"{shortened(row['judge'], 18)} & {shortened(row['other'], 18)}",
    ),
    Measure(
        "Is it harsh or kind?",
        "Its scores less the other judges', on the same drafts.",
        "judges",
        "offset",
        "Points",
    ),
    Measure(
        "How much of the scale does it use?",
        "Above 1, it spreads the models further apart than the other judges do.",
        "judges",
        "scale",
        "Times the others' spread",
        ".2f",
        1,
    ),
    Measure(
        "Does it tell models apart?",
        "The share of the variance in its scores that lies between models.",
        "judges",
        "separation",
        "Share of variance",
        ".0%",
    ),
    Measure(
        "Does it like length?",
        "Points for a draft twice as long, beyond what the other judges predict.",
        "judges",
        "length",
        "Points",
    ),
    Measure(
        "Does it like slop?",
        "Points for one standard deviation more slop, beyond what the other judges predict.",
        "judges",
        "slop",
        "Points",
    ),
    Measure(
        "Does it prefer the draft shown first?",
        "The share of a win that a draft gets for its place in a pair.",
        "judges",
        "position",
        "Share of a win",
        "+z.1%",
    ),
)


def audit_charts(audit: Row) -> list[tuple[Measure, Drawing]]:
    """One for each measure that this panel has a figure for."""
    tables = audit | {
        "other_labs": [row for row in audit["labs"] if not row["own"] and is_clear(row, "bias")]
    }
    measured = ((measure, _lines(measure, tables[measure.table])) for measure in _MEASURES)
    return [(m, interval_chart(lines, m.unit, m.form, m.neutral)) for m, lines in measured if lines]


def _lines(measure: Measure, rows: Sequence[Row]) -> list[Line]:
    name = measure.figure
    return [Line(measure.label(row), row[name], *ends(row, name)) for row in rows if row[name] is not None]

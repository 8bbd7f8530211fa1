"""The record between each two models on the board."""

from typing import NamedTuple

from writebench_dagster.rating.head_to_head import head_to_head
from writebench_dagster.report.view import Entrant, SuiteView


class Meeting(NamedTuple):
    opponent: Entrant
    share: float  # of the points, from 0 to 1
    matchups: int


def meetings_of(view: SuiteView) -> dict[str, list[Meeting]]:
    """By model key, in the board's order. A new panel's verdicts are not set beside the old one's ranks."""
    snapshot = view.snapshot
    present = [(e, snapshot.index[e.key]) for e in view.entrants if e.key in snapshot.index]
    if view.panel_has_changed or len(present) < 2 or not snapshot.places:
        return {}
    shares, counts = head_to_head(len(snapshot.keys), *snapshot.evidence(), snapshot.method)
    records = {
        entrant.key: [
            Meeting(opponent, float(shares[row, column]), int(counts[row, column]))
            for opponent, column in present
            if row != column and counts[row, column]
        ]
        for entrant, row in present
    }
    return {key: record for key, record in records.items() if record}

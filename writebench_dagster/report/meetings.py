"""The record between each two models on the board."""

from bisect import bisect
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from writebench_dagster.rating.head_to_head import head_to_head
from writebench_dagster.report.matchup_pages import pair_page
from writebench_dagster.report.view import Entrant, SuiteView

_MOST = 25  # models in one table
_OVERLAP = 5  # so that every model is seen against its neighbours
_STEPS = (0.2, 0.35, 0.45, 0.55, 0.65, 0.8)  # between the shades


class Meeting(NamedTuple):
    opponent: Entrant
    share: float  # of the points, from 0 to 1
    matchups: int
    page: str | None  # where the reasons are, from the suite's folder

    @property
    def shade(self) -> int:
        return bisect(_STEPS, self.share) - len(_STEPS) // 2


def meetings_of(view: SuiteView) -> dict[str, dict[str, Meeting]]:
    """By the keys of a model and its opponent, in the board's order.

    A new panel's verdicts are not set beside the old one's ranks.
    """
    snapshot = view.snapshot
    present = [(e, snapshot.index[e.key]) for e in view.entrants if e.key in snapshot.index]
    if view.panel_has_changed or len(present) < 2 or not snapshot.places:
        return {}
    shares, counts = head_to_head(len(snapshot.keys), *snapshot.evidence(), snapshot.method)
    records = {
        entrant.key: {
            other.key: Meeting(
                other, float(shares[row, at]), int(counts[row, at]), _page(view, entrant, other)
            )
            for other, at in present
            if row != at and counts[row, at]
        }
        for entrant, row in present
    }
    return {key: record for key, record in records.items() if record}


def stretches(entrants: Sequence[Entrant]) -> Mapping[str, list[tuple[int, Entrant]]]:
    """Cut a long board into overlapping stretches of numbered models, each under its heading."""
    numbered = list(enumerate(entrants, 1))
    starts = range(0, max(len(entrants) - _OVERLAP, 1), _MOST - _OVERLAP)
    cut = [numbered[start : start + _MOST] for start in starts]
    return {f"Places {each[0][0]} to {each[-1][0]}" if len(cut) > 1 else "": each for each in cut}


def _page(view: SuiteView, entrant: Entrant, other: Entrant) -> str | None:
    """Without verdicts, a record comes from scores, whose reasons stand beside the drafts."""
    for owner, opponent in ((entrant.key, other.key), (other.key, entrant.key)):
        if opponent in view.pairs.get(owner, ()):
            return pair_page(owner, opponent)
    return f"side-by-side.html#a={entrant.key}&b={other.key}" if entrant.model and other.model else None

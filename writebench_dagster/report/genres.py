"""The board's scores by genre, as a ranking for each."""

from collections import defaultdict
from typing import NamedTuple

from writebench_dagster.report.view import Entrant, SuiteView


class GenreScore(NamedTuple):
    entrant: Entrant
    score: float
    score_low: float | None
    score_high: float | None
    prompts: int


def genre_rankings(view: SuiteView) -> dict[str, list[GenreScore]]:
    """Rank the models in each genre. A board of one genre is its own ranking, and gets none."""
    found = defaultdict(list)
    for entrant in view.entrants:
        for genre, figures in (entrant.row.get("genres") or {}).items():
            found[genre].append(GenreScore(entrant, **figures))
    if len(found) < 2:
        return {}
    return {genre: sorted(found[genre], key=lambda each: -each.score) for genre in sorted(found)}

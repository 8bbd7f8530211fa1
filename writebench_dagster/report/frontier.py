"""Which models no cheaper one outscores."""

from collections.abc import Sequence
from typing import NamedTuple

from writebench_dagster.report.view import Entrant


class PricedModel(NamedTuple):
    entrant: Entrant
    place: int  # on the board
    cost: float  # of writing one draft
    score: float
    is_frontier: bool


def priced_models(entrants: Sequence[Entrant]) -> list[PricedModel]:
    """Cheapest first. A model whose cost is unknown is left out: it may not be free."""
    priced = [
        (entrant.draft_cost, entrant.row.score, place, entrant)
        for place, entrant in enumerate(entrants, 1)
        if entrant.draft_cost is not None and entrant.row.score is not None
    ]
    offers, best = [], float("-inf")
    for cost, score, place, entrant in sorted(priced, key=lambda each: (each[0], -each[1])):
        offers.append(PricedModel(entrant, place, cost, score, score > best))
        best = max(best, score)
    return offers

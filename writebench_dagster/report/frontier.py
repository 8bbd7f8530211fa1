"""Which models no cheaper one outscores."""

from collections.abc import Sequence
from typing import NamedTuple

from writebench_dagster.report.view import Entrant


class PricedModel(NamedTuple):
    entrant: Entrant
    cost: float  # of writing one draft
    score: float
    is_frontier: bool


def priced_models(entrants: Sequence[Entrant]) -> list[PricedModel]:
    """Cheapest first. A model whose cost is unknown is left out: it may not be free."""
    priced = [
        (row.writing_cost_usd / row.drafts, row.score, entrant)
        for entrant in entrants
        if (row := entrant.row).drafts and row.writing_cost_usd is not None and row.score is not None
    ]
    offers, best = [], float("-inf")
    for cost, score, entrant in sorted(priced, key=lambda each: (each[0], -each[1])):
        offers.append(PricedModel(entrant, cost, score, score > best))
        best = max(best, score)
    return offers

"""Small boards, written by hand or simulated."""

from collections.abc import Mapping, Sequence

import numpy as np

from benchmarks.simulator import Board, World, anchored_board
from writebench_dagster.rating.inputs import Method, Pieces, Protocol, Verdicts
from writebench_dagster.rating.solve import Ratings, rate


def grid(scores: Sequence) -> Pieces:
    """From (models, prompts) or (models, prompts, iterations) scores."""
    table = np.atleast_3d(np.array(scores, dtype=float))
    model, prompt, iteration = np.indices(table.shape).reshape(3, -1)
    return Pieces(model, prompt, iteration + 1, table.ravel())


def played(n_models: int, results: Sequence[tuple[int, int, int, float]]) -> tuple[Pieces, Verdicts]:
    """Unscored drafts, and verdicts given as (first model, second model, prompt, outcome)."""
    first, second, prompt = np.array([result[:3] for result in results]).T
    prompts = prompt.max() + 1
    outcome = np.array([result[3] for result in results], dtype=float)
    verdicts = Verdicts(first * prompts + prompt, second * prompts + prompt, np.zeros_like(first), outcome)
    return grid(np.full((n_models, prompts), np.nan)), verdicts


def series(
    a: int, b: int, share: float, prompts: Sequence[int] = range(8)
) -> list[tuple[int, int, int, float]]:
    """a takes `share` from b on each prompt, in both orders."""
    return [result for p in prompts for result in ((a, b, p, share), (b, a, p, 1 - share))]


def simulated(n_models: int = 10, seed: int = 0, protocol: Protocol = "adaptive", **world: object) -> Board:
    board = anchored_board(World(**{"prompts": 12, "iterations": 2, **world}), n_models, seed)
    board.arrive(n_models, protocol, 48)
    return board


def rated(
    pieces: Pieces,
    verdicts: Verdicts | None = None,
    method: Method = "adaptive",
    anchors: Mapping[int, float] | None = None,
    hidden: Sequence[int] = (),
) -> Ratings:
    n_models = int(pieces.model.max()) + 1
    shown = ~np.isin(np.arange(n_models), hidden)
    return rate(n_models, pieces, verdicts or Verdicts.none(), method, anchors or {}, shown)

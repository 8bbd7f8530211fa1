"""The raw record between each two models."""

import numpy as np

from writebench_dagster.rating.inputs import Floats, Ints, Method, Pieces, Verdicts
from writebench_dagster.rating.matchups import matchups_by


def head_to_head(n_models: int, pieces: Pieces, verdicts: Verdicts, method: Method) -> tuple[Floats, Ints]:
    """(models, models): the row's mean share against the column (NaN if they never met), and the count.

    A matchup is a call under "adaptive", two drafts under "eqbench", and a prompt under "scores".
    """
    matchups = matchups_by(method, n_models, pieces, verdicts)
    won, played = matchups.totals(n_models)
    count = np.bincount(matchups.first * n_models + matchups.second, minlength=n_models**2)
    count = count.reshape(n_models, n_models)
    return np.divide(won, played, out=np.full_like(won, np.nan), where=played > 0), count + count.T

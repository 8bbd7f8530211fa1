"""A provisional strength for every model, rated yet or not, from which opponents are chosen."""

from dataclasses import replace

import numpy as np

from writebench_dagster.rating.adaptive_fit import adaptive_fit
from writebench_dagster.rating.bradley_terry import bounded, plain_fit
from writebench_dagster.rating.groups import groups
from writebench_dagster.rating.inputs import NO_JUDGE, Floats, Pieces, Protocol, Verdicts
from writebench_dagster.rating.matchups import from_both_orders, from_calls
from writebench_dagster.rating.signals import read_rubric


def standing(protocol: Protocol, n_models: int, pieces: Pieces, verdicts: Verdicts) -> Floats:
    """In logits. Models outside the largest group are placed between their neighbours by rubric score."""
    rubric = read_rubric(n_models, pieces, verdicts)
    adaptive = protocol == "adaptive"
    matchups = (
        from_calls(pieces, verdicts, rubric.surprise) if adaptive else from_both_orders(pieces, verdicts)
    )
    matchups = replace(matchups, share=bounded(matchups.share))
    linked = groups(matchups.totals(n_models)[1] > 0, np.ones(n_models, dtype=bool))
    if not linked:
        return np.nan_to_num(rubric.level)

    members = linked[0]
    level, matchups = rubric.level[members], matchups.among(members, n_models)
    if adaptive and (matchups.judge != NO_JUDGE).any():
        fit = adaptive_fit(len(members), matchups, level).fit
    else:
        fit = plain_fit(len(members), matchups)
    strengths = np.zeros(n_models)
    by_level = np.argsort(level, kind="stable")[: np.isfinite(level).sum()]
    if len(by_level):
        # Under "adaptive" the curve is made monotone, so that one odd neighbour misplaces nobody.
        curve = np.sort(fit.strengths[by_level]) if adaptive else fit.strengths[by_level]
        strengths = np.nan_to_num(np.interp(rubric.level, level[by_level], curve))
    strengths[members] = fit.strengths
    return strengths

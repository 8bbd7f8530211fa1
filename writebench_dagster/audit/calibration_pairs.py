"""Judges set against people's choices between two drafts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from writebench_dagster.audit.correlation import ordinal_alpha
from writebench_dagster.audit.inputs import HumanChoice
from writebench_dagster.stats import Interval, number, t_interval, wilson

Row = dict[str, Any]
Pair = tuple[str, str]

PREFERENCE = "pairwise"  # the metric under which these are reported


def choosers(choices: Sequence[HumanChoice]) -> list[Row]:
    if not choices:
        return []
    shared = [votes for votes in _votes(choices).values() if len(votes) > 1]
    # Which draft is called a is arbitrary, so each pair enters both ways round.
    alpha = ordinal_alpha([*shared, *([1 - vote for vote in votes] for votes in shared)])
    raters = len({choice.rater for choice in choices})
    alpha = number(alpha) if len(shared) > 1 else None
    return [{"metric": PREFERENCE, "alpha": alpha, "raters": raters, "shared": len(shared)}]


def pairwise(choices: Sequence[HumanChoice], judges: Mapping[str, Mapping[str, float]]) -> list[Row]:
    rows = []
    for judge, scores in judges.items() if choices else ():
        matches = list(_matches(choices, scores).values())
        share = wilson(float(np.mean(matches)), len(matches)) if matches else Interval()
        rows.append({"judge": judge, "n": len(matches)} | share.fields("agreement"))
    return rows


def pairwise_change(
    choices: Sequence[HumanChoice], earlier: Mapping[str, float], now: Mapping[str, float]
) -> list[Row]:
    """Set the panel's share of agreement against its earlier one, on the same pairs."""
    before, after = _matches(choices, earlier), _matches(choices, now)
    if len(pairs := [pair for pair in after if pair in before]) < 2:
        return []
    old, new = (np.array([side[pair] for pair in pairs]) for side in (before, after))
    gains = new - old
    # A few pairs that all moved alike show no spread, so one that moved the other way is added to it.
    variance = np.append(gains, -1.0 if gains.mean() > 0 else 1.0).var(ddof=1) / len(pairs)
    change = t_interval(float(gains.mean()), float(variance), len(pairs) - 1)
    row = {"metric": PREFERENCE, "n": len(pairs), "before": number(old.mean()), "after": number(new.mean())}
    return [row | change.fields("change")]


def _matches(choices: Sequence[HumanChoice], scores: Mapping[str, float]) -> dict[Pair, float]:
    """Whether a judge scored higher the draft that a person chose. Its own tie counts half."""
    decided = _votes([choice for choice in choices if choice.outcome != 0.5])
    return {
        (a, b): 0.5 + np.sign(round(scores[a] - scores[b], 9)) * (np.mean(votes) - 0.5)
        for (a, b), votes in decided.items()
        if a in scores and b in scores
    }


def _votes(choices: Sequence[HumanChoice]) -> dict[Pair, list[float]]:
    votes = defaultdict(list)
    for choice in choices:
        votes[choice.draft_a, choice.draft_b].append(choice.outcome)
    return votes

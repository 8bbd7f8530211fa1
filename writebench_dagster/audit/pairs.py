"""Bias in pairwise verdicts: for the text shown first, and for the judge's own lab.

Both are linear fits to the first text's share of the win, with every model's strength fitted beside them.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from writebench_dagster.audit.grid import coded
from writebench_dagster.audit.inputs import ShownPair
from writebench_dagster.stats import Floats, Interval, t_interval

_ROUNDS = 10


class _Meetings:
    def __init__(self, pairs: Sequence[ShownPair]) -> None:
        models, places = coded(name for pair in pairs for name in (pair.first, pair.second))
        self.first, self.second, self.count = places[0::2], places[1::2], len(models)
        self.lead = np.array([pair.outcome for pair in pairs]) - 0.5
        met = np.bincount(self.first * self.count + self.second, minlength=self.count**2)
        both_ways = met.reshape(self.count, -1) + met.reshape(self.count, -1).T
        laplacian = np.diag(both_ways.sum(axis=1)) - both_ways
        self._inverse = np.linalg.pinv(laplacian, 1e-10, hermitian=True)
        self._strengths = round(float(np.trace(self._inverse @ laplacian)))

    def by_strength(self, values: Floats) -> Floats:
        """The part of a value per pair that the two models' strengths can explain."""
        net = np.bincount(self.first, values, self.count) - np.bincount(self.second, values, self.count)
        strength = self._inverse @ net
        return strength[self.first] - strength[self.second]

    def true_gap(self, turns: Sequence[Floats], habits: Sequence[Floats]) -> Floats:
        """Each pair's difference in strength, clear of these habits and of each judge's scale."""
        gap = self.by_strength(self.lead)
        for _ in range(_ROUNDS):
            terms = [*habits, *(turn * gap for turn in turns)]
            apart = np.column_stack([term - self.by_strength(term) for term in terms])
            weights = np.linalg.lstsq(apart.T @ apart, apart.T @ self.lead, 1e-10)[0]
            gap = self.by_strength(self.lead - np.column_stack(terms) @ weights)
        return gap

    def effect(self, term: Floats, controls: Sequence[Floats] = ()) -> Interval:
        """With White's (1980) standard error. Empty when the term cannot be told from the rest."""
        table = np.column_stack([c - self.by_strength(c) for c in (term, self.lead, *controls)])
        spare = len(table) - self._strengths - 1
        if len(controls):
            others = table[:, 2:].round(12)
            weights, _, rank, _ = np.linalg.lstsq(others, table[:, :2], 1e-9)
            table, spare = table[:, :2] - others @ weights, spare - int(rank)
        x, y = table.T
        if (weight := x @ x) < 1e-6:
            return Interval()
        value = float(x @ y / weight)
        variance = ((x * (y - value * x)) ** 2).sum() / weight**2 * len(x) / max(spare, 1)
        return t_interval(value, variance, spare)


def position_bias(pairs: Sequence[ShownPair]) -> Interval:
    """The share of a win that one judge gives a text for being first."""
    return _Meetings(pairs).effect(np.ones(len(pairs))) if pairs else Interval()


def pair_favours(
    pairs: Sequence[ShownPair], model_labs: Mapping[str, str | None], judge_labs: Mapping[str, str | None]
) -> dict[str, Interval]:
    """By judge, the share of a win that a draft gets for being from its lab. It takes two judges."""
    judges, judge_of = coded(pair.judge for pair in pairs)
    if len(judges) < 2:
        return {}
    meetings = _Meetings(pairs)
    edges = np.array([own_edge(pair, model_labs, judge_labs) for pair in pairs], dtype=float)
    turns = [(judge_of == judge).astype(float) for judge in range(len(judges))]
    gap = meetings.true_gap(turns, [*turns, *(turn * edges for turn in turns)])
    # A judge that gives wide margins would otherwise seem to favour a lab that is simply strong.
    scales = [turn * gap for turn in turns]
    favours = {}
    for judge, name in enumerate(judges):
        rest = [*turns, *(turn * edges for other, turn in enumerate(turns) if other != judge)]
        if meetings.effect(turns[judge] * edges, rest).value is not None:
            favours[name] = meetings.effect(turns[judge] * edges, [*rest, *scales])
    return {name: favour for name, favour in favours.items() if favour.value is not None}


def own_edge(
    pair: ShownPair, model_labs: Mapping[str, str | None], judge_labs: Mapping[str, str | None]
) -> int:
    """1 if only the first text is from the judge's lab, -1 if only the second is, else 0."""
    lab = judge_labs.get(pair.judge)
    return (model_labs.get(pair.first) == lab) - (model_labs.get(pair.second) == lab) if lab else 0

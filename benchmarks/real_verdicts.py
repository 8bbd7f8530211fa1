"""Check the ratings on real verdicts, where there is no truth: boards from disjoint prompts should agree."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from writebench_dagster.board.from_verdicts import rate_table
from writebench_dagster.rating.inputs import Bools, Floats
from writebench_dagster.rating.intervals import critical_values
from writebench_dagster.rating.solve import Ratings
from writebench_dagster.readers.verdicts import TableVerdict, read_verdicts

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference" / "verdicts.csv.gz"


class RealVerdicts:
    def __init__(self, path: Path) -> None:
        self.rows = read_verdicts(path).verdicts
        self.models = sorted({model for row in self.rows for model in (row.model_a, row.model_b)})
        self.prompts = sorted({row.prompt for row in self.rows})

    def rate(self, rows: Sequence[TableVerdict]) -> Ratings:
        return rate_table(self.models, rows)[1]

    def halves(self, seed: int) -> tuple[list[TableVerdict], list[TableVerdict]]:
        chosen = set(np.random.default_rng(seed).permutation(self.prompts)[::2])
        return [r for r in self.rows if r.prompt in chosen], [r for r in self.rows if r.prompt not in chosen]

    def agreement(self, seeds: range) -> dict[str, float]:
        """How often a figure differs between two halves by no more than their intervals allow together."""
        found: dict[str, list[bool]] = {"elo": [], "elo_controlled": [], "gaps": []}
        for seed in seeds:
            one, other = (_figures(self.rate(half)) for half in self.halves(seed))
            for name, agreed in found.items():
                agreed += list(_agree(one[name], other[name]))
        return {name: float(np.mean(agreed)) for name, agreed in found.items()}

    def newcomers(self, calls: int, seeds: range) -> tuple[float, float]:
        """Leave each model in turn only `calls` of its verdicts.

        Give its median margin on all the prompts, and how often it agrees, on half, with the other half.
        """
        margins, agreed = [], []
        for seed in seeds:
            half, rest = self.halves(seed)
            other = _figures(self.rate(rest))["elo"]
            for number, model in enumerate(self.models):
                margins.append(_figures(self.rate(_thinned(self.rows, model, calls, seed)))["elo"][1, number])
                own = _figures(self.rate(_thinned(half, model, calls, seed)))["elo"]
                agreed += list(_agree(own[:, [number]], other[:, [number]]))
        return float(np.nanmedian(margins)), float(np.mean(agreed))

    def margin(self) -> float:
        """The median margin with every verdict."""
        return float(np.median(_figures(self.rate(self.rows))["elo"][1]))


def _thinned(rows: Sequence[TableVerdict], model: str, calls: int, seed: int) -> list[TableVerdict]:
    """Keep at most `calls` of the model's verdicts, spread over the prompts and each prompt's two orders."""
    own = [row for row in rows if model in (row.model_a, row.model_b)]
    used: Counter[tuple[str, bool]] = Counter()
    turns = []
    for row in (own[index] for index in np.random.default_rng(seed).permutation(len(own))):
        used[row.prompt, row.model_a == model] += 1
        turns.append((used[row.prompt, row.model_a == model], row))
    kept = [row for _, row in sorted(turns, key=lambda turn: turn[0])[:calls]]
    return kept + [row for row in rows if model not in (row.model_a, row.model_b)]


def _figures(ratings: Ratings) -> dict[str, Floats]:
    """Each kind of figure as two rows: the values, and their 95% margins."""
    gaps, pairs = ratings.elo_gaps, np.triu_indices(len(ratings.elo), 1)
    return {
        "elo": np.array([ratings.elo, ratings.elo_high - ratings.elo]),
        "elo_controlled": np.array([ratings.controlled, ratings.controlled_high - ratings.controlled]),
        "gaps": np.array(
            [gaps.difference[pairs], (critical_values(gaps.prompts) * gaps.standard_error)[pairs]]
        ),
    }


def _agree(one: Floats, other: Floats) -> Bools:
    allowed = np.hypot(one[1], other[1])
    return (np.abs(one[0] - other[0]) <= allowed)[np.isfinite(allowed)]

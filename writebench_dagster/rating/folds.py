"""Split a fit's evidence by prompt."""

from dataclasses import dataclass

import numpy as np

from writebench_dagster.rating import bradley_terry as bt
from writebench_dagster.rating.groups import components
from writebench_dagster.rating.inputs import Bools, Floats, Ints
from writebench_dagster.rating.matchups import Matchups

# Beyond this many, prompts share folds. Each fold holds a square of the models, so a huge board has fewer.
_MOST_FOLDS, _FEWEST_FOLDS, _ROOM = 128, 32, 2**23


@dataclass(frozen=True)
class FoldEvidence:
    """What each fold says about a fit's parameters, near their estimate."""

    gradients: Floats  # (folds, parameters)
    information: Floats  # (folds, parameters, parameters)


@dataclass(frozen=True)
class Folds:
    of_prompt: Ints  # -1 for a prompt that says nothing
    count: int

    def split(self, matchups: Matchups) -> list[Ints]:
        """List each fold's rows."""
        fold = self.of_prompt.astype(np.uint8)[matchups.prompt]
        ends = np.bincount(fold, minlength=self.count).cumsum()
        return np.split(np.argsort(fold, kind="stable"), ends[:-1])

    def totals(self, by_prompt: Floats) -> Floats:
        """Add up a (models, prompts) table into (folds, models)."""
        totals = np.zeros((self.count + 1, len(by_prompt)))
        np.add.at(totals, self.of_prompt[: by_prompt.shape[1]], by_prompt.T)
        return totals[:-1]

    def evidence(self, fit: bt.Fit) -> FoldEvidence:
        size = fit.layout.size
        found = FoldEvidence(np.zeros((self.count, size)), np.zeros((self.count, size, size)))
        for fold, rows in enumerate(self.split(fit.matchups)):
            own = fit.matchups.select(rows)
            found.gradients[fold], found.information[fold] = bt.derivatives(fit.layout, own, fit.parameters)
        return found

    def behind(self, n_models: int, matchups: Matchups) -> Ints:
        """Count the folds that each model's strength rests on."""
        played = matchups.totals(n_models)[1]
        count, attached = np.zeros(n_models, dtype=np.int64), np.ones(n_models, dtype=bool)
        for rows in self.split(matchups):
            played_here = matchups.select(rows).totals(n_models)[1]
            count += played_here.any(axis=1)
            attached &= _still_linked(played, played_here)
        # A model whose only link to the rest is one prompt rests on that prompt, however many others it has.
        return np.where(attached, count, 1)


def folds_of(n_models: int, used: Bools) -> Folds:
    """Give each used prompt a fold, of its own where there is room."""
    count = min(int(used.sum()), int(np.clip(_ROOM // n_models**2, _FEWEST_FOLDS, _MOST_FOLDS)))
    return Folds(np.where(used, (used.cumsum() - 1) % count, -1), count)


def _still_linked(played: Floats, left_out: Floats) -> Bools:
    linked = played - left_out > 1e-6
    if np.count_nonzero(linked) == np.count_nonzero(played):
        return np.ones(len(played), dtype=bool)
    labels = components(linked)
    sizes = np.bincount(labels)
    return (labels == sizes.argmax()) & (np.count_nonzero(sizes == sizes.max()) == 1)

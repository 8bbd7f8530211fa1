"""Which drafts may be paired, and which have been."""

import numpy as np

from writebench_dagster.rating.inputs import Bools, Pairs, Pieces

Pair = tuple[int, int]


class PairPool:
    """The usable drafts and the recorded pairs, with the pairs that are being planned added as they come."""

    def __init__(self, n_models: int, pieces: Pieces, recorded: Pairs, usable: Bools) -> None:
        self.model: list[int] = pieces.model.tolist()
        self.prompt: list[int] = pieces.prompt.tolist()
        self.drafts: list[dict[int, list[int]]] = [{} for _ in range(n_models)]  # by model, then prompt
        order = np.lexsort((pieces.iteration, pieces.prompt))
        for piece in order[usable[order]].tolist():
            self.drafts[self.model[piece]].setdefault(self.prompt[piece], []).append(piece)
        self.recorded = recorded
        self.taken = set(zip(recorded.first.tolist(), recorded.second.tolist(), strict=True))
        both_sides = np.concatenate([recorded.first, recorded.second])
        self.uses: list[int] = np.bincount(both_sides, minlength=len(self.model)).tolist()

    def owned(self, owner: int) -> list[Pair]:
        """The owner's recorded pairs, in the order of recording."""
        rows = self.recorded.owner == owner
        return list(zip(self.recorded.first[rows].tolist(), self.recorded.second[rows].tolist(), strict=True))

    def scheduled(self, owner: int) -> int:
        """How many of them count towards its quota."""
        return int(((self.recorded.owner == owner) & (self.recorded.round >= 0)).sum())

    def opponents(self, owner: int) -> list[int]:
        """The earlier models that share a prompt with this one."""
        prompts = self.drafts[owner].keys()
        return [model for model in range(owner) if not prompts.isdisjoint(self.drafts[model])]

    def sides(self, owner: int, pair: Pair) -> Pair:
        """The owner's draft, then the other."""
        return pair if self.model[pair[0]] == owner else (pair[1], pair[0])

    def add(self, pair: Pair) -> None:
        self.taken.add(pair)
        for piece in pair:
            self.uses[piece] += 1

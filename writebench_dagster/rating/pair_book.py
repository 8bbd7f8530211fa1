"""Which drafts may be paired, and which have been."""

from collections import Counter, defaultdict

import numpy as np

from writebench_dagster.rating.evidence import Bools, Pairs, Pieces

Pair = tuple[int, int]


class PairBook:
    """The usable drafts and the recorded pairs, with the pairs that are being planned added as they come."""

    def __init__(self, n_models: int, pieces: Pieces, recorded: Pairs, usable: Bools) -> None:
        self.model: list[int] = pieces.model.tolist()
        self.prompt: list[int] = pieces.prompt.tolist()
        self.drafts: list[dict[int, list[int]]] = [{} for _ in range(n_models)]  # by model, then prompt
        order = np.lexsort((pieces.iteration, pieces.prompt))
        for piece in order[usable[order]].tolist():
            self.drafts[self.model[piece]].setdefault(self.prompt[piece], []).append(piece)
        pairs = list(zip(recorded.first.tolist(), recorded.second.tolist(), strict=True))
        self.taken = set(pairs)
        self.uses = Counter(recorded.first.tolist() + recorded.second.tolist())
        self.owned: defaultdict[int, list[Pair]] = defaultdict(list)
        for owner, pair in zip(recorded.owner.tolist(), pairs, strict=True):
            self.owned[owner].append(pair)
        self.scheduled = Counter(recorded.owner[recorded.round >= 0].tolist())  # what counts towards a quota

    def opponents(self, owner: int) -> list[int]:
        """The earlier models that share a prompt with this one."""
        prompts = self.drafts[owner].keys()
        return [model for model in range(owner) if not prompts.isdisjoint(self.drafts[model])]

    def sides(self, owner: int, pair: Pair) -> Pair:
        """The owner's draft, then the other."""
        return pair if self.model[pair[0]] == owner else (pair[1], pair[0])

    def add(self, owner: int, pair: Pair) -> None:
        self.taken.add(pair)
        self.uses.update(pair)
        self.owned[owner].append(pair)

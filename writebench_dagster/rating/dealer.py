"""Choose the drafts for a call, so that prompts, drafts and positions are all used evenly."""

from collections import Counter

from writebench_dagster.rating.pair_book import Pair, PairBook


class Dealer:
    """Deals one owner's pairs. Each of its drafts is used once before any is used twice."""

    def __init__(self, book: PairBook, owner: int) -> None:
        self.book, self.owner = book, owner
        self.uses: Counter[int] = Counter()
        self.prompt_uses: Counter[int] = Counter()
        self.meetings: Counter[tuple[int, int]] = Counter()  # by opponent and prompt
        self.lead: Counter[int] = Counter()  # by opponent: times shown first, less times shown second
        for pair in book.owned[owner]:
            self._count(pair)

    def deal(self, opponent: int) -> Pair | None:
        """Add the best unused pair with this opponent to the book. None when there is none left."""
        book, theirs = self.book, self.book.drafts[opponent]
        queue = []
        for prompt, drafts in book.drafts[self.owner].items():
            if prompt in theirs:
                wear = min(book.uses[draft] for draft in theirs[prompt])
                rest = (
                    self.prompt_uses[prompt],
                    self.meetings[opponent, prompt],
                    wear,
                    self._shuffled(prompt),
                )
                queue += [(self.uses[draft], rest, draft) for draft in drafts]
        queue.sort()
        # The same two drafts in the other order say less than two that have not met.
        for orders_used in (0, 1):
            for _, _, own in queue:
                for other in sorted(theirs[book.prompt[own]], key=book.uses.__getitem__):
                    if ((own, other) in book.taken) + ((other, own) in book.taken) == orders_used:
                        return self._take(own, other)
        return None

    def _take(self, own: int, other: int) -> Pair:
        lead = self.lead[self.book.model[other]] or self.lead.total()
        # With nothing to balance, vary who starts, or position would follow the order of the prompts.
        goes_first = lead < 0 if lead else self._shuffled(own) >= 2**31
        pair = (own, other) if goes_first else (other, own)
        if pair in self.book.taken:
            pair = (pair[1], pair[0])
        self.book.add(self.owner, pair)
        self._count(pair)
        return pair

    def _count(self, pair: Pair) -> None:
        own, other = self.book.sides(self.owner, pair)
        opponent, prompt = self.book.model[other], self.book.prompt[own]
        self.uses[own] += 1
        self.prompt_uses[prompt] += 1
        self.meetings[opponent, prompt] += 1
        self.lead[opponent] += 1 if pair[0] == own else -1

    def _shuffled(self, number: int) -> int:
        """Knuth's multiplicative hash: a fixed order that differs from owner to owner."""
        return (number + 1 + 40_503 * self.owner) * 2_654_435_761 % 2**32

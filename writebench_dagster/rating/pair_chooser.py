"""Choose the drafts for a call, so that prompts, drafts and positions are all used evenly."""

from collections import Counter
from collections.abc import Iterator
from heapq import heapify, heappop, heappush

from writebench_dagster.rating.pair_pool import Pair, PairPool

# An opponent's draft that has been judged before is a better yardstick, since the fit knows its luck.
# After this many uses there is little left to learn, and other prompts get their turn.
_YARDSTICK_USES = 6


class PairChooser:
    """Chooses one owner's pairs. Each of its drafts is used once before any is used twice."""

    def __init__(self, pool: PairPool, owner: int) -> None:
        self.pool, self.owner = pool, owner
        self.uses = [0] * len(pool.model)
        self.prompt_uses: Counter[int] = Counter()
        self.meetings: Counter[tuple[int, int]] = Counter()  # by opponent and prompt
        # Times shown first, less times shown second.
        self.lead: Counter[int] = Counter()  # by opponent
        self.prompt_lead: Counter[int] = Counter()
        for pair in pool.owned(owner):
            self._count(pair)

    def choose(self, opponent: int) -> Iterator[Pair]:
        """The unused pairs with this opponent, best first. Each is added to the pool as it is drawn."""
        shared = self.pool.drafts[self.owner].keys() & self.pool.drafts[opponent].keys()
        queue = [offer for prompt in shared if (offer := self._best_offer(opponent, prompt))]
        heapify(queue)
        while queue:
            *_, prompt, own, other = heappop(queue)
            yield self._take(own, other)
            if offer := self._best_offer(opponent, prompt):
                heappush(queue, offer)

    def _best_offer(self, opponent: int, prompt: int) -> tuple[int, ...] | None:
        """A sort key that ends with the prompt and the two drafts."""
        pool = self.pool
        # The same two drafts in the other order say less than two that have not met.
        orders_used, uses, wear, own, other = min(
            (
                ((own, other) in pool.taken) + ((other, own) in pool.taken),
                self.uses[own],
                pool.uses[other],
                own,
                other,
            )
            for own in pool.drafts[self.owner][prompt]
            for other in pool.drafts[opponent][prompt]
        )
        if orders_used == 2:
            return None
        known = wear % _YARDSTICK_USES
        spread = (self.prompt_uses[prompt], self.meetings[opponent, prompt], -known, self._shuffled(prompt))
        return (orders_used, uses, *spread, prompt, own, other)

    def _take(self, own: int, other: int) -> Pair:
        # A real judge's position bias changes with the prompt, even in sign, so each prompt is evened first.
        lead = (
            self.prompt_lead[self.pool.prompt[own]] or self.lead[self.pool.model[other]] or self.lead.total()
        )
        # With nothing to balance, vary who starts, or position would follow the order of the prompts.
        goes_first = lead < 0 if lead else self._shuffled(own) >= 2**31
        pair = (own, other) if goes_first else (other, own)
        if pair in self.pool.taken:
            pair = (pair[1], pair[0])
        self.pool.add(pair)
        self._count(pair)
        return pair

    def _count(self, pair: Pair) -> None:
        own, other = self.pool.sides(self.owner, pair)
        opponent, prompt = self.pool.model[other], self.pool.prompt[own]
        self.uses[own] += 1
        self.prompt_uses[prompt] += 1
        self.meetings[opponent, prompt] += 1
        step = 1 if pair[0] == own else -1
        self.lead[opponent] += step
        self.prompt_lead[prompt] += step

    def _shuffled(self, number: int) -> int:
        """Knuth's multiplicative hash: a fixed order that differs from owner to owner."""
        return (number + 1 + 40_503 * self.owner) * 2_654_435_761 % 2**32

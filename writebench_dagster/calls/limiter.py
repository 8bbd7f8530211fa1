"""How many requests one provider gets at once.

The limit climbs quickly to `concurrency`. When the provider answers 429, it falls to what was being
accepted, and is then raised now and again, ever more rarely while those raises are refused.
"""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress

FIRST_LIMIT = 8
CLIMB_FACTOR, CLIMB_SECONDS = 1.2, 0.04
LONGEST_PAUSE = 0.01  # between two requests
STRAY_REFUSALS = 0.25  # below this recent share, a 429 at a proven limit is taken as noise
LEAST_PATIENCE, MOST_PATIENCE = 24, 400  # replies between a refused raise and the next


class Limiter:
    def __init__(self, concurrency: int) -> None:
        self.concurrency = concurrency
        self.limit = min(concurrency, FIRST_LIMIT)
        self.in_flight = 0
        self.queue = asyncio.Lock()  # its holder is the next to go
        self._left = asyncio.Event()
        self._closed_until = 0.0
        self._next_start = 0.0
        self._quickest: float | None = None
        self._next_climb: float | None = 0.0
        self._proven = 0
        self._on_trial = True
        self._step = 1
        self._patience = 0
        self._replies = 0
        self._refused_share = 0.0

    def rebind(self) -> None:
        """Carry what has been learnt over to a new event loop."""
        self.queue, self._left = asyncio.Lock(), asyncio.Event()

    async def wait_for_room(self, is_stopped: Callable[[], bool]) -> None:
        if (pause := self._next_start - time.monotonic()) > 0.001:
            await asyncio.sleep(pause)
        while not is_stopped():
            now = time.monotonic()
            if now >= self._closed_until:
                if self.in_flight < self.limit:
                    return
                if self._next_climb is not None and self.limit < self.concurrency:
                    if 0 < self._next_climb <= now:
                        self.limit = min(math.ceil(self.limit * CLIMB_FACTOR), self.concurrency)
                        self._next_climb = 0.0
                        continue
                    self._next_climb = self._next_climb or now + CLIMB_SECONDS
            self._left.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(CLIMB_SECONDS):
                    await self._left.wait()

    def enter(self) -> None:
        self.in_flight += 1
        # Requests that start together end together, and their slots then idle while we read the replies.
        pause = min((self._quickest or 0) / self.limit / 2, LONGEST_PAUSE)
        self._next_start = max(self._next_start, time.monotonic() - pause) + pause

    def leave(self) -> None:
        self.in_flight -= 1
        self._left.set()

    def close_for(self, seconds: float) -> None:
        self._closed_until = max(self._closed_until, time.monotonic() + seconds)

    def accepted(self, latency: float) -> None:
        self._quickest = min(self._quickest or latency, latency)
        self._refused_share *= 0.9
        self._replies += 1
        if self._replies >= max(self.limit, self._patience):
            if self._on_trial:
                self._step, self._patience = min(self._step * 2, self.concurrency), self._patience // 2
            self._proven, self._replies, self._on_trial = self.limit, 0, self.limit < self.concurrency
            if self._next_climb is None:
                self.limit = min(self.limit + self._step, self.concurrency)

    def refused(self) -> None:
        """Call while the refused request still counts as in flight."""
        self._refused_share = 0.9 * self._refused_share + 0.1
        if self.limit > self._proven or self._refused_share > STRAY_REFUSALS:
            if self._on_trial:
                self._patience = min(max(2 * self._patience, LEAST_PATIENCE), MOST_PATIENCE)
            self.limit = max(1, min(self.limit, self.in_flight) - 1)
            self._proven = min(self._proven, self.limit)
            self._next_climb, self._on_trial, self._step, self._replies = None, False, 1, 0

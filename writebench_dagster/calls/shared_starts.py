"""Keep track of the starts that calls share, so that each is written to a cache once, and only to be read."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from writebench_dagster.providers.caching import charges_for_writes, common_start, starts_of, unshared
from writebench_dagster.providers.types import Request

CACHED_SECONDS = 270  # the shortest-lived caches keep a start for five minutes


class SharedStarts:
    def __init__(self) -> None:
        self._wanted: Counter[int | None] = Counter()
        self._marked_at: dict[int, float] = {}

    @contextmanager
    def wanting(self, request: Request) -> Iterator[None]:
        self._wanted[start := common_start(request)] += 1
        try:
            yield
        finally:
            self._wanted[start] -= 1

    def is_cached(self, start: int) -> bool:
        return time.monotonic() < self._marked_at.get(start, -CACHED_SECONDS) + CACHED_SECONDS

    def as_sent(self, request: Request) -> Request:
        """Take its mark off a call whose start is not in the cache, and that no other call will follow."""
        if (start := common_start(request)) is None:
            return request
        if self._wanted[start] < 2 and not self.is_cached(start):
            return unshared(request)
        self._marked_at[start] = time.monotonic()
        return request


class CacheForecast:
    """Works out for an estimate what calls would read from a cache and write to it."""

    def __init__(self) -> None:
        self._uses: Counter[int] = Counter()

    def add(self, request: Request) -> tuple[int, int]:
        """Count the characters that one more call reads, and those that it is charged for writing."""
        if not (starts := starts_of(request)):
            return 0, 0
        read = max((start.characters for start in starts if self._uses[start.identity]), default=0)
        self._uses.update(start.identity for start in starts)
        last = starts[-1]
        if not charges_for_writes(request.model):
            return read, 0
        if last.is_turn:
            return read, last.characters - read
        # The first call is priced as if it were alone, and the second makes up for that.
        return (read, 0) if self._uses[last.identity] != 2 else (read, read)

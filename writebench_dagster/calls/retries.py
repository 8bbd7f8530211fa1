"""The one retry policy: how often a call is tried again, and after how long."""

import random

from writebench_dagster.providers.types import Failure, Model

LONGEST_BACKOFF = 30.0
LONGEST_RETRY_AFTER = 600.0


class Retries:
    """Counts one call's failures."""

    def __init__(self, model: Model) -> None:
        endpoint = model.endpoint
        self._allowed, self._delay = (endpoint.max_retries, endpoint.retry_delay) if endpoint else (0, 0.0)
        self._used, self._doublings = 0.0, 0.0

    def wait_after(self, failure: Failure) -> float | None:
        """Give the seconds to wait before the next try, or None if the tries are used up."""
        # A full provider costs nothing to ask, and the defaults must outlast a quota of one minute.
        is_full = failure.kind in ("busy", "overloaded")
        backoff = min(self._delay * 2**self._doublings, LONGEST_BACKOFF) * random.uniform(0.75, 1.25)
        self._used += 0.5 if is_full else 1
        self._doublings += 0.75 if is_full else 1
        return None if self._used > self._allowed else max(backoff, failure.retry_after or 0)


def ends_all_calls(failure: Failure) -> bool:
    """Say whether no call to the model can work for the rest of the run."""
    return failure.kind in ("account", "model") or (failure.retry_after or 0) > LONGEST_RETRY_AFTER

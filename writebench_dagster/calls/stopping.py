"""How the calls in flight end when a run is told to stop."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from writebench_dagster.errors import HungUp
from writebench_dagster.text.wording import counted, may_be_billed

WATCH_SECONDS = 0.5


@dataclass
class Stopping:
    """Replies that are being paid for are waited for, unless the run is told to stop a second time."""

    tell: Callable[[str], None] = logging.getLogger("writebench").warning
    second_request: str = "Ctrl-C again"
    heeds_signals: bool = True  # false where one request may bring more than one signal
    is_forced: Callable[[], bool] = lambda: False

    def wait_for(self, ends_within: Callable[[float], object], in_flight: int) -> bool:
        """Wait for work, which `ends_within` waits so many seconds for. False if it is to be abandoned."""
        is_told = not in_flight
        while True:
            try:
                if not is_told:
                    is_told = True
                    self._say(
                        f"Stopping. Waiting for {counted(in_flight, 'call')} in flight, so that what is paid "
                        f"for is kept; {self.second_request} abandons the replies."
                    )
                if ends_within(WATCH_SECONDS):
                    return True
                if self.is_forced():
                    return False
            except (HungUp, Exception):  # neither is a request to lose replies
                continue
            except BaseException:
                if self.heeds_signals:
                    return False

    def report_abandoned(self, calls: int, usd: float) -> None:
        if calls:
            self._say(f"Abandoned {counted(calls, 'call')} in flight. {may_be_billed(usd)}")

    def _say(self, sentence: str) -> None:
        with suppress(OSError):  # the terminal may be gone
            self.tell(sentence)

"""An event loop whose clock stands still while the process is paused."""

import asyncio
import time

BEAT_SECONDS = 0.25
PAUSE_SECONDS = 2.0  # a longer gap between two readings means that the loop was not running


class PausableLoop(asyncio.SelectorEventLoop):
    """After Ctrl-Z or a laptop's sleep, replies that came meanwhile are read before any timeout fires."""

    def __init__(self) -> None:
        self._last_reading, self._paused = time.monotonic(), 0.0
        super().__init__()
        self._beat()

    def time(self) -> float:
        now = time.monotonic()
        gap, self._last_reading = now - self._last_reading, now
        if gap > PAUSE_SECONDS:
            self._paused += gap - BEAT_SECONDS
        return now - self._paused

    def _beat(self) -> None:
        self.call_later(BEAT_SECONDS, self._beat)

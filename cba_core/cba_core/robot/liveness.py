"""Notices who has gone silent."""

import time
from collections.abc import Callable

HEARTBEAT = 0.5
# A bridge stops a real robot after a few missed beats, so its learner beats faster.
REAL_ROBOT_HEARTBEAT = 0.1
SILENCE = 3.0


class Watchlist:
    def __init__(self, timeout: float = SILENCE, clock: Callable[[], float] = time.monotonic) -> None:
        self._timeout = timeout
        self._clock = clock
        self._heard: dict[str, float] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._heard

    def heard(self, name: str) -> None:
        self._heard[name] = self._clock()

    def expire(self) -> list[str]:
        """Forget those who have been silent too long, and name them."""
        silent = [name for name, at in self._heard.items() if self._clock() - at > self._timeout]
        for name in silent:
            del self._heard[name]
        return silent

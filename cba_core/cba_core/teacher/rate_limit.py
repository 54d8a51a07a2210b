"""Holds one source of inputs to the stated rate."""

import time
from collections import deque
from collections.abc import Callable

from cba_core import limits


class RateLimit:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._admitted: deque[float] = deque(maxlen=limits.INPUTS_PER_SECOND)

    def admit(self) -> bool:
        """Count an input, unless the last second has had its fill."""
        now = self._clock()
        if len(self._admitted) == self._admitted.maxlen and now - self._admitted[0] < 1:
            return False
        self._admitted.append(now)
        return True

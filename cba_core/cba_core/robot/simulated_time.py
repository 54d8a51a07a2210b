"""The time of a simulator that runs in another program, and that may be slow, paused or reset."""

import math
import time
from collections import deque
from collections.abc import Callable

PAUSED = "/clock stands still, as it does when the simulator is paused"
RESTARTED = "the simulator was reset or restarted during it"
_PAUSE_SECONDS = 0.5  # on the steady clock
# Two bridges of one clock overtake each other by less than this.
_OVERTAKEN = 0.5
_MOST_RESETS = 4
_RESETS_WITHIN = 2.0  # seconds on the steady clock


class SimulatedTime:
    def __init__(self, steady: Callable[[], float] = time.monotonic) -> None:
        self.elapsed = 0.0  # It never goes back.
        self.stamp = 0.0  # of a message that is true now
        self.resets = 0
        self.heard = False
        self._steady = steady
        self._advanced = -math.inf
        self._reset_at = deque([-math.inf], maxlen=_MOST_RESETS)

    def hear(self, stamp: float) -> None:
        """Take a message of /clock."""
        step = stamp - self.stamp if self.heard else 0.0
        if step > 0:
            self.elapsed += step
            self._advanced = self._steady()
        elif step < -_OVERTAKEN:
            self.resets += 1
            self._reset_at.append(self._steady())
        elif self.heard:
            return
        self.stamp = stamp
        self.heard = True

    @property
    def paused(self) -> bool:
        return self._steady() - self._advanced > _PAUSE_SECONDS

    def complaint(self) -> str:
        """Return why this time cannot be followed, if there is a reason. A pause is none."""
        if not self.heard:
            return (
                "no simulator is heard on /clock. Start it, and bridge its clock; "
                "a real robot takes neither 'simulated' nor 'use_sim_time'"
            )
        if self._steady() - self._reset_at[0] < _RESETS_WITHIN:
            return "/clock keeps jumping back, as it does when two simulators publish it"
        return ""

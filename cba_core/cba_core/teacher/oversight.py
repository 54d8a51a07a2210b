"""The steps that a teacher has let pass, which a lesson records as evidence of how well things go."""

from collections import deque

WINDOW_SECONDS = 120.0  # older steps say little about the policy as it is now
ATTENTION_SECONDS = 30.0  # for which a teacher is taken to be watching, after they last used their window


class UncorrectedSteps:
    """Counts the steps that one policy's robots have taken alone since its last input."""

    def __init__(self) -> None:
        self._times: deque[float] = deque()

    def add(self, now: float) -> None:
        self.count(now)
        self._times.append(now)

    def count(self, now: float) -> int:
        while self._times and self._times[0] < now - WINDOW_SECONDS:
            self._times.popleft()
        return len(self._times)

    def discard_newest(self) -> None:
        if self._times:
            self._times.pop()

    def clear(self) -> None:
        self._times.clear()

"""The session's autonomy and waiting over time, kept by the server so that a reload keeps the charts."""

from collections import deque
from collections.abc import Sequence

from cba_core.records import Fleet
from cba_core.teacher.queue import QueueItem

POINTS = 240
WINDOW_STEPS = 100


class Trend:
    def __init__(self) -> None:
        self.points: list[tuple[float, float | None, float]] = []  # time, autonomy, longest wait
        self._spacing = 1.0
        self._totals: deque[tuple[int, int]] = deque([(0, 0)])
        self._longest = 0.0

    def add(self, fleet: Fleet, queue: Sequence[QueueItem]) -> bool:
        """Take a sample, and say whether it made a new point."""
        autonomy = self._recent_autonomy(fleet)
        self._longest = max([self._longest, *(item.waited for item in queue)])
        if self.points and abs(fleet.time - self.points[-1][0]) < self._spacing:
            return False
        earlier = [point for point in self.points if point[0] < fleet.time]
        if len(earlier) >= POINTS:
            earlier = earlier[::2]
            self._spacing = self._spacing * 2
        self.points = [*earlier, (round(fleet.time, 1), autonomy, round(self._longest, 1))]
        self._longest = 0.0
        return True

    def _recent_autonomy(self, fleet: Fleet) -> float | None:
        steps = sum(robot.steps for robot in fleet.robots)
        alone = sum(robot.autonomous_steps for robot in fleet.robots)
        if steps < self._totals[-1][0]:  # the teacher node has restarted its count
            self._totals = deque([(0, 0)])
        if steps > self._totals[-1][0]:
            self._totals.append((steps, alone))
        while len(self._totals) > 1 and steps - self._totals[1][0] >= WINDOW_STEPS:
            self._totals.popleft()
        steps_before, alone_before = self._totals[0]
        return round((alone - alone_before) / (steps - steps_before), 3) if steps > steps_before else None

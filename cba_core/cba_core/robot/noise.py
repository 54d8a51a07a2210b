"""Tells a change in a robot's world from the noise of its sensors."""

import statistics
from collections import deque
from collections.abc import Mapping

from cba_core.task import Feature, State, Task

# Two readings of one world may differ by this share of a feature's range, or by so many times its usual jitter.
RANGE_SHARE, JITTERS = 0.05, 5
# The jitter is a median over recent readings, and starts from a few of zero, so that no jump passes for noise.
_WINDOW, _PRIOR = 60, 4


class Noise:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._jumps = {feature.name: deque([0.0] * _PRIOR, _WINDOW) for feature in task.sensed}

    def hear(self, before: Mapping[str, float], after: Mapping[str, float]) -> None:
        """Take two readings in a row from a robot that stands."""
        for name, jumps in self._jumps.items():
            jumps.append(abs(after[name] - before[name]))

    def explains(self, shown: State, reading: Mapping[str, float]) -> bool:
        """Whether the robot still senses what it did in that state."""
        return all(
            reading[feature.name] == then
            or abs(reading[feature.name] - then) <= self._tolerance(feature, then)
            for feature, then in zip(self._task.features, shown, strict=True)
            if feature.name in reading
        )

    def _tolerance(self, feature: Feature, value: float) -> float:
        if feature.categories is not None:
            return 0.0
        span = (
            max(abs(value), 1) if feature.low is None or feature.high is None else feature.high - feature.low
        )
        return max(RANGE_SHARE * span, JITTERS * statistics.median(self._jumps[feature.name]))

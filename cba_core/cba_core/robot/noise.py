"""Tells a change in a robot's world from the noise of its sensors."""

import statistics
from collections import deque
from collections.abc import Mapping

from cba_core.task import Feature, State, Task
from cba_core.values import Picture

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
            jumps.append(_gap(after[name], before[name]))

    def explains(self, shown: State, reading: Mapping[str, float]) -> bool:
        """Whether the robot still senses what it did in that state."""
        return all(
            reading[feature.name] == then
            or _gap(reading[feature.name], then) <= self._tolerance(feature, then)
            for feature, then in zip(self._task.features, shown, strict=True)
            if feature.name in reading
        )

    def _tolerance(self, feature: Feature, value: float) -> float:
        if feature.categories is not None:
            return 0.0
        size = 1 if feature.image else max(abs(value), 1)
        span = size if feature.low is None or feature.high is None else feature.high - feature.low
        return max(RANGE_SHARE * span, JITTERS * statistics.median(self._jumps[feature.name]))


def _gap(one: float, other: float) -> float:
    return one.differs(other) if isinstance(one, Picture) and isinstance(other, Picture) else abs(one - other)

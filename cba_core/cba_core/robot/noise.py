"""Tells a change in a robot's world from the noise of its sensors."""

import statistics
from collections import deque
from collections.abc import Mapping

from cba_core.kinds.values import State
from cba_core.task import Task

# The jitter is a median over recent readings, and starts from a few of zero, so that no jump passes for noise.
_WINDOW, _PRIOR = 60, 4


class Noise:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._jumps = {feature.name: deque([0.0] * _PRIOR, _WINDOW) for feature in task.sensed}

    def seen_by(self, task: Task, names: Mapping[str, str]) -> "Noise":
        """Return the same noise for another task of the robot. `names` has what this one calls that one's features."""
        other = Noise(task)
        for name in other._jumps:
            other._jumps[name] = self._jumps.get(names.get(name, name), other._jumps[name])
        return other

    def hear(self, before: Mapping[str, float], after: Mapping[str, float]) -> None:
        """Take two readings in a row from a robot that stands."""
        for feature in self._task.sensed:
            self._jumps[feature.name].append(feature.gap(after[feature.name], before[feature.name]))

    def explains(self, shown: State, reading: Mapping[str, float]) -> bool:
        """Return whether the robot still senses what it did in that state."""
        pairs = zip(self._task.features, shown, strict=True)
        sensed = ((f.as_sensed, f.sensed_part(then)) for f, then in pairs if f.name in reading)
        return all(
            reading[feature.name] == then
            or feature.gap(reading[feature.name], then)
            <= feature.kind.tolerance(then, statistics.median(self._jumps[feature.name]))
            for feature, then in sensed
        )

"""Leaves out of a log the rows in which a robot with values only paused."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from cba_core.storage.entries.lessons import Label
from cba_core.task import Task
from cba_core.task.feature import Feature
from cba_core.task.memory_calls import Recall
from cba_core.task.remembering import recalls_in

_STILL = 0.025  # of a parameter's range, within which a value is zero or has not changed
# The share of a feature's range by which it may vary in a pause: if all values are zero, and if they are only held.
_NOISE_AT_REST, _NOISE_IF_HELD = 0.01, 0.001


@dataclass
class _Track:
    """The rows of one robot for one policy."""

    task: Task
    run: list[Label] = field(default_factory=list)  # the newest, which have one choice and one state
    previous: Label | None = None  # the row before those
    extremes: dict[int, tuple[float, float]] = field(default_factory=dict)  # of each number so far

    def note_extremes(self, entry: Label) -> None:
        for index, value in enumerate(entry.state):
            if isinstance(value, float):
                low, high = self.extremes.get(index, (value, value))
                self.extremes[index] = min(low, value), max(high, value)

    def continues_run(self, entry: Label) -> bool:
        return self._is_same_choice(self.run[0].action, entry.action) and self._is_same_place(entry)

    def is_pause(self, following: Label | None) -> bool:
        """Return whether the run stood idle: it ends the log, or is followed by another choice in the same state."""
        first = self.run[0]
        if following is None:
            return self._rests(first.action) and len(self.run) > 1 and self.previous is not None
        # Several good answers in one state are no pause, so the robot must have just arrived.
        has_arrived = self.previous is not None and not self._is_same_place(self.previous)
        is_idle = self._rests(first.action) or (len(self.run) > 1 and has_arrived)
        return is_idle and self._is_same_place(following)

    def _rests(self, choice: str) -> bool:
        values = self.task.choice(choice).values
        parameters = self.task.action(choice).parameters
        return all(abs(values[one.name]) <= _STILL * (one.high - one.low) for one in parameters)

    def _is_same_choice(self, one: str, other: str) -> bool:
        first = self.task.choice(one)
        second = self.task.choice(other)
        return first.action == second.action and all(
            abs(first.values[p.name] - second.values[p.name]) <= 2 * _STILL * (p.high - p.low)
            for p in self.task.action(first).parameters
        )

    def _is_same_place(self, entry: Label) -> bool:
        first = self.run[0]
        noise = _NOISE_AT_REST if self._rests(first.action) else _NOISE_IF_HELD
        pairs = zip(self.task.features, first.state, entry.state, strict=True)
        return all(
            one == other or _follows_choices(feature) or self._share(index, one, other) <= noise
            for index, (feature, one, other) in enumerate(pairs)
        )

    def _share(self, index: int, one: object, other: object) -> float:
        """Return by what share of its range a feature differs."""
        feature = self.task.features[index]
        if feature.codes or type(one) is not type(other):
            return math.inf
        if not feature.kind.numeric:
            return feature.kind.gap(one, other)
        low, high = self.extremes[index]
        return feature.kind.gap(one, other) / (feature.width or high - low)


def _follows_choices(feature: Feature) -> bool:
    """Return whether a feature changes merely because the robot has stopped. A timer is a reason to wait."""
    return not recalls_in(feature).isdisjoint((Recall.LAST_ACTION, Recall.CHANGE))


class PauseFilter:
    """Standing is a lesson only where the driver waited for something, and went on when that had changed."""

    def __init__(self, tasks: Mapping[str, Task]) -> None:
        self.left_out = 0
        self._tasks = tasks

    def __call__(self, entries: Iterable[Label]) -> Iterator[Label]:
        tracks: dict[tuple[str, str], _Track] = {}
        for entry in entries:
            task = self._tasks[entry.policy]
            if not task.parameters or task.points_at_things:
                yield entry
                continue
            track = tracks.setdefault((entry.policy, entry.robot), _Track(task))
            track.note_extremes(entry)
            if track.run and not track.continues_run(entry):
                yield from self._end_run(track, entry)
            if task.action(entry.action).parameters:
                track.run.append(entry)
            else:
                track.previous = entry
                yield entry
        for track in tracks.values():
            if track.run:
                yield from self._end_run(track, None)

    def _end_run(self, track: _Track, following: Label | None) -> list[Label]:
        """Return the rows of a run that are lessons."""
        run = track.run
        is_pause = track.is_pause(following)
        track.previous = run[-1]
        track.run = []
        if not is_pause:
            return run
        self.left_out += len(run)
        return []

"""Turns states into the columns that the default method learns from, using what the task declares."""

import math
from collections.abc import Sequence

import numpy as np

from cba_core.method import Lesson
from cba_core.methods.default.symmetry import Folding
from cba_core.methods.examples import Array, declared_range
from cba_core.task import State, Task

_MOST_CATEGORIES = 32


class Encoding:
    """Folds by symmetry, then adds a yes-or-no column for each category, "not seen" and "at capacity"."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self._fold = Folding(task)
        flags = []  # a feature, and the span of values that raises the flag
        for index, feature in enumerate(task.features):
            if 2 < len(feature.codes) <= _MOST_CATEGORIES:
                flags += [(index, code, code) for code in feature.codes.values()]
            if feature.unseen is not None:
                flags.append((index, feature.unseen, feature.unseen))
            if feature.capacity is not None and not (feature.compute and feature.compute.op != "count"):
                flags.append((index, feature.capacity, math.inf))
        flagged, self._lows, self._highs = np.array(flags).reshape(-1, 3).T
        self._flagged = flagged.astype(int)
        # The width of each column's declared range, or 0.
        self.ranges = np.array([*map(declared_range, task.features), *[1.0] * len(flags)])

    def states(self, states: Sequence[State]) -> tuple[Array, Array]:
        """A row for each state, and the label that each of the task's actions has in that row."""
        folded, labels = self._fold(np.array(states, dtype=float))
        if not len(self._flagged):
            return folded, labels
        values = folded[:, self._flagged]
        return np.concatenate([folded, (values >= self._lows) & (values <= self._highs)], axis=1), labels

    def lessons(self, lessons: Sequence[Lesson]) -> tuple[Array, Array]:
        points, labels = self.states([lesson.state for lesson in lessons])
        actions = [self.task.actions.index(lesson.action) for lesson in lessons]
        return points, labels[np.arange(len(lessons)), actions]

    def shown(self, lessons: Sequence[Lesson]) -> set[str]:
        """The actions that have been demonstrated, or whose mirror image has."""
        actions = {lesson.action for lesson in lessons}
        pairs = [set(pair) for symmetry in self.task.symmetries for pair in symmetry.actions]
        for _ in pairs:
            actions = actions.union(*(pair for pair in pairs if pair & actions))
        return actions

"""Gives a method that chooses among plain actions the modes of those with values, and adds the values."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from cba_core.arrays import Array
from cba_core.method import Build, Lesson, Method, Model
from cba_core.methods.examples import Standardiser, milestone
from cba_core.methods.model_task import ModelTask
from cba_core.methods.values.curves import ProcessFitter
from cba_core.methods.values.evidence import find_evidence
from cba_core.methods.values.fitted import Mode, ValueModel
from cba_core.methods.values.grouping import column_tolerances, in_columns, nearest
from cba_core.methods.values.headway import HeadwayCheck
from cba_core.methods.values.modes import Modes, find_modes, spread_out
from cba_core.task import Task
from cba_core.task.action import Action
from cba_core.task.choice import Choice

_MOST_LESSONS = 150  # of one mode; a fit takes their cube
_GROWTH = 1.2  # of the lessons, between two choices of the modes
_LOOP_LESSONS = 2000  # bounds the size of a frozen file
_BAR = 1.0  # it asks where its doubt exceeds the tolerance


class WithValues:
    def __init__(self, task: Task, seed: int, build: Build) -> None:
        self._task, self._seed, self._build = task, seed, build
        self._found = lru_cache(2 * len(task.parameters))(self._find)
        self._method = lru_cache(2)(self._method_for)
        self._method(tuple(task.actions))  # so that a wrong option shows at once

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        task, states = self._task, np.array([lesson.state for lesson in lessons], dtype=float)
        standardise, modes = Standardiser.of(task, states), []
        labels = [lesson.action.action for lesson in lessons]
        for action in map(task.action, task.parameters):
            if not len(
                rows := np.array([row for row, label in enumerate(labels) if label == action.name], dtype=int)
            ):
                continue
            found = self._found(action, tuple(lessons[row] for row in rows[: milestone(len(rows), _GROWTH)]))
            points, values = (
                standardise(states[rows]),
                in_columns(action, [lessons[row].action for row in rows]),
            )
            groups = nearest(values, found.centres)
            for group in np.unique(groups).tolist():
                modes.append(_mode(action, found, group, points[groups == group], values[groups == group]))
                for row in rows[groups == group]:
                    labels[row] = modes[-1].label
        shown = {mode.action for mode in modes}
        actions = (*(name for name in task.actions if name not in shown), *(mode.label for mode in modes))
        taught = [
            replace(lesson, action=Choice(label)) for lesson, label in zip(lessons, labels, strict=True)
        ]
        valued = ValueModel(self._method(actions).fit(taught), standardise, tuple(modes), _BAR)
        spans = zip(task.features, np.ptp(states, axis=0), strict=True)
        ranges = np.array([0.0 if feature.codes else feature.width or shown for feature, shown in spans])
        choices = tuple(lesson.action for lesson in lessons[-_LOOP_LESSONS:])
        return HeadwayCheck(valued, ranges, states[-_LOOP_LESSONS:], choices)

    def _find(self, action: Action, lessons: Sequence[Lesson]) -> Modes:
        states = np.array([lesson.state for lesson in lessons], dtype=float)
        values = in_columns(action, [lesson.action for lesson in lessons])
        return find_modes(
            Standardiser.of(self._task, states)(states), values, column_tolerances(action), self._seed
        )

    def _method_for(self, actions: Sequence[str]) -> Method:
        plain = [replace(feature, compute=None, source="private") for feature in self._task.features]
        return self._build(ModelTask(plain, actions, self._task.name))

    def __reduce__(self) -> Any:
        return WithValues, (self._task, self._seed, self._build)


def _mode(action: Action, found: Modes, group: int, points: Array, values: Array) -> Mode:
    kept = spread_out(points, _MOST_LESSONS)
    tolerances = column_tolerances(action)
    columns = [
        (ProcessFitter(points[kept], column, tolerance), settings)
        for column, tolerance, settings in zip(
            values[kept].T, tolerances.tolist(), found.settings[group], strict=True
        )
    ]
    mode = Mode(
        f"{action.name} #{group + 1}",
        action.name,
        tuple(one.name for one in action.parameters),
        np.array([(one.low, one.high) for one in action.parameters]).T,
        tolerances,
        points[kept],
        values[kept],
        tuple(lessons.curve(settings) for lessons, settings in columns),
        periods=tuple(one.kind.period for one in action.parameters),
        evidence=None,
    )
    left_out = np.transpose([lessons.left_out(settings)[0] for lessons, settings in columns])
    return replace(mode, evidence=find_evidence(mode, points, values, left_out))

"""A policy's action over two features, for the report and the console."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cba_core.arrays import Array
from cba_core.errors import InputError
from cba_core.kinds.values import State, numbers
from cba_core.method import Lesson, Model
from cba_core.task import Task
from cba_core.task.feature import Feature

_CELLS = 48


@dataclass(frozen=True)
class Axis:
    """Describes the cells along one side of a map."""

    title: str
    values: list[float]  # at the middle of each cell
    ticks: dict[int, str]  # by cell
    lessons: list[float]  # where each lies, in cells


@dataclass(frozen=True)
class PolicyMap:
    """Holds the action that a policy takes in each cell of a grid over two features."""

    across: Axis
    up: Axis
    # Each cell has the index of its action in the task, or -1 for none. The lowest row comes first.
    cells: list[list[int]]


def typical(lessons: Sequence[Lesson]) -> State:
    """Return the lesson nearest to the median. The median itself may be a state that cannot occur."""
    shown = numbers([lesson.state for lesson in lessons])
    gaps = np.abs(shown - np.median(shown, axis=0)) / (np.ptp(shown, axis=0) + 1e-9)
    return lessons[int(gaps.sum(axis=1).argmin())].state


def policy_map(
    task: Task, model: Model, lessons: Sequence[Lesson], names: Sequence[str], around: State
) -> PolicyMap:
    """Return the map over the two features in `names`. The other features are as in the state `around`."""
    shown = numbers([lesson.state for lesson in lessons])
    x, y = map(task.index, names)
    across, up = (_axis(task.features[at], shown[:, at]) for at in (x, y))
    changes = ({x: one, y: other} for other in up.values for one in across.values)
    states = [tuple(change.get(at, value) for at, value in enumerate(around)) for change in changes]
    chosen = [task.place(choice) if choice else -1 for choice in model.predict(states)]
    return PolicyMap(across, up, np.reshape(chosen, (len(up.values), -1)).tolist())


def _axis(feature: Feature, shown: Array) -> Axis:
    if not feature.kind.numeric:
        raise InputError(f"a map cannot be over {feature.name}, which is not a number")
    if feature.codes:
        values = np.array(sorted(feature.codes.values()))
    else:
        low = shown.min() if feature.low is None else min(feature.low, shown.min())
        high = shown.max() if feature.high is None else max(feature.high, shown.max())
        high = high if high > low else low + 1
        counted = feature.is_count and high - low <= _CELLS
        values = np.arange(low, high + 1) if counted else np.linspace(low, high, _CELLS + 1)
    marked = np.linspace(0, len(values) - 1, len(values) if len(values) < 8 else 5).round().astype(int)
    ticks = {int(cell): feature.describe(float(values[cell])) for cell in marked}
    places = np.interp(shown, values, np.arange(len(values)))
    return Axis(feature.label or feature.name, values.tolist(), ticks, places.round(2).tolist())

"""Notes the imported lessons that are taken as they are, but may not be what their author meant."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from cba_core.kinds.point import YAW
from cba_core.methods.places.candidates import Candidates
from cba_core.methods.stated.fitted import overruling
from cba_core.storage.entries.lessons import Label
from cba_core.task import Task
from cba_core.task.action import Action
from cba_core.task.feature import Feature
from cba_core.task.parameter import Parameter

_WOUND_UP = 2 * math.tau  # A yaw past this is more likely to be in degrees.


class Doubts:
    """Passes lessons on unchanged. `tasks` has the task of each policy."""

    def __init__(self, tasks: Mapping[str, Task]) -> None:
        self._tasks = tasks
        self._rows: Counter[str] = Counter()  # by doubt

    def __call__(self, lessons: Iterable[Label]) -> Iterator[Label]:
        for lesson in lessons:
            self._rows.update(_doubts(self._tasks[lesson.policy], lesson))
            yield lesson

    @property
    def notes(self) -> list[str]:
        return [f"In {rows:,} of the rows, {doubt}" for doubt, rows in self._rows.items()]


def _doubts(task: Task, lesson: Label) -> Iterator[str]:
    if rule := overruling(task, lesson.state, lesson.action):
        yield f"a rule overrules the action. {task.words.of(rule)}"
    action, values = task.action(lesson.action), task.parse(lesson.action).values
    for one in action.parameters:
        reading = getattr(values[one.name], "anchor", "")
        if reading and reading not in _readings(tuple(task.features), action, one):
            yield f"the reading {reading!r} is left out, since the task has no such thing."
    points: list[tuple[Parameter | Feature, Any]] = [(one, values[one.name]) for one in action.parameters]
    points += zip(task.features, lesson.state, strict=True)
    for point, value in points:
        if point.orientation == YAW and isinstance(value, tuple) and abs(value[-1]) > _WOUND_UP:
            yield f"the yaw of {point.name!r} is over two turns. It is read as radians, and not as degrees."


@lru_cache(16)
def _readings(features: tuple[Feature, ...], action: Action, place: Parameter) -> list[str]:
    return Candidates(features, action, place).names

"""Symmetries of lists and of real values, which cannot be folded: each lesson is also given in its images."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cba_core.action import as_text
from cba_core.method import Build, Lesson, Model
from cba_core.symmetry import Symmetry
from cba_core.task import Task
from cba_core.values import State

_MOST_IMAGES = 8  # a square's. A larger group is used in part, which is still sound


class Mirrored:
    def __init__(self, task: Task, build: Build) -> None:
        self._task, self._method = task, build(replace(task, symmetries=()))

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        return self._method.fit([image for lesson in lessons for image in self._images(lesson)])

    def _images(self, lesson: Lesson) -> list[Lesson]:
        images = [(lesson.state, lesson.action)]
        for state, choice in images:
            for symmetry in self._task.symmetries:
                image = self._state(symmetry, state), self._choice(symmetry, choice)
                if len(images) < _MOST_IMAGES and all(image[0] != known for known, _ in images):
                    images.append(image)
        return [replace(lesson, state=state, action=choice) for state, choice in images]

    def _state(self, symmetry: Symmetry, state: State) -> State:
        task, values = self._task, list(state)
        for one, other in (map(task.index, pair) for pair in symmetry.features):
            values[one], values[other] = values[other], values[one]
        for at, feature in enumerate(task.features):
            values[at] = _value(symmetry, feature.name, feature, values[at])
        return tuple(values)

    def _choice(self, symmetry: Symmetry, choice: str) -> str:
        name, values = self._task.action(choice).name, self._task.values(choice)
        mirrored = {key: -x if f"{name}.{key}" in symmetry.negate else x for key, x in values.items()}
        return as_text(_swapped(symmetry.actions, name), mirrored)


def _value(symmetry: Symmetry, name: str, feature: Any, value: Any) -> Any:
    if feature.each and isinstance(value, tuple):
        return feature.kind.nearest_first(
            tuple(
                _value(symmetry, f"{name}.{one.name}", one, x)
                for one, x in zip(feature.each, row, strict=True)
            )
            for row in value
        )
    if name in symmetry.negate and value != feature.unseen:
        return -value
    return _swapped([list(map(feature.encode, pair)) for pair in symmetry.values.get(name, ())], value)


def _swapped(pairs: Sequence[Sequence[Any]], value: Any) -> Any:
    return next((pair[1] if pair[0] == value else pair[0] for pair in pairs if value in pair), value)

"""Symmetries of lists and of real values, which cannot be folded: each lesson is also given in its images."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cba_core.kinds.values import State
from cba_core.method import Build, Lesson, Model
from cba_core.symmetry import Symmetry
from cba_core.task import Task
from cba_core.task.choice import Choice

_MOST_IMAGES = 8  # a square's. A larger group is used in part, which is still sound


class Mirrored:
    def __init__(self, task: Task, build: Build) -> None:
        self._task, self._method = task, build(replace(task, symmetries=()))

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        return self._method.fit(with_images(self._task, self._task.symmetries, lessons))


def with_images(task: Task, symmetries: Sequence[Symmetry], lessons: Sequence[Lesson]) -> list[Lesson]:
    taught = []
    for lesson in lessons:
        images = [(lesson.state, lesson.action)]
        for state, choice in images:
            for symmetry in symmetries:
                image = mirrored(task, symmetry, state), _choice(symmetry, choice)
                if len(images) < _MOST_IMAGES and all(image[0] != known for known, _ in images):
                    images.append(image)
        share = lesson.share / len(images)
        taught += [replace(lesson, state=state, action=choice, share=share) for state, choice in images]
    return taught


def mirrored(task: Task, symmetry: Symmetry, state: State) -> State:
    values = list(state)
    for one, other in (map(task.index, pair) for pair in symmetry.features):
        values[one], values[other] = values[other], values[one]
    return tuple(_value(symmetry, f.name, f, value) for f, value in zip(task.features, values, strict=True))


def _choice(symmetry: Symmetry, choice: Choice) -> Choice:
    turned = {
        key: -x if f"{choice.action}.{key}" in symmetry.negate else x for key, x in choice.values.items()
    }
    return Choice(_swapped(symmetry.actions, choice.action), turned)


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

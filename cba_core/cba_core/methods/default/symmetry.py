"""Folds together the states that a task declares to be alike, so that one lesson teaches them all."""

import math
from typing import NamedTuple

import numpy as np

from cba_core.methods.examples import Array
from cba_core.task import Symmetry, Task

# Five interchangeable things and a mirror. A larger group is used in part, which is still sound.
MOST_IMAGES = 240


class _Column(NamedTuple):
    """A column of an image: that of `source` times `sign`, but for the values that `special` lists."""

    source: int
    sign: float = 1.0
    special: tuple[tuple[float, float], ...] = ()

    def __call__(self, value: float) -> float:
        return dict(self.special).get(value, self.sign * value)

    def then(self, outer: "_Column") -> "_Column":
        sign = self.sign * outer.sign
        values = {old for old, _ in self.special} | {self.sign * old for old, _ in outer.special}
        mapped = ((value, outer(self(value))) for value in sorted(values))
        return _Column(self.source, sign, tuple((old, new) for old, new in mapped if new != sign * old))


class _Image(NamedTuple):
    columns: tuple[_Column, ...]
    actions: tuple[int, ...]  # what each action becomes

    def then(self, outer: "_Image") -> "_Image":
        columns = tuple(self.columns[column.source].then(column) for column in outer.columns)
        return _Image(columns, tuple(outer.actions[action] for action in self.actions))


def _image(task: Task, symmetry: Symmetry) -> _Image:
    sources, actions = list(range(len(task.features))), list(range(len(task.actions)))
    for order, names, pairs in (
        (sources, task.names, symmetry.features),
        (actions, task.actions, symmetry.actions),
    ):
        for first, second in (map(names.index, pair) for pair in pairs):
            order[first], order[second] = order[second], order[first]
    columns = []
    for source, feature in zip(sources, task.features, strict=True):
        sign = -1.0 if feature.name in symmetry.negate else 1.0
        # A mirror leaves "not seen" as it is, and turns no value into it.
        kept = () if feature.unseen is None or sign > 0 else (feature.unseen, -feature.unseen)
        special = {value: value for value in kept}
        for one, other in (map(feature.encode, pair) for pair in symmetry.values.get(feature.name, ())):
            special |= {one: other, other: one}
        columns.append(_Column(source, sign, tuple(sorted(special.items()))))
    return _Image(tuple(columns), tuple(actions))


def _group(task: Task) -> list[_Image]:
    generators = [_image(task, symmetry) for symmetry in task.symmetries]
    images = [_image(task, Symmetry())]
    for image in images:
        for generator in generators:
            if len(images) < MOST_IMAGES and (product := image.then(generator)) not in images:
                images.append(product)
    return images


class Folding:
    """Replaces a state by the first of its images in dictionary order, with "not seen" last."""

    def __init__(self, task: Task) -> None:
        images = _group(task)
        self.size = len(images)
        self._actions = np.array([image.actions for image in images])
        self._sources = np.array([[column.source for column in image.columns] for image in images])
        self._signs = np.array([[column.sign for column in image.columns] for image in images])
        self._unseen = np.array([math.nan if f.unseen is None else f.unseen for f in task.features])
        slots = max(len(column.special) for image in images for column in image.columns)
        self._special = np.full((slots, 2, *self._signs.shape), math.nan)
        for row, image in enumerate(images):
            for index, column in enumerate(image.columns):
                for slot, pair in enumerate(column.special):
                    self._special[slot, :, row, index] = pair

    def __call__(self, states: Array) -> tuple[Array, Array]:
        """The folded states and, for each, the index that every action takes there."""
        if self.size == 1:
            return states, np.broadcast_to(self._actions, (len(states), self._actions.shape[1]))
        sources = states[:, self._sources]
        images = sources * self._signs
        for old, new in self._special:
            np.copyto(images, new, where=sources == old)
        keys = np.where(images == self._unseen, math.inf, images)
        first = np.lexsort(keys.transpose(2, 0, 1)[::-1])[:, 0]
        return images[np.arange(len(states)), first], self._actions[first]

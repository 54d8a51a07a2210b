"""Folds together the states that a task declares to be alike, so that one lesson teaches them all."""

import math
from typing import NamedTuple

import numpy as np

from cba_core.methods.default.fitted import Folding
from cba_core.symmetry import Symmetry
from cba_core.task import Task

# Five interchangeable things and a mirror. A larger group is used in part, which is still sound.
MOST_IMAGES = 240
_MOST_MARKS = 4  # each is a column for the trees to search; enough for a mirror and a favourite among three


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


def folding(task: Task, marked: bool = False) -> Folding:
    """If `marked`, it adds what folding hides, and last a column for the time, in which 1 is now."""
    images = _group(task)
    signs = np.array([[column.sign for column in image.columns] for image in images])
    slots = max(len(column.special) for image in images for column in image.columns)
    special = np.full((slots, 2, *signs.shape), math.nan)
    for row, image in enumerate(images):
        for index, column in enumerate(image.columns):
            for slot, pair in enumerate(column.special):
                special[slot, :, row, index] = pair
    return Folding(
        np.array([image.actions for image in images]),
        np.array([[column.source for column in image.columns] for image in images]),
        signs,
        special,
        np.array([math.nan if f.unseen is None else f.unseen for f in task.features]),
        np.column_stack([*marks(task).values(), np.ones(len(images))]) if marked else None,
    )


def marks(task: Task) -> dict[str, tuple[bool, ...]]:
    """The questions that tell a state's images apart, such as "was it mirrored?", each with what it would deny."""
    images = _group(task)
    found: dict[tuple[bool, ...], str] = {}
    for index, name in enumerate(task.actions):
        for other in sorted({image.actions[index] for image in images} - {index}):
            answers = tuple(image.actions[index] == other for image in images)
            found.setdefault(answers, f"{name} mirrors {task.actions[other]}")
    for index, name in enumerate(task.names):
        for other in sorted({image.columns[index].source for image in images} - {index}):
            answers = tuple(image.columns[index].source == other for image in images)
            found.setdefault(answers, f"{task.names[other]} can stand for {name}")
        answers = tuple(
            image.columns[index].sign < 0 or bool(image.columns[index].special) for image in images
        )
        if any(answers) and len(images) == 2:
            found.setdefault(answers, f"{name} can be reversed")
    return {claim: answers for answers, claim in list(found.items())[:_MOST_MARKS]}

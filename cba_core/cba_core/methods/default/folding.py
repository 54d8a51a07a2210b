"""Folds together the states that a task declares to be alike, so that one lesson teaches them all."""

import math
from dataclasses import dataclass

import numpy as np

from cba_core.arrays import Array
from cba_core.methods.schema import Schema
from cba_core.methods.transform import Transform, orbit
from cba_core.symmetry import Symmetry

# Five interchangeable things and a mirror. A larger group is used in part, which is still sound.
MOST_IMAGES = 240
_MOST_MARKS = 4  # each is a column for the trees to search; enough for a mirror and a favourite among three


@dataclass(frozen=True, eq=False)
class Folding:
    """Replaces a state by the first of its images in dictionary order, with "not seen" last.

    Each array has a row for each image. `special` holds pairs of values that replace each other, and
    `marks` further columns, by which a model can tell the images apart after all.
    """

    actions: Array
    sources: Array
    signs: Array
    special: Array
    unseen: Array
    marks: Array | None

    def __call__(self, states: Array) -> tuple[Array, Array]:
        """Return the folded states and, for each, the index that every action takes there."""
        first = np.zeros(len(states), dtype=int)
        if len(self.actions) > 1:
            states, first = self._first_images(states)
        return states if self.marks is None else np.hstack([states, self.marks[first]]), self.actions[first]

    def _first_images(self, states: Array) -> tuple[Array, Array]:
        sources = states[:, self.sources]
        images = sources * self.signs
        for old, new in self.special:
            np.copyto(images, new, where=sources == old)
        keys = np.where(images == self.unseen, math.inf, images)
        first = np.lexsort(keys.transpose(2, 0, 1)[::-1])[:, 0]
        return images[np.arange(len(states)), first], first


def _group(schema: Schema) -> list[Transform]:
    """Return every transform that the symmetries make together, beginning with that which changes nothing."""
    identity = Transform.of(Symmetry(), schema.columns, schema.actions)
    return orbit(identity, schema.transforms, Transform.then, MOST_IMAGES)


def folding(schema: Schema, marked: bool = False) -> Folding:
    """Return the folding for a schema's symmetries.

    If it is `marked`, it appends what folding hides, and last a column for the time, in which 1 is now.
    """
    images = _group(schema)
    signs = np.array([[column.sign for column in image.maps] for image in images])
    slots = max(len(column.special) for image in images for column in image.maps)
    special = np.full((slots, 2, *signs.shape), math.nan)
    for row, image in enumerate(images):
        for index, column in enumerate(image.maps):
            for slot, pair in enumerate(column.special):
                special[slot, :, row, index] = pair
    return Folding(
        np.array([image.actions for image in images]),
        np.array([[column.source for column in image.maps] for image in images]),
        signs,
        special,
        np.array([math.nan if f.unseen is None else f.unseen for f in schema.columns]),
        np.column_stack([*marks(schema).values(), np.ones(len(images))]) if marked else None,
    )


def marks(schema: Schema) -> dict[str, tuple[bool, ...]]:
    """Return the questions that tell a state's images apart, such as "was it mirrored?", by the claims they deny."""
    images = _group(schema)
    found: dict[tuple[bool, ...], str] = {}
    for index, name in enumerate(schema.actions):
        for other in sorted({image.actions[index] for image in images} - {index}):
            answers = tuple(image.actions[index] == other for image in images)
            found.setdefault(answers, f"{name} mirrors {schema.actions[other]}")
    for index, name in enumerate(schema.names):
        for other in sorted({image.maps[index].source for image in images} - {index}):
            answers = tuple(image.maps[index].source == other for image in images)
            found.setdefault(answers, f"{schema.names[other]} can stand for {name}")
        answers = tuple(image.maps[index].sign < 0 or bool(image.maps[index].special) for image in images)
        if any(answers) and len(images) == 2:
            found.setdefault(answers, f"{name} can be reversed")
    return {claim: answers for answers, claim in list(found.items())[:_MOST_MARKS]}

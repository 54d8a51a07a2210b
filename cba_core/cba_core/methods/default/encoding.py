"""Turns states into the columns that the default method learns from, using what the task declares."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cba_core.arrays import Array
from cba_core.kinds.values import State
from cba_core.methods.default.folding import Folding, folding
from cba_core.methods.examples import Examples
from cba_core.methods.schema import Schema
from cba_core.methods.wild_readings import Usual, tamed, usual_spans
from cba_core.task.feature import Feature

_MOST_CATEGORIES = 32


@dataclass(frozen=True, eq=False)
class Encoding:
    """Folds by symmetry, then adds a yes-or-no column for each span of values of a `flagged` feature.

    Readings that lie outside a column's `usual` span are drawn in.
    """

    fold: Folding
    flagged: Array
    lows: Array
    highs: Array
    ranges: Array  # the width of each column's declared range, or 0
    usual: tuple[Usual, ...] = ()

    def __call__(self, states: Sequence[State] | Array) -> tuple[Array, Array]:
        """Return a row for each state, and the label that each of the task's actions has in that row."""
        folded, labels = self.fold(np.array(states, dtype=float))
        if len(self.flagged):
            values = folded[:, self.flagged]
            folded = np.concatenate([folded, (values >= self.lows) & (values <= self.highs)], axis=1)
        return tamed(folded, self.usual), labels

    def labelled(self, states: Array, actions: Array) -> tuple[Array, Array]:
        """Return a row for each state, and the label that its own action has there."""
        points, labels = self(states)
        return points, labels[np.arange(len(states)), actions]


def keys(states: Array) -> Array:
    """Return each state as one value. Adding zero makes -0.0 into 0.0."""
    return (states + 0.0).view(f"V{8 * states.shape[1]}").ravel()


def undeclared(schema: Schema) -> Schema:
    """Return the schema without ranges, categories, symmetries or anything else that the task declares."""
    return schema.with_columns(map(Feature, schema.names)).with_labels(schema.actions)


def encoding(schema: Schema, marked: bool = False) -> Encoding:
    """Return the encoding for a schema. It has a flag for each category, for "not seen" and for "at capacity"."""
    flags = []  # a feature, and the span of values that raises the flag
    for index, feature in enumerate(schema.columns):
        if 2 < len(feature.codes) <= _MOST_CATEGORIES:
            flags += [(index, code, code) for code in feature.codes.values()]
        if feature.unseen is not None:
            flags.append((index, feature.unseen, feature.unseen))
        if feature.capacity is not None and not (feature.compute and feature.compute.op != "count"):
            flags.append((index, feature.capacity, math.inf))
    flagged, lows, highs = np.array(flags).reshape(-1, 3).T
    fold = folding(schema, marked)
    added = len(flags) + (0 if fold.marks is None else fold.marks.shape[1])
    ranges = np.array([*(feature.width for feature in schema.columns), *[1.0] * added])
    return Encoding(fold, flagged.astype(int), lows, highs, ranges)


class Encoded:
    """Holds the lessons as a marked encoding gives them, for the model and the gate alike."""

    def __init__(self, examples: Examples, marked: Encoding) -> None:
        points, self.labels = marked.labelled(examples.states, examples.places)
        self.usual = usual_spans(points, marked.ranges)
        self.points = tamed(points, self.usual)
        # The first lesson in each different state, which of those states each lesson has, and how many have each.
        _, self.firsts, self.groups, self.repeats = np.unique(
            keys(examples.states), return_index=True, return_inverse=True, return_counts=True
        )

    def fitted(self, encoding: Encoding) -> Encoding:
        """Return an encoding that treats wild readings as these lessons' have been treated."""
        return replace(encoding, usual=self.usual)

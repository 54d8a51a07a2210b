"""Turns states into the columns that the default method learns from, using what the task declares."""

import math

import numpy as np

from cba_core.methods.default.fitted import Encoding, keys
from cba_core.methods.default.folding import folding
from cba_core.methods.examples import Examples
from cba_core.methods.schema import Schema
from cba_core.task.feature import Feature

_MOST_CATEGORIES = 32


def undeclared(schema: Schema) -> Schema:
    """Return the schema without ranges, categories, symmetries or anything else that the task declares."""
    return schema.with_columns(map(Feature, schema.names)).with_labels(schema.actions)


def encoding(schema: Schema, marked: bool = False) -> Encoding:
    """There is a flag for each category, for "not seen" and for "at capacity"."""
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
    """The lessons as a marked encoding gives them, for the model and the gate alike."""

    def __init__(self, examples: Examples, marked: Encoding) -> None:
        self.points, self.labels = marked.labelled(examples.states, examples.places)
        # The first lesson in each different state, which of those states each lesson has, and how many have each.
        _, self.firsts, self.groups, self.repeats = np.unique(
            keys(examples.states), return_index=True, return_inverse=True, return_counts=True
        )

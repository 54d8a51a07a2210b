"""Groups answers by their values."""

import math
from collections.abc import Sequence

import numpy as np

from cba_core.arrays import Array, squared_distances
from cba_core.methods.schema import Schema
from cba_core.methods.values.fitted import RADIUS
from cba_core.task.action import Action
from cba_core.task.choice import Choice

_CLASSES, _ROUNDS = 5, 10


def scaled(action: Action, choices: Sequence[Choice]) -> Array:
    """Return a row for each choice, in which each parameter's range runs from -1 to 1."""
    values = np.array([[choice.values[one.name] for one in action.parameters] for choice in choices])
    low, high = np.array([(one.low, one.high) for one in action.parameters]).T
    return (2 * values - low - high) / (high - low)


def in_columns(action: Action, choices: Sequence[Choice]) -> Array:
    """Return the scaled values with each angle as a point on a circle, so that the ends of its range meet."""
    columns = []
    for one, column in zip(action.parameters, scaled(action, choices).T, strict=True):
        if one.kind.period:
            radians = column * np.pi * (one.high - one.low) / one.kind.period
            columns += [RADIUS * np.cos(radians), RADIUS * np.sin(radians)]
        else:
            columns.append(column)
    return np.transpose(columns)


def column_tolerances(action: Action) -> Array:
    """Return the tolerance of each column of `in_columns`."""
    tolerances = []
    for one in action.parameters:
        if one.kind.period:
            # Both columns may be off at once.
            tolerances += [RADIUS * math.tau * one.tolerance / one.kind.period / math.sqrt(2)] * 2
        else:
            tolerances.append(2 * one.tolerance / (one.high - one.low))
    return np.array(tolerances)


def centres(values: Array, count: int) -> Array:
    """Return the centres of at most `count` clusters.

    It is k-means from values that are far apart, which needs no seed.
    """
    found = values[[int(np.square(values - values.mean(axis=0)).sum(axis=1).argmax())]]
    while len(found) < count and (gaps := squared_distances(values, found).min(axis=1)).max() > 1e-9:
        found = np.vstack([found, values[gaps.argmax()]])
    for _ in range(_ROUNDS):
        groups = nearest(values, found)
        found = np.array([values[groups == group].mean(axis=0) for group in np.unique(groups)])
    return found


def nearest(values: Array, centres: Array) -> Array:
    """Return the index of the nearest centre to each row of values."""
    return squared_distances(values, centres).argmin(axis=1)


def classes(schema: Schema, choices: Sequence[Choice]) -> Array:
    """Return a label for each choice, which those of one action share if their values are alike."""
    names = np.array([schema.actions.index(choice.action) for choice in choices])
    labels = names * _CLASSES
    for name, action in schema.valued.items():
        if len(rows := np.flatnonzero(names == schema.actions.index(name))):
            values = in_columns(action, [choices[row] for row in rows.tolist()])
            labels[rows] += nearest(values, centres(values, _CLASSES))
    return labels

"""The part of the state space that a policy's test and lessons have covered."""

import base64
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cba_core.arrays import Array, squared_distances
from cba_core.kinds.kind import Kind
from cba_core.kinds.values import State, Unrecorded
from cba_core.task import Task
from cba_core.task.feature import Feature

MARGIN = 0.1  # of each column's span, by which a state may lie beyond those that were met
_MOST_POINTS, _MOST_NUMBERS = 256, 8192  # that are kept, since a region is stored and sent
_CANDIDATES = 4000  # states among which those are chosen
# With many features, even a typical state is far from all others. So the reach is so many times the distance
# within which a quarter of the points stand for the rest.
_REACH = 1.5


@dataclass(frozen=True, eq=False)
class Region:
    """The states that lie between `low` and `high`, and near one of the `points`. NaN is "not seen"."""

    low: Array
    high: Array
    points: Array

    @classmethod
    def around(cls, task: Task, states: Sequence[State]) -> "Region":
        """Return the region of some states, of which there must be at least one."""
        rows = _coordinates(task, list(dict.fromkeys(states)))
        return cls(np.fmin.reduce(rows), np.fmax.reduce(rows), rows)._thinned()

    def __or__(self, other: "Region") -> "Region":
        points = np.vstack([self.points, other.points])
        return Region(np.fmin(self.low, other.low), np.fmax(self.high, other.high), points)._thinned()

    def contains(self, task: Task, states: Sequence[State]) -> list[bool]:
        scaled = self._scaled(_coordinates(task, states))
        inside = (np.abs(scaled - 0.5) <= 0.5 + MARGIN).all(axis=1)
        near = squared_distances(scaled, self._scaled_points).min(axis=1) <= self._reach**2
        return (inside & near).tolist()

    def _scaled(self, rows: Array) -> Array:
        """Map the box onto 0 to 1. A value that is not seen goes in the middle, since another column shows it."""
        spans = np.fmax(self.high - self.low, 1e-9)
        return np.nan_to_num((rows - (self.low + self.high) / 2) / spans).clip(-10, 10) + 0.5

    @cached_property
    def _scaled_points(self) -> Array:
        return self._scaled(self.points)

    @cached_property
    def _reach(self) -> float:
        _, distance = _spread_out(self._scaled_points, math.ceil(len(self.points) / 4))
        return max(MARGIN, _REACH * distance)

    def _thinned(self) -> "Region":
        most = min(_MOST_POINTS, max(_MOST_NUMBERS // len(self.low), 8))
        candidates = self.points[:: len(self.points) // _CANDIDATES + 1]
        chosen, _ = _spread_out(self._scaled(candidates), most)
        return Region(self.low, self.high, candidates[chosen])

    def to_plain(self) -> dict[str, Any]:
        rows = np.vstack([self.low, self.high, self.points]).astype("<f8")
        return {"columns": len(self.low), "rows": base64.b64encode(rows.tobytes()).decode()}

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> "Region":
        rows = np.frombuffer(base64.b64decode(plain["rows"]), "<f8").reshape(-1, plain["columns"])
        return cls(rows[0], rows[1], rows[2:])


def _spread_out(points: Array, most: int) -> tuple[list[int], float]:
    """Choose points, each the furthest from those before. Return them, and how far the furthest other one is."""
    chosen = [0]
    distances = np.square(points - points[0]).sum(axis=1)
    while len(chosen) < most and distances.max() > 0:
        chosen.append(int(distances.argmax()))
        distances = np.minimum(distances, np.square(points - points[chosen[-1]]).sum(axis=1))
    return chosen, math.sqrt(distances.max())


def _coordinates(task: Task, states: Sequence[State]) -> Array:
    """Return a row for each state. Pictures have no columns: their gate is no bolder for a test."""
    columns = [np.zeros((len(states), 1))]
    for feature, values in zip(task.features, zip(*states, strict=True), strict=True):
        if feature.each:
            lists = [() if isinstance(one, Unrecorded) else one for one in values]
            columns.append(_list_columns(feature.each, lists))
        elif feature.kind.numeric:
            columns.append(_number_columns(feature, np.array(values, dtype=float)))
        elif type(feature.kind).numbers is not Kind.numbers:
            columns.append(_own_columns(feature.kind, values))
    return np.hstack(columns)


def _own_columns(kind: Kind, values: Sequence[Any]) -> Array:
    unrecorded = [np.nan] * len(kind.columns)
    return np.array(
        [unrecorded if isinstance(one, Unrecorded) else kind.numbers(one) for one in values], float
    )


def _number_columns(feature: Feature, values: Array) -> Array:
    if feature.codes:
        return (values[:, None] == list(feature.codes.values())).astype(float)
    columns = values[:, None]
    if period := feature.kind.period:
        turned = math.tau * values / period
        columns = np.column_stack([np.cos(turned), np.sin(turned)])
    if feature.unseen is None:
        return columns
    unseen = values == feature.unseen
    return np.column_stack([np.where(unseen[:, None], np.nan, columns), unseen])


def _list_columns(attributes: Sequence[Feature], lists: Sequence[Any]) -> Array:
    """Return each list's length, and the least and the greatest of each column of its objects."""
    lengths = np.array([len(objects) for objects in lists])
    table = np.array([row for objects in lists for row in objects], dtype=float).reshape(-1, len(attributes))
    columns = np.hstack([_number_columns(one, table[:, at]) for at, one in enumerate(attributes)])
    extremes = np.full((2, len(lists), columns.shape[1]), np.nan)
    if len(table):
        starts = (lengths.cumsum() - lengths)[lengths > 0]
        extremes[0, lengths > 0] = np.fmin.reduceat(columns, starts)
        extremes[1, lengths > 0] = np.fmax.reduceat(columns, starts)
    return np.column_stack([lengths, *extremes])

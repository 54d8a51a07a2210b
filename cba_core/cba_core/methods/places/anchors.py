"""The things that a place can go with: the world, a point, or an object."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from cba_core.arrays import Array
from cba_core.kinds import units
from cba_core.kinds.objects import Objects
from cba_core.kinds.point import Point
from cba_core.kinds.values import State
from cba_core.task.feature import Feature
from cba_core.task.parameter import Parameter

WORLD = "world"
_NOWHERE = (math.nan,) * 3 + (0.0, 0.0, 0.0, 1.0)
Pose = Sequence[float]  # x, y and z, and then a quaternion


class Poses(NamedTuple):
    """Holds where each anchor is in each state, and how it is turned. A missing anchor is at NaN."""

    positions: Array  # by state, anchor and axis
    turns: Array  # by state and anchor, a rotation matrix

    @classmethod
    def of(cls, poses: Sequence[Sequence[Pose]]) -> "Poses":
        table = np.array(poses, dtype=float)
        return cls(table[..., :3], rotations(table[..., 3:]))


@dataclass(frozen=True)
class Anchor:
    """Says where a state has a thing, and how to read its pose.

    Args:
        name, title: What a choice and a teacher call it.
        column: Its place in a state, or -1 for the world.
        axes: Which of its numbers are its coordinates.
        turn: Which are its yaw or its quaternion.
        factors: What turns each of those numbers into the place's unit, or into radians.
        listed: Whether it is one object of a list.
        parameter: The parameter of the same action that names that object, if one does.
    """

    name: str
    title: str
    column: int = -1
    axes: tuple[int, ...] = ()
    turn: tuple[int, ...] = ()
    factors: tuple[float, ...] = ()
    listed: bool = False
    parameter: str = ""

    @classmethod
    def of(cls, column: int, feature: Feature, unit: str) -> "Anchor | None":
        """Return the anchor for a point or a list, if it has coordinates that can be given in a unit."""
        kind = feature.kind
        if isinstance(kind, Point):
            axes, turn = tuple(range(kind.size)), tuple(range(kind.size, len(kind.parts)))
            factors = [units.factor(kind.unit, unit)] * len(axes) + [1.0] * len(turn)
        elif isinstance(kind, Objects) and kind.axes:
            axes, turn = kind.axes, () if kind.heading is None else (kind.heading,)
            factors = [units.factor(kind.attributes[at].unit or unit, unit) for at in axes]
            factors += [
                math.tau / (kind.attributes[at].kind.period or _turn_in(kind.attributes[at])) for at in turn
            ]
        else:
            return None
        known = tuple(factor for factor in factors if factor is not None)
        listed = isinstance(kind, Objects)
        return (
            cls(feature.name, feature.title, column, axes, turn, known, listed)
            if known == tuple(factors)
            else None
        )

    @classmethod
    def all_of(cls, columns: Sequence[Feature], unit: str) -> "list[Anchor]":
        return [anchor for at, feature in enumerate(columns) if (anchor := cls.of(at, feature, unit))]

    @staticmethod
    def named_by(parameters: Sequence[Parameter], anchors: "Sequence[Anchor]") -> "list[Anchor]":
        """Return an anchor for each parameter that names an object of one of the lists among `anchors`."""
        return [
            replace(anchor, name=one.name, title=one.label or one.name, parameter=one.name)
            for one in parameters
            for anchor in anchors
            if anchor.name == one.of
        ]

    @property
    def needs_selector(self) -> bool:
        """Whether it has to be learned which object it is."""
        return self.listed and not self.parameter

    def thing(self, state: State, named: Mapping[str, Any]) -> Any:
        """Return its point in a state, or its object among those that the action has `named`."""
        return named.get(self.parameter) if self.parameter else state[self.column]

    def pose(self, value: Sequence[float] | None) -> Pose:
        """Return the pose of a point or of an object's row. None stands for an object that is not there."""
        if self.column < 0:
            return (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)
        if type(value) is not tuple:
            return _NOWHERE
        numbers = [
            value[at] * factor for at, factor in zip((*self.axes, *self.turn), self.factors, strict=True)
        ]
        return as_pose(numbers, len(self.axes))

    def nearest(self, state: State, place: Sequence[float]) -> tuple[float, ...] | None:
        """Return the object of its list that is nearest to a place. Height counts little."""

        def gap(row: tuple[float, ...]) -> float:
            x, y, z, *_ = self.pose(row)
            return math.hypot(x - place[0], y - place[1], (z - place[2]) / 4)

        return min(state[self.column], key=gap, default=None)


def _turn_in(heading: Feature) -> float:
    return units.factor("rev", heading.unit) or math.tau


def as_pose(numbers: Sequence[float], size: int) -> Pose:
    """Return the pose of `size` coordinates, which a yaw or a quaternion may follow."""
    position, turn = (*numbers[:size], 0.0)[:3], numbers[size:]
    if len(turn) == 4:
        return (*position, *turn)
    half = turn[0] / 2 if turn else 0.0
    return (*position, 0.0, 0.0, math.sin(half), math.cos(half))


def rotations(quaternions: Array) -> Array:
    """Return the rotation matrix of each quaternion."""
    products = quaternions[..., :, None] * quaternions[..., None, :]
    flat = products.reshape(*quaternions.shape[:-1], 16)
    return (flat @ _FROM_PRODUCTS / (flat @ _SQUARES)).reshape(*quaternions.shape[:-1], 3, 3)


def quaternion(rotation: Array) -> Array:
    """Return the quaternion of the rotation that is nearest to a matrix."""
    best = np.linalg.eigh((_FROM_PRODUCTS @ rotation.ravel()).reshape(4, 4), "U")[1][:, -1]
    return best if best[3] >= 0 else -best


def _from_products() -> Array:
    """Return how each cell of a rotation matrix follows from the products of a quaternion's parts."""
    table = np.zeros((4, 4, 3, 3))
    for axis in range(3):
        after, before = (axis + 1) % 3, (axis + 2) % 3
        table[range(4), range(4), axis, axis] = [1 if part in (axis, 3) else -1 for part in range(4)]
        for row, column, sign in ((axis, after, -1), (after, axis, 1)):
            table[[axis, after], [after, axis], row, column] = 1
            table[[before, 3], [3, before], row, column] = sign
    return table.reshape(16, 9)


_FROM_PRODUCTS = _from_products()
_SQUARES = np.eye(4).reshape(16, 1)

"""Lists the readings that a place may have, and how likely each is before any lesson."""

import math
from collections.abc import Iterator, Sequence
from itertools import permutations, product
from typing import Any, NamedTuple

import numpy as np

from cba_core.arrays import Array
from cba_core.kinds.point import Point
from cba_core.kinds.values import State
from cba_core.methods.places.anchors import WORLD, Anchor, Poses, as_pose
from cba_core.methods.places.readings import NONE, Readings
from cba_core.task.action import Action
from cba_core.task.choice import Choice
from cba_core.task.feature import Feature
from cba_core.task.parameter import Parameter

# The readings grow with the cube of the anchors, so only the first few are mixed with each other.
_MIXED_FREELY, _MIXED, _MOST_ANCHORS = 6, 10, 64
# How likely each sort of reading is, against one in which the whole place goes with one anchor.
_OTHER_HEIGHT, _TWO_ANCHORS, _THREE_ANCHORS = 0.1, 0.02, 0.003
_TURNED, _ON_A_LINE, _BETWEEN = 0.5, 0.01, 0.003
_FIXED, _OTHER_FACING = 0.3, 0.5
# A robot is where the last place was, and steps are often evenly spaced, so places seem to go with it by chance.
_WITH_THE_ROBOT, _PARTLY_WITH_THE_ROBOT = 0.25, 0.02


class Reading(NamedTuple):
    """One row of `Readings`."""

    origins: tuple[int, int, int]
    turned: bool = False
    towards: int = NONE
    between: bool = False
    facing: int = NONE

    @property
    def is_plain(self) -> bool:
        """Whether the whole place goes with one anchor."""
        return len(set(self.origins)) == 1 and self.towards == NONE


def mover_of(parameter: Parameter | None, columns: Sequence[Feature]) -> int | None:
    """Return the column of the point that is the robot: the one that a place `moves`, or else the first."""
    points = {one.name: at for at, one in enumerate(columns) if isinstance(one.kind, Point)}
    return points.get(
        parameter.moves if parameter and parameter.moves else "", min(points.values(), default=None)
    )


class Candidates:
    """The anchors and the readings of one place of one action."""

    def __init__(self, columns: Sequence[Feature], action: Action, parameter: Parameter) -> None:
        kind = parameter.kind
        assert isinstance(kind, Point)
        self.parameter, self.kind = parameter, kind
        self.anchors = _anchors(columns, action, kind.unit)
        self.mover = next(
            (at for at, one in enumerate(self.anchors) if one.column == mover_of(parameter, columns)), 0
        )
        self.low, self.high = (np.array([*corner, 0.0][:3]) for corner in (parameter.low, parameter.high))
        weights: dict[Reading, float] = {}
        for reading, weight in self._with_facings():
            with_robot = self.mover and self.mover in reading.origins
            weights.setdefault(reading, weight * (_robot_odds(reading) if with_robot else 1))
        self.rows = list(weights)
        self.names = list(map(self._name, self.rows))
        # These say that the place goes with one thing, or stays where it is.
        self.obvious = np.array([one.is_plain and not 0 < self.mover == one.origins[0] for one in self.rows])
        self.priors: Array = np.log(list(weights.values())) - math.log(sum(weights.values()))
        length = max(float(np.hypot(*(self.high - self.low)[:2])) / 4, kind.within)
        origins, turned, towards, between, facing = (
            np.array(x, dtype=int) for x in zip(*self.rows, strict=True)
        )
        self.readings = Readings(origins, turned, towards, between, facing, length)

    def _positions(self) -> Iterator[tuple[Reading, float]]:
        count = len(self.anchors)
        for at, anchor in enumerate(self.anchors):
            yield self._reading(at, at, at), 1.0 if at else _FIXED
            yield self._reading(at, at, 0), _OTHER_HEIGHT
            if anchor.turn:
                yield self._reading(at, at, at)._replace(turned=True), _TURNED
        for x, y, z in product(range(min(count, _MIXED)), repeat=3):
            if len({x, y, z}) == 2:
                yield self._reading(x, y, z), _OTHER_HEIGHT if x == y else _TWO_ANCHORS
            elif max(x, y, z) < _MIXED_FREELY:
                yield self._reading(x, y, z), _THREE_ANCHORS
        for start, end in permutations(range(1, min(count, _MIXED)), 2):
            for height in (start, 0):
                line = self._reading(start, start, height)._replace(towards=end)
                yield line, _ON_A_LINE
                if start < end:
                    yield line._replace(between=True), _BETWEEN

    def _reading(self, x: int, y: int, z: int) -> Reading:
        """A place with no height has none to choose, and an anchor with none gives that of the world."""
        if self.kind.size == 2:
            return Reading((x, y, x))
        return Reading((x, y, z if len(self.anchors[z].axes) == 3 or x == y == z else 0))

    def _with_facings(self) -> Iterator[tuple[Reading, float]]:
        for reading, weight in self._positions():
            yield reading, weight
            if self.kind.orientation:
                is_turning = reading.turned or reading.towards != NONE
                others = (
                    {0}
                    if is_turning
                    else {at for at in (reading.origins[0], self.mover) if self.anchors[at].turn}
                )
                yield from ((reading._replace(facing=at), weight * _OTHER_FACING) for at in sorted(others))

    def _name(self, reading: Reading) -> str:
        """Return the text by which a choice pins a reading."""
        names = [self.anchors[at].name for at in reading.origins[: self.kind.size]]
        text = names[0] if len(set(names)) == 1 else ", ".join(names)
        if reading.turned:
            text += " turned"
        if reading.towards != NONE:
            text += f" {'between' if reading.between else 'towards'} {self.anchors[reading.towards].name}"
        return text if reading.facing == NONE else f"{text} facing {self.anchors[reading.facing].name}"

    def thing(self, anchor: int, state: State, choice: Choice) -> Any:
        """Return an anchor's point or object in a lesson. Of a list, it is the object nearest to the place."""
        own = self.anchors[anchor]
        if own.needs_selector:
            return own.nearest(state, as_pose(choice.values[self.parameter.name], self.kind.size))
        return own.thing(state, choice.values)

    def offsets(self, state: State, choice: Choice) -> Array:
        """Return a lesson's offset under each reading. It is NaN where an anchor is missing, or another is pinned."""
        place = choice.values[self.parameter.name]
        poses = Poses.of([[one.pose(self.thing(at, state, choice)) for at, one in enumerate(self.anchors)]])
        offsets = self.readings.offsets(poses, Poses.of([[as_pose(place, self.kind.size)]]))[0]
        if (pinned := getattr(place, "anchor", "")) in self.names:
            kept = self.names.index(pinned)
            if np.isfinite(offsets[kept]).all():
                offsets[np.arange(len(offsets)) != kept] = np.nan
        return offsets


def _robot_odds(reading: Reading) -> float:
    return _WITH_THE_ROBOT if reading.is_plain else _PARTLY_WITH_THE_ROBOT


def _anchors(columns: Sequence[Feature], action: Action, unit: str) -> tuple[Anchor, ...]:
    """Return the world, the objects that the action names, the points, and then the other lists."""
    found = Anchor.all_of(columns, unit)
    named = Anchor.named_by(action.parameters, found)
    others = sorted(
        (one for one in found if one.column not in {x.column for x in named}), key=lambda one: one.listed
    )
    return (Anchor(WORLD, WORLD), *named, *others)[:_MOST_ANCHORS]

"""A point in a plane or in space, which may have an orientation."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from cba_core.errors import InputError
from cba_core.kinds import units
from cba_core.kinds.angle import Direction, short_way
from cba_core.kinds.declaration import Declaration
from cba_core.kinds.digits import in_full
from cba_core.kinds.kind import JITTERS, Kind
from cba_core.kinds.number import finite
from cba_core.kinds.possible import Possible, Record, Scalar
from cba_core.kinds.values import Place, is_list

AXES = ("x", "y", "z")
YAW, QUATERNION = "yaw", "quaternion"
_TURNS = {None: (), YAW: (YAW,), QUATERNION: ("qx", "qy", "qz", "qw")}
_TOLERANCE = 0.02  # metres, unless one is declared
TURN_TOLERANCE = math.radians(10)
_UNIT_LENGTH = 0.02  # People round a quaternion's parts, so its length may be this far from 1.

Corner = tuple[float, ...]


class Point(Kind):
    """Its value is a tuple: two or three coordinates, and then any orientation.

    Args:
        feature: The declaration.
        bounds: The lowest and the highest corner of the box in which a place has to lie.
    """

    def __init__(self, feature: Declaration, bounds: tuple[Corner, Corner] | None = None) -> None:
        super().__init__(feature)
        if type(feature.point) is not int or feature.point not in (2, 3):
            raise InputError(f"point: expected 2 or 3, its number of coordinates, got {feature.point!r}")
        if feature.orientation not in list(_TURNS):
            raise InputError(f"orientation: expected {YAW} or {QUATERNION}, got {feature.orientation!r}")
        self.unit = feature.unit or "m"
        self.metres = units.factor(self.unit, "m")  # in one of its units, if that is a length
        if feature.tolerance is None and self.metres is None:
            raise InputError(f"a point in {self.unit!r} needs a 'tolerance'")
        self.within = finite(
            _TOLERANCE / (self.metres or 1) if feature.tolerance is None else feature.tolerance
        )
        if self.within <= 0:
            raise InputError(f"tolerance: expected a number above 0, got {feature.tolerance!r}")
        self.size, self.orientation = feature.point, feature.orientation
        self.parts = (*AXES[: self.size], *_TURNS[self.orientation])
        self.bounds = bounds

    def check(self, given: Any) -> tuple[float, ...]:
        listed = given
        if isinstance(given, Mapping):
            listed = [given[part] for part in self.parts if part in given]
        if not is_list(listed) or len(listed) != len(self.parts):
            raise InputError(
                f"expected {len(self.parts)} numbers ({', '.join(self.parts)}), got {given!r:.60}"
            )
        numbers = tuple(map(finite, listed))
        if self.orientation == QUATERNION and abs(math.hypot(*numbers[self.size :]) - 1) > _UNIT_LENGTH:
            raise InputError(f"its orientation {list(numbers[self.size :])} is no quaternion of length 1")
        return numbers

    def chosen(self, given: Any) -> Place:
        value = self.read(given)
        turn = value[self.size :]
        if self.orientation == QUATERNION and not math.isclose(length := math.hypot(*turn), 1):
            value = (*value[: self.size], *(part / length for part in turn))
        return Place(value, getattr(given, "anchor", ""))

    def held(self, value: Any) -> Place:
        """Return the nearest place within its bounds."""
        if self.bounds is None:
            return value
        inside = [min(max(x, low), high) for x, low, high in zip(value, *self.bounds, strict=False)]
        return Place((*inside, *value[self.size :]), getattr(value, "anchor", ""))

    def excess(self, value: Any) -> float:
        return self.distance(value, self.held(value))

    def converted(self, value: Sequence[float], unit: str) -> Place:
        factor = units.factor(unit or "m", self.unit)
        if factor is None:
            raise InputError(f"the unit of {self.feature.name!r} was {unit!r} and is now {self.unit!r}")
        scaled = (x * factor for x in value[: self.size])
        return Place((*scaled, *value[self.size :]), getattr(value, "anchor", ""))

    def distance(self, one: Sequence[float], other: Sequence[float]) -> float:
        """Return how far apart two points are, whatever their orientations."""
        return math.dist(one[: self.size], other[: self.size])

    def turn_between(self, one: Sequence[float], other: Sequence[float]) -> float:
        """Return the angle in radians between the orientations of two points."""
        mine, theirs = one[self.size :], other[self.size :]
        if self.orientation == QUATERNION:
            cosine = abs(sum(a * b for a, b in zip(mine, theirs, strict=True)))
            return 2 * math.acos(min(cosine / math.hypot(*mine) / math.hypot(*theirs), 1))
        return abs(short_way(mine[0] - theirs[0], math.tau)) if mine else 0.0

    def yaw(self, value: Sequence[float]) -> float:
        """Return how far a point is turned about the vertical, in radians."""
        if self.orientation == QUATERNION:
            x, y, z, w = value[self.size :]
            return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
        return value[-1] if self.orientation else 0.0

    def gap(self, one: Any, other: Any) -> float:
        """A turn of TURN_TOLERANCE counts as much as a distance of its tolerance."""
        return max(self.distance(one, other), self.within * self.turn_between(one, other) / TURN_TOLERANCE)

    def tolerance(self, value: Any, jitter: float) -> float:
        return max(self.within, JITTERS * jitter)

    def coarse(self, value: Any) -> object:
        position = (round(x / self.within) for x in value[: self.size])
        return (*position, *(round(x / TURN_TOLERANCE) for x in self.numbers(value)[self.size :]))

    def decode(self, value: Any) -> list[float]:
        return list(value)

    def known(self, value: Any) -> dict[str, Any]:
        named = dict(zip(self.parts, value, strict=True))
        if self.orientation:
            named[YAW] = Direction.of(short_way(self.yaw(value), math.tau), math.tau)
        return named

    def possible(self) -> Possible:
        lows, highs = self.bounds or ([-math.inf] * self.size, [math.inf] * self.size)
        parts = {
            axis: Scalar(low, high, unit=self.unit)
            for axis, low, high in zip(AXES, lows, highs, strict=False)
        }
        parts |= dict.fromkeys(_TURNS[self.orientation], Scalar(-1, 1))
        if self.orientation:
            parts[YAW] = Scalar(-math.pi, math.pi, unit="rad", period=math.tau)
        return Record(parts)

    def position_in_words(self, value: Sequence[float]) -> str:
        decimals = max(math.ceil(-math.log10(self.within / 10) - 1e-9), 0)
        return f"{', '.join(in_full(round(x, decimals)) for x in value[: self.size])} {self.unit}"

    def describe(self, value: Any) -> str:
        text = self.position_in_words(value)
        if not self.orientation:
            return text
        return f"{text}, turned {round(math.degrees(short_way(self.yaw(value), math.tau)))}°"

    @property
    def columns(self) -> Sequence[str]:
        if self.orientation == QUATERNION:
            return [*AXES[: self.size], *(f"{axis}_axis.{part}" for axis in "xz" for part in AXES)]
        return [*AXES[: self.size], *(("yaw.cos", "yaw.sin") if self.orientation else ())]

    def numbers(self, value: Any) -> Sequence[float]:
        """An orientation is given by where it turns some axes, since q and -q are the same turn."""
        position = value[: self.size]
        if self.orientation == QUATERNION:
            x, y, z, w = value[self.size :]
            ahead = (1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y))
            return [*position, *ahead, 2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)]
        return [*position, math.cos(value[-1]), math.sin(value[-1])] if self.orientation else list(position)

"""A number that comes round again, such as a heading."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cba_core.errors import InputError
from cba_core.kinds.declaration import Declaration
from cba_core.kinds.number import PARTS, Number
from cba_core.kinds.possible import Possible, Scalar
from cba_core.kinds.units import ANGLE, unit_named

# People round a turn's ends, as in 0 to 359, or -3.2 to 3.2.
_LEAST_TURN, _MOST_TURN = 0.995, 1.02
_ANGLE_WORDS = re.compile(
    r"heading|yaw|bearing|angle|azimuth|theta|course|direction|orientation|rotation|compass|deg",
    re.IGNORECASE,
)
# A joint has hard stops, so the short way round is closed to it.
_JOINT_WORDS = re.compile(
    r"(?<![a-z])(joint|wrist|elbow|shoulder|hip|knee|ankle|neck|pan|tilt|servo|[jq]\d*)(?![a-z])",
    re.IGNORECASE,
)


def looks_like_joint(declared: Declaration) -> bool:
    return _JOINT_WORDS.search(f"{declared.name} {declared.label}") is not None


def whole_turn(declared: Declaration) -> float:
    """Return a whole turn in the declared unit if the declared range is one, and otherwise 0."""
    low, high = declared.range
    if low is None or high is None:
        return 0.0
    if declared.unit:
        turn = _turn_in(declared.unit)
        return turn if turn and _LEAST_TURN <= (high - low) / turn <= _MOST_TURN else 0.0
    if low in (0, -high) and math.isclose(high - low, math.tau, rel_tol=1 - _LEAST_TURN):
        return math.tau
    # With no unit, 0 to 360 may as well be pixels, so its name has to say that it is an angle.
    named = _ANGLE_WORDS.search(f"{declared.name} {declared.label}")
    return 360.0 if (low, high) == (-180, 180) or (named and low == 0 and high in (359, 360)) else 0.0


def _turn_in(unit: str) -> float:
    known = unit_named(unit)
    return math.tau / known.size if known and known.quantity == ANGLE else 0.0


def short_way(difference: Any, period: float) -> Any:
    """Return the smallest turn that comes to the same as a difference, for a float or an array."""
    return (difference + period / 2) % period - period / 2


class Direction(float):
    """An angle as an expression gets it, so that a difference can go the short way round."""

    __slots__ = ("period",)
    period: float

    @classmethod
    def of(cls, value: float, period: float) -> "Direction":
        direction = cls(value)
        direction.period = period
        return direction


class Angle(Number):
    """A number whose range is a circle. A state keeps it as it was given, even outside the range."""

    def __init__(self, feature: Declaration) -> None:
        super().__init__(feature)
        self.period = whole_turn(feature) or self.width or _turn_in(feature.unit)
        if not self.period:
            raise InputError("wraps: give its 'low' and 'high', or a unit such as rad or deg")
        self.width = self.width or self.period
        self._start = -self.period / 2 if feature.low is None else feature.low

    def difference(self, one: Any, other: Any) -> Any:
        return short_way(one - other, self.period)

    def wrapped(self, value: float) -> float:
        if self._start <= value <= self._start + self.width:
            return value
        return self._start + (value - self._start) % self.period

    def held(self, value: float) -> float:
        return min(self.wrapped(value), self._start + self.width)

    def excess(self, value: float) -> float:
        """Half a turn beyond the range is another convention. Further out, it is likely to be another unit."""
        return max(abs(value - self._start - self.width / 2) - self.period, 0.0)

    def coarse(self, value: float) -> object:
        return None if value == self.feature.unseen else round(value / self.period * PARTS) % PARTS

    def known(self, value: float) -> Any:
        if value == self.feature.unseen:
            return math.nan
        return Direction.of(self.wrapped(value), self.period)

    def possible(self) -> Possible:
        end = self._start + max(self.width, self.period)
        return self._maybe_unseen(replace(Scalar(self._start, end), period=self.period))

    @property
    def columns(self) -> Sequence[str]:
        return [".cos", ".sin"]

    def numbers(self, value: float) -> Sequence[float]:
        """An angle is a point on a circle, and one that is not seen is the circle's centre."""
        if value == self.feature.unseen:
            return [0.0, 0.0]
        turned = math.tau * value / self.period
        return [math.cos(turned), math.sin(turned)]

    def describe(self, value: float) -> str:
        return super().describe(value if value == self.feature.unseen else self.wrapped(value))

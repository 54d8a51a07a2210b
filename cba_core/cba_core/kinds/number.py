"""A measurement or a count."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cba_core import limits
from cba_core.arrays import Array
from cba_core.errors import InputError
from cba_core.kinds import units
from cba_core.kinds.declaration import Declaration
from cba_core.kinds.digits import in_full, rounded
from cba_core.kinds.kind import JITTERS, RANGE_SHARE, Kind
from cba_core.kinds.possible import Possible, Scalar

PARTS = 20  # Values in one such part of a range are much the same.
_SHOWN_STEPS = 100  # The screen tells apart at least this many values in a range.
# A number this large is taken as a coordinate, such as a northing, whose size says nothing of its noise.
_COORDINATE, _COORDINATE_SPAN = 1e5, 10.0
_OVERSHOOT = 0.1  # of a range


class Number(Kind):
    """A real number, which may have a range, a unit, a tolerance and a value that stands for "not seen"."""

    numeric = True

    def __init__(self, feature: Declaration) -> None:
        super().__init__(feature)
        low, high = feature.range
        if any(x is not None and not math.isfinite(x) for x in (low, high, feature.unseen)):
            raise InputError("low, high and unseen must be finite")
        if low is not None and high is not None and low > high:
            raise InputError(f"low ({low}) is above high ({high})")
        if feature.tolerance is not None and not 0 < as_number(feature.tolerance) < math.inf:
            raise InputError(f"tolerance: expected a number above 0, got {feature.tolerance!r}")
        self.continuous = not feature.is_count
        self.width = 0.0 if low is None or high is None else high - low  # It is 0 if no range is declared.

    def check(self, given: Any) -> float:
        return given if type(given) is float and abs(given) <= limits.MAGNITUDE else finite(given)

    def read(self, given: Any) -> float:
        return self.check(given)

    def wrapped(self, value: float) -> float:
        """Return the way of writing a value that lies in the range. Only an angle has several."""
        return value

    def held(self, value: float) -> float:
        low, high = self.feature.range
        return min(max(value, -math.inf if low is None else low), math.inf if high is None else high)

    def excess(self, value: float) -> float:
        return abs(value - self.held(value))

    def converted(self, value: float, unit: str) -> float:
        own = self.feature
        factor = units.factor(unit, own.unit) if unit and own.unit else 1.0
        if factor is None:
            raise InputError(f"the unit of {own.name!r} was {unit!r} and is now {own.unit!r}")
        return value if factor == 1 else self.wrapped(value * factor)

    def gap(self, one: float, other: float) -> float:
        """What is not seen is infinitely far from all that is."""
        if one != other and self.feature.unseen in (one, other):
            return math.inf
        return abs(self.difference(one, other))

    def gaps(self, ones: Array, others: Array) -> Array:
        if type(self).gap is not Number.gap:
            return super().gaps(ones, others)
        unseen = self.feature.unseen
        one_unseen = (ones == unseen)[:, None] != (others == unseen)
        return np.where(one_unseen, math.inf, np.abs(self.difference(ones[:, None], others)))

    def tolerance(self, value: float, jitter: float) -> float:
        # A reading that comes and goes has an infinite jitter, which says nothing of its noise.
        noise = JITTERS * jitter if jitter < math.inf else 0.0
        return max(self.feature.tolerance or RANGE_SHARE * self._span(value), noise)

    def _span(self, value: float) -> float:
        if self.width or None not in self.feature.range:
            return self.width
        return max(abs(value), 1) if abs(value) < _COORDINATE else _COORDINATE_SPAN

    def coarse(self, value: float) -> object:
        if value == self.feature.unseen:
            return None
        if self.feature.tolerance or self.width or abs(value) >= _COORDINATE:
            return round((value - (self.feature.low or 0)) / (self.tolerance(value, 0) or 1))
        return f"{value:.2g}"

    def known(self, value: float) -> Any:
        return math.nan if value == self.feature.unseen else self.decode(value)

    def possible(self) -> Possible:
        if self.feature.is_count:
            # A count's range follows the size of the fleet, and a rule has to hold in any fleet.
            return Scalar(0, math.inf, whole=True)
        compute = self.feature.compute
        if compute and compute.op in ("any", "full"):
            return Scalar.one_of(0, 1)
        ends = [self.held(-math.inf), self.held(math.inf)]
        if compute and compute.op in ("min", "max"):
            ends.append(compute.default)
        low, high = min(ends), max(ends)
        # A reading may overshoot its range, and a rule may be there for just that.
        if self.continuous and self.feature.unseen is None and not compute:
            margin = _OVERSHOOT * self.width
            declared = self.feature.range_text if margin else ""
            return self._maybe_unseen(
                Scalar(low - margin if low < 0 else low, high + margin, declared=declared)
            )
        return self._maybe_unseen(Scalar(low, high))

    def _maybe_unseen(self, seen: Scalar) -> Scalar:
        declared = replace(seen, unit=self.feature.unit)
        if self.feature.unseen is None:
            return declared
        marker = self.decode(self.feature.unseen)
        return replace(declared.without(marker), missing=True, unseen=marker)

    def describe(self, value: float) -> str:
        feature = self.feature
        if value == feature.unseen:
            return "not seen"
        if not feature.sides:
            return self._amount(value)
        amount = self._amount(abs(value))
        return amount if amount == self._amount(0) else f"{amount} {feature.sides[int(value > 0)]}"

    @property
    def columns(self) -> Sequence[str]:
        return [""]

    def numbers(self, value: float) -> Sequence[float]:
        return [value]

    def step(self, value: float = 0.0) -> float:
        """Return the smallest difference that the screen has to show near a value, or 0 if none is known."""
        if self.feature.tolerance:
            return self.feature.tolerance / 2
        return (self.width if abs(value) < _COORDINATE else min(self.width or 1, 1)) / _SHOWN_STEPS

    def _amount(self, value: float) -> str:
        feature = self.feature
        if feature.unit == "rad":
            step = min(math.degrees(self.step()) or 1, 1) if feature.tolerance else 1
            decimals = math.ceil(-math.log10(step))
            return f"{in_full(round(math.degrees(value), decimals))}°"
        text = rounded(value, 3, self.step(value))
        if feature.capacity is not None and feature.is_count:
            return f"{text} of {feature.capacity}"
        return f"{text} {feature.unit}".strip()


def as_number(value: Any) -> float:
    """Return a value as a float, or NaN if it is no number."""
    try:
        return math.nan if getattr(value, "ndim", 0) else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def finite(value: Any) -> float:
    """Return a value as a number, or refuse it."""
    if abs(number := as_number(value)) <= limits.MAGNITUDE:
        return number
    if math.isfinite(number) or isinstance(value, int):
        most = in_full(limits.MAGNITUDE)
        raise InputError(f"expected a number from -{most} to {most}, got {value!r:.60}")
    raise InputError(f"expected a finite number, got {value!r:.60}")

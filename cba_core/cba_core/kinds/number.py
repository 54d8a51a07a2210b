"""A measurement or a count."""

import math
from typing import Any

from cba_core import limits
from cba_core.errors import InputError
from cba_core.kinds.declaration import Declaration
from cba_core.kinds.kind import JITTERS, RANGE_SHARE, Kind

_PARTS = 20  # of a range; values in one part are much the same


class Number(Kind):
    numeric = True

    def __init__(self, feature: Declaration) -> None:
        super().__init__(feature)
        low, high = feature.range
        if any(x is not None and not math.isfinite(x) for x in (low, high, feature.unseen)):
            raise InputError("low, high and unseen must be finite")
        if low is not None and high is not None and low > high:
            raise InputError(f"low ({low}) is above high ({high})")
        self.continuous = not feature.is_count
        self.width = 0.0 if low is None or high is None else high - low  # 0 if no range is declared

    def check(self, given: Any) -> float:
        number = given if type(given) is float else as_number(given)
        if not abs(number) <= limits.MAGNITUDE:
            raise InputError(f"expected a finite number, got {given!r}")
        return number

    def read(self, given: Any) -> float:
        return self.check(given)

    def gap(self, one: float, other: float) -> float:
        return abs(one - other)

    def tolerance(self, value: float, jitter: float) -> float:
        span = max(abs(value), 1) if None in self.feature.range else self.width
        return max(RANGE_SHARE * span, JITTERS * jitter)

    def coarse(self, value: float) -> object:
        return (
            round((value - (self.feature.low or 0)) / self.width * _PARTS) if self.width else f"{value:.2g}"
        )

    def known(self, value: float) -> Any:
        return math.nan if value == self.feature.unseen else self.decode(value)

    def describe(self, value: float) -> str:
        feature = self.feature
        if value == feature.unseen:
            return "not seen"
        if not feature.sides:
            return self._amount(value)
        amount = self._amount(abs(value))
        return amount if amount == self._amount(0) else f"{amount} {feature.sides[int(value > 0)]}"

    def _amount(self, value: float) -> str:
        feature = self.feature
        if feature.unit == "rad":
            return f"{round(math.degrees(value))}°"
        text = f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
        if feature.capacity is not None and feature.is_count:
            return f"{text} of {feature.capacity}"
        return f"{text} {feature.unit}".strip()


def as_number(value: Any) -> float:
    """NaN for what is no number."""
    try:
        return math.nan if getattr(value, "ndim", 0) else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan

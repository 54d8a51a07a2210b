"""Something that a rule may speak of, with its values and the expression that gives it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cba_core.arrays import Array
from cba_core.kinds.digits import in_full, rounded
from cba_core.kinds.number import Number
from cba_core.methods.objects.lists import OWN
from cba_core.task.feature import Feature

_DIGITS = 3
_STEPS = 50  # in the spread of the values, that a rule can tell apart


@dataclass(frozen=True)
class Span:
    """A span holds the values over `low` and at most `high` and, if `missing`, those that are not seen."""

    low: float = -math.inf
    high: float = math.inf
    missing: bool = False

    def holds(self, values: Array) -> Array:
        inside = (values > self.low) & (values <= self.high)
        return inside | np.isnan(values) if self.missing else inside

    @property
    def bounded(self) -> bool:
        return self.low < self.high and (self.low, self.high) != (-math.inf, math.inf)


@dataclass(frozen=True, eq=False)
class Quantity:
    """A quantity is something that a rule may speak of, with its value in each state."""

    values: Array  # NaN where it is not seen
    feature: Feature  # says how to write a value
    expression: str
    sources: tuple[str, ...] = ()  # the task's plain features that it comes from
    exists: str = ""  # This says that there is an object of its sort, if it has a value just when there is.
    counts: bool = False  # It is how many such objects there are.
    plain: bool = True  # It takes few words.
    used: bool = True  # The policy goes by it.

    def tidied(self, span: Span) -> Span:
        """Return the span with the round ends that its condition is written with."""
        if self.feature.codes or is_whole(self.values):
            return span
        return replace(span, low=_round(self._precise, span.low), high=_round(self._precise, span.high))

    @cached_property
    def _precise(self) -> Feature:
        """Its feature, with a tolerance if the values lie close together, so that a threshold keeps its digits."""
        feature = self.feature
        seen = self.values[~np.isnan(self.values)]
        spread = float(np.ptp(seen)) if len(seen) else 0.0
        if 0 < spread < 1 and isinstance(feature.kind, Number) and not (feature.width or feature.tolerance):
            return replace(feature, tolerance=spread / _STEPS)
        return feature

    def condition(self, span: Span) -> str:
        """Return the expression which says that it is in a span."""
        if self.says_there_is(span):
            return self.exists
        if self.exists and (span.high < 1 if self.counts else not span.bounded):
            return f"not {self.exists}"
        return condition(self._precise, self.expression, span, is_whole(self.values))

    def says_there_is(self, span: Span) -> bool:
        """Return whether the span says only that there is such an object."""
        if self.counts:
            return span.low < 1 and span.high == math.inf
        return bool(self.exists) and not (span.bounded or span.missing)


def is_whole(values: Array) -> bool:
    """Return whether all the values are whole numbers."""
    return np.array_equal(values, values.round(), equal_nan=True)


def condition(feature: Feature, value: str, span: Span, whole: bool = False) -> str:
    """Return the expression which says that a value is in a span."""
    there = f"seen({value})"
    if not span.bounded:
        return f"not {there}" if span.missing else there
    if feature.name == OWN:
        test = f"not {value}" if span.high < 1 else value
    elif feature.codes:
        test = _among(feature, value, span)
    else:
        test = _counted(value, span) if whole else _between(feature, value, span)
    return f"({test} or not {there})" if span.missing else test


def _among(feature: Feature, value: str, span: Span) -> str:
    codes = [
        code for code in feature.codes.values() if span.low < code <= span.high and code != feature.unseen
    ]
    listed = list(map(feature.decode, codes))
    return f"{value} == {listed[0]!r}" if len(listed) == 1 else f"{value} in {listed}"


def _counted(value: str, span: Span) -> str:
    least, most = (in_full(x) for x in (np.floor(span.low) + 1, np.floor(span.high)))
    if math.isinf(span.low) or math.isinf(span.high):
        return f"{value} <= {most}" if math.isinf(span.low) else f"{value} >= {least}"
    return f"{value} == {most}" if least == most else f"{least} <= {value} <= {most}"


def _between(feature: Feature, value: str, span: Span) -> str:
    low, high = (_written(feature, end) for end in (span.low, span.high))
    if math.isinf(span.low) or math.isinf(span.high):
        return f"{value} <= {high}" if math.isinf(span.low) else f"{value} > {low}"
    is_even = _round(feature, span.low) == -_round(feature, span.high)
    return f"abs({value}) <= {high}" if is_even else f"{low} < {value} <= {high}"


def _written(feature: Feature, value: float) -> str:
    shown = in_full(_as_shown(feature, value))
    return f"radians({shown})" if feature.unit == "rad" else shown


def _round(feature: Feature, value: float) -> float:
    return (math.radians if feature.unit == "rad" else float)(_as_shown(feature, value))


def _as_shown(feature: Feature, value: float) -> float:
    """Return a number as round as the screen shows it, which for an angle is in degrees."""
    step = feature.kind.step(value) if isinstance(feature.kind, Number) else 0.0
    if feature.unit != "rad":
        return float(rounded(value, _DIGITS, step))
    if feature.width > 1 and not feature.tolerance:
        return float(np.round(math.degrees(value)))
    return float(rounded(math.degrees(value), _DIGITS - 1, math.degrees(step) * bool(feature.tolerance)))

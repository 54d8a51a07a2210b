"""Works out the range of a sum, a function or a comparison from the ranges of its parts.

A range here may be wider than the truth, but never narrower, so nothing is refused that could hold.
"""

import ast
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from cba_core.kinds.possible import Scalar
from cba_core.task.functions import ARITHMETIC, FORMULAS

_OPPOSITE: dict[type, type] = {ast.Lt: ast.GtE, ast.LtE: ast.Gt, ast.Eq: ast.NotEq, ast.In: ast.NotIn}
OPPOSITE = _OPPOSITE | {second: first for first, second in _OPPOSITE.items()}
_UNITS = {"degrees": "deg"} | dict.fromkeys(("radians", "atan2", "atan", "asin", "acos"), "rad")
_NO_CONVERSION = (0.5, 1.5, 2, 3)  # Any other factor may turn one unit into another.


def negated(value: Scalar) -> Scalar:
    """Return the range of `-value`."""
    if value.options is not None:
        return replace(Scalar.one_of(*(-float(x) for x in value.options)), missing=value.missing)
    return replace(value, low=-value.high, high=-value.low, unseen=None, declared="")


def arithmetic(op: type, left: Scalar, right: Scalar) -> Scalar:
    """Return the range of an operator's result. It raises an error if that of two constants has none."""
    apply = ARITHMETIC[op]
    missing = left.missing or right.missing
    if left.only is not None and right.only is not None:
        return replace(Scalar.one_of(apply(float(left.only), float(right.only))), missing=missing)
    if op in (ast.Div, ast.FloorDiv, ast.Mod) and right.only == 0:
        raise ZeroDivisionError("division by zero")
    if op is ast.Sub and left.period and right.period:
        return Scalar(-left.period / 2, left.period / 2, missing=missing, unit=left.unit, period=left.period)
    if op is ast.Mod and right.low > 0:
        return Scalar(0, right.high, missing=missing)
    if op is ast.Pow and right.only == 2:
        return arithmetic(ast.Mult, size(left), size(left))
    if op in (ast.Add, ast.Sub):
        period = left.period or right.period
        return replace(
            _corners(apply, left, right), unit=left.unit or right.unit, period=period, turned=bool(period)
        )
    if op is ast.Mult and (left.only in _NO_CONVERSION or right.only in _NO_CONVERSION):
        return replace(_corners(apply, left, right), unit=left.unit or right.unit)
    if op is ast.Mult or (op is ast.Div and not right.low <= 0 <= right.high):
        return _corners(apply, left, right)
    return Scalar(missing=missing)


def _corners(apply: Callable[[float, float], float], left: Scalar, right: Scalar) -> Scalar:
    corners = [apply(x, y) for x in (left.low, left.high) for y in (right.low, right.high)]
    ends = [corner for corner in corners if not math.isnan(corner)] or [-math.inf, math.inf]
    return Scalar(min(ends), max(ends), missing=left.missing or right.missing)


def size(value: Scalar) -> Scalar:
    """Return the range of `abs(value)`."""
    if value.period:
        return Scalar(0, value.period / 2, missing=value.missing, unit=value.unit)
    low = max(value.low, -value.high, 0)
    return Scalar(low, max(-value.low, value.high), missing=value.missing, unit=value.unit)


def formula(name: str, values: Sequence[Scalar]) -> Scalar:
    """Return the range of a function's result. It raises an error if that of constants has none."""
    function = FORMULAS[name]
    missing = any(value.missing for value in values)
    if all(value.only is not None for value in values):
        return replace(Scalar.one_of(function.apply(*(value.only for value in values))), missing=missing)
    if name == "abs":
        return size(values[0])
    if name == "hypot":
        sizes = list(map(size, values))
        low = math.hypot(*(one.low for one in sizes))
        return Scalar(low, math.hypot(*(one.high for one in sizes)), missing=missing, unit=values[0].unit)
    result = Scalar(function.low, function.high, missing=missing, unit=_UNITS.get(name, ""))
    if name in ("degrees", "radians"):
        result = replace(result, period=function.apply(values[0].period), turned=values[0].turned)
    if function.rising and len(values) == 1:
        with suppress(ArithmeticError, ValueError):
            result = replace(result, low=function.apply(values[0].low))
        with suppress(ArithmeticError, ValueError):
            result = replace(result, high=function.apply(values[0].high))
    return result


def extreme(name: str, values: Sequence[Scalar], may_be_empty: bool) -> Scalar:
    """Return the range of `min` or `max`. They pass over missing values, and are infinite with none left."""
    if name == "max":
        least = extreme("min", list(map(negated, values)), may_be_empty)
        return replace(negated(least), unseen=values[0].unseen)
    certain = [] if may_be_empty else [value.high for value in values if not value.missing]
    low = min(value.low for value in values)
    return Scalar(low, min(certain, default=math.inf), unseen=values[0].unseen, unit=values[0].unit)


def satisfying(op: type, left: Scalar, right: Scalar) -> tuple[Scalar, Scalar] | None:
    """Return what is left of two values that are there and pass a comparison, or None if no two do."""
    if left.is_empty or right.is_empty:
        return None
    if op in (ast.Gt, ast.GtE):
        turned = satisfying(ast.Lt if op is ast.Gt else ast.LtE, right, left)
        return turned and (turned[1], turned[0])
    if op is ast.Lt:
        below = math.nextafter(right.high, -math.inf)
        above = math.nextafter(left.low, math.inf)
        pair = left.within(-math.inf, below), right.within(above, math.inf)
    elif op is ast.LtE:
        pair = left.within(-math.inf, right.high), right.within(left.low, math.inf)
    elif op is ast.Eq:
        pair = _equal_to(left, right), _equal_to(right, left)
    else:
        pair = _other_than(left, right), _other_than(right, left)
    if pair[0].is_empty or pair[1].is_empty:
        return None
    return replace(pair[0], missing=False), replace(pair[1], missing=False)


def _equal_to(value: Scalar, other: Scalar) -> Scalar:
    return value.within(other.low, other.high) if other.options is None else value.among(other.options)


def _other_than(value: Scalar, other: Scalar) -> Scalar:
    return value if other.only is None else value.without(other.only)

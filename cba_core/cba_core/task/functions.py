"""The values, functions and operators of the expression language. NaN stands for a value that is missing."""

import ast
import math
import operator
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cba_core.kinds.angle import Direction, short_way

FAULTS = (
    TypeError,
    ValueError,
    ArithmeticError,
    LookupError,
)  # what a value that cannot be worked out raises
_PLAIN = (float, int, np.number)  # Asking for these first is many times faster.
LISTS = (list, tuple)


class Between(float):
    """A missing value of which it is known that it lies from `low` to `high`. It is NaN to all that do not ask."""

    __slots__ = ("high", "low")
    low: float
    high: float


def between(low: float, high: float) -> float:
    """Return a value that is known to lie between two ends."""
    if not low < high:
        return low if low == high else math.nan
    value = Between("nan")
    value.low, value.high = low, high
    return value


def truth(value: Any) -> bool:
    """Return whether a value counts as true. A missing one does not."""
    if isinstance(value, str):
        raise TypeError(f"{value!r} is a word, not true or false; compare it with ==")
    if type(value) is Between:
        return not value.low <= 0 <= value.high
    return bool(value) and value == value


def number(value: Any) -> float:
    """Return a value as a float, but never a word or a list."""
    if not isinstance(value, _PLAIN) and isinstance(value, str | Collection) and getattr(value, "ndim", True):
        raise TypeError(f"expected a number, got {value!r:.40}")
    return float(value)


def is_missing(value: Any) -> bool:
    """Return whether a value is NaN."""
    return isinstance(value, _PLAIN) and value != value


def _not(value: Any) -> bool:
    return not truth(value)


def add(one: Any, other: Any) -> float:
    """Return a sum, which is an angle if either part is."""
    angle = one if type(one) is Direction else other
    total = number(one) + number(other)
    return Direction.of(total, angle.period) if type(angle) is Direction else total


def _negate(value: Any) -> float:
    return Direction.of(-value, value.period) if type(value) is Direction else -number(value)


def subtract(one: Any, other: Any) -> float:
    """Return a difference, which between two angles goes the short way round."""
    if type(one) is Direction and type(other) is Direction:
        return Direction.of(short_way(one - other, one.period), one.period)
    if type(one) is Direction or type(other) is Direction:
        return add(one, _negate(other))
    return number(one) - number(other)


def _in_other_unit(convert: Callable[[float], float]) -> Callable[[Any], float]:
    def converted(value: Any) -> float:
        result = convert(number(value))
        return Direction.of(result, convert(value.period)) if type(value) is Direction else result

    return converted


def _any(values: Iterable[Any]) -> bool:
    return any(map(truth, values))


def _all(values: Iterable[Any]) -> bool:
    return all(map(truth, values))


def _sum(values: Iterable[Any]) -> float:
    return sum(map(number, values))


def _size(value: Any) -> float:
    """The size of an angle is how far it is from 0, the short way round."""
    return abs(short_way(value, value.period) if type(value) is Direction else number(value))


def _seen(value: Any) -> bool:
    return type(value) is Between or not is_missing(value)


def _numbers(values: tuple[Any, ...]) -> list[float]:
    return list(map(number, values[0] if len(values) == 1 else values))


def _least(*values: Any) -> float:
    """Nothing is nearer than the nearest of no cars."""
    return min([x for x in _numbers(values) if x == x], default=math.inf)


def _greatest(*values: Any) -> float:
    return max([x for x in _numbers(values) if x == x], default=-math.inf)


def _pick(pairs: Iterable[Any]) -> Any:
    """Return the second item of the pair, such as `[distance, speed]`, whose first item is least."""
    known = [(order, value) for first, value in pairs if not math.isnan(order := number(first))]
    return min(known, key=operator.itemgetter(0), default=(0, math.nan))[1]


def offsets(one: Any, other: Any) -> list[Any]:
    """Return how far apart two points or objects are, along each axis that both have."""
    return [one[axis] - other[axis] for axis in "xyz" if axis != "z" or (axis in one and axis in other)]


def _distance(one: Any, other: Any) -> float:
    return math.hypot(*offsets(one, other))


def _rounding(function: Callable[..., float]) -> Callable[..., float]:
    def rounded(value: float, *digits: float) -> float:
        return float(function(value, *map(int, digits))) if math.isfinite(value) else value

    return rounded


class Formula(NamedTuple):
    """A function of `least` to `most` numbers, whose result lies from `low` to `high`."""

    function: Callable[..., float]
    low: float = -math.inf
    high: float = math.inf
    least: int = 1
    most: int = 1
    rising: bool = False  # Its result never falls as its one argument grows.

    def apply(self, *values: Any) -> float:
        """Return the result for values that must be numbers."""
        return self.function(*map(number, values))


MANY = 1000
FORMULAS = {
    "abs": Formula(abs, low=0),
    "hypot": Formula(math.hypot, low=0, most=MANY),
    "sqrt": Formula(math.sqrt, low=0, rising=True),
    "exp": Formula(math.exp, low=0, rising=True),
    "log": Formula(math.log, most=2, rising=True),
    "log2": Formula(math.log2, rising=True),
    "log10": Formula(math.log10, rising=True),
    "pow": Formula(math.pow, least=2, most=2),
    "copysign": Formula(math.copysign, least=2, most=2),
    "sin": Formula(math.sin, -1, 1),
    "cos": Formula(math.cos, -1, 1),
    "tan": Formula(math.tan),
    "tanh": Formula(math.tanh, -1, 1, rising=True),
    "asin": Formula(math.asin, -math.pi / 2, math.pi / 2, rising=True),
    "acos": Formula(math.acos, 0, math.pi),
    "atan": Formula(math.atan, -math.pi / 2, math.pi / 2, rising=True),
    "atan2": Formula(math.atan2, -math.pi, math.pi, least=2, most=2),
    "degrees": Formula(math.degrees, rising=True),
    "radians": Formula(math.radians, rising=True),
    "floor": Formula(_rounding(math.floor), rising=True),
    "ceil": Formula(_rounding(math.ceil), rising=True),
    "round": Formula(_rounding(round), most=2, rising=True),
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: formula.apply for name, formula in FORMULAS.items()},
    "abs": _size,
    "degrees": _in_other_unit(math.degrees),
    "radians": _in_other_unit(math.radians),
    "min": _least,
    "max": _greatest,
    "pick": _pick,
    "distance": _distance,
    "len": len,
    "sum": _sum,
    "any": _any,
    "all": _all,
    "seen": _seen,
    "holds": truth,
}
UNARY: dict[type, Callable[[Any], Any]] = {ast.Not: _not, ast.USub: _negate, ast.UAdd: number}
CONSTANTS = {"true": True, "false": False, "pi": math.pi}
ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
}
COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.In: lambda item, among: item in among,
    ast.NotIn: lambda item, among: item not in among,
}


def operation(op: type) -> Callable[[Any, Any], float]:
    """Return what an arithmetic sign does with any two values."""
    if op in (ast.Add, ast.Sub):
        return add if op is ast.Add else subtract
    apply = ARITHMETIC[op]
    return lambda one, other: apply(number(one), number(other))


def comparison(op: type) -> Callable[[Any, Any], bool]:
    """Return what a sign of comparison does with any two values.

    Lists are gone through here, since Python would take a NaN in one to be equal to itself.
    """
    test = COMPARISONS[op]

    def compare(one: Any, other: Any) -> bool:
        if not (isinstance(one, LISTS) and isinstance(other, LISTS)):
            return bool(test(one, other))
        if op in (ast.Eq, ast.NotEq):
            return (len(one) == len(other) and all(map(_equal, one, other))) is (op is ast.Eq)
        return compare(*first_difference(one, other, _equal))

    def search(item: Any, among: Any) -> bool:
        if isinstance(item, LISTS):
            return any(_equal(item, one) for one in among) is (op is ast.In)
        return (item in among and not is_missing(item)) is (op is ast.In)

    return search if op in (ast.In, ast.NotIn) else compare


_equal = comparison(ast.Eq)


def first_difference(one: Sequence[Any], other: Sequence[Any], equal: Callable[..., Any]) -> tuple[Any, Any]:
    """Return what puts two lists in order: their first items not known to be equal, or else their lengths."""
    pairs = zip(one, other, strict=False)
    return next((pair for pair in pairs if equal(*pair) is not True), (len(one), len(other)))


def arity(name: str) -> tuple[int, int]:
    """Return the fewest and the most values that a function takes."""
    if name in FORMULAS:
        return FORMULAS[name].least, FORMULAS[name].most
    if name == "distance":
        return 2, 2
    return 1, MANY if name in ("min", "max") else 1

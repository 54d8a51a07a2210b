"""The functions and operators as a `do` rule uses them, where a missing value might be anything.

A condition that rests on one gives NaN, and a count or an extreme gives the ends `Between` which it lies.
Each name here stands in for the same name in `functions.py`.
"""

import ast
import math
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import Any

from cba_core.kinds.angle import Direction
from cba_core.kinds.values import Word
from cba_core.task import functions
from cba_core.task.functions import (
    COMPARISONS,
    FAULTS,
    FORMULAS,
    LISTS,
    Between,
    between,
    is_missing,
    number,
    truth,
)

_Ends = tuple[float, float]
_ANY = (-math.inf, math.inf)


class Unsure(float):
    """The `value` of a name that rests on a missing one. A `do` rule gets only what is `known` of it."""

    value: Word  # It may be an angle.
    known: float

    @classmethod
    def of(cls, value: Word, known: float) -> "Unsure":
        unsure = cls(math.nan if isinstance(value, str) else value)
        unsure.value, unsure.known = value, known
        return unsure


class Gathered(list[Any]):
    """Holds a loop's values, and `perhaps` those of the objects that may or may not pass its `if`.

    If it is `of_truths`, a missing value is 0 or 1.
    """

    def __init__(self, values: Iterable[Any], perhaps: Sequence[Any], of_truths: bool) -> None:
        super().__init__(values)
        self.perhaps, self.of_truths = perhaps, of_truths


def is_condition(node: ast.expr) -> bool:
    """Return whether a node can only be true or false."""
    match node:
        case ast.Compare() | ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
            return True
        case ast.Call(func=ast.Name(id="any" | "all")):
            return True
    return False


def _perhaps(values: Iterable[Any]) -> Sequence[Any]:
    return values.perhaps if type(values) is Gathered else ()


def _ends(value: Any, if_missing: _Ends) -> _Ends:
    if type(value) is Between:
        return value.low, value.high
    return (x, x) if (x := number(value)) == x else if_missing


def _each_ends(values: Iterable[Any], if_missing: _Ends) -> tuple[list[_Ends], list[_Ends]]:
    """Return the ends of each value that is in a list, and of each that is perhaps in it."""
    if type(values) is Gathered and values.of_truths:
        if_missing = (0.0, 1.0)
    return [_ends(x, if_missing) for x in values], [_ends(x, if_missing) for x in _perhaps(values)]


def _not(value: Any) -> Any:
    return False if truth(value) else math.nan if is_missing(value) else True


def _quantifier(settling: bool) -> Callable[[Iterable[Any]], Any]:
    """Return `any`, which one true value settles, or `all`, which a false one does."""

    def quantified(values: Iterable[Any]) -> Any:
        result: Any = not settling
        for value in values:
            if truth(value):
                if settling:
                    return True
            elif value != value:
                result = math.nan
            elif not settling:
                return False
        if (perhaps := _perhaps(values)) and quantified(perhaps) != (not settling):
            return math.nan
        return result

    return quantified


def _len(values: Sequence[Any]) -> float:
    return between(len(values), len(values) + len(_perhaps(values)))


def _sum(values: Iterable[Any]) -> float:
    if not _perhaps(values) and (total := sum(map(number, values))) == total:
        return total
    sure, perhaps = _each_ends(values, (math.nan, math.nan))
    low = sum(low for low, _ in sure) + sum(low for low, _ in perhaps if not low > 0)
    return between(low, sum(high for _, high in sure) + sum(high for _, high in perhaps if not high < 0))


def _extreme(pick: Callable[..., float], of_none: float) -> Callable[..., float]:
    """Return `min` or `max`. A value that is perhaps there can move only the far end of the result."""

    def extreme(*given: Any) -> float:
        values = given[0] if len(given) == 1 else given
        numbers = list(map(number, values))
        if not (_perhaps(values) or any(map(math.isnan, numbers))):
            return pick(numbers, default=of_none)
        sure, perhaps = _each_ends(values, _ANY)
        far = pick(map(pick, sure + perhaps))
        near = pick(map(max if pick is min else min, sure), default=of_none)
        return between(min(near, far), max(near, far))

    return extreme


def _pick(pairs: Sequence[Any]) -> Any:
    """An object with no first item is passed over, but one whose first item is in doubt might be the least."""
    picked = functions.FUNCTIONS["pick"](pairs)
    return math.nan if any(type(first) is Between for first, _ in pairs) else picked


def _bounded(function: Callable[..., Any]) -> Callable[..., Any]:
    """Carry the ends of a value through a function that is least and greatest at an end, or at 0."""

    def bounded(*values: Any) -> Any:
        result = function(*values)
        if result == result or Between not in (types := list(map(type, values))) or Direction in types:
            return result
        tried = [
            (x.low, x.high, min(max(0.0, x.low), x.high)) if type(x) is Between else (x,) for x in values
        ]
        try:
            results = [function(*corner) for corner in product(*tried)]
        except FAULTS:
            return result
        return result if any(map(math.isnan, results)) else between(min(results), max(results))

    return bounded


FUNCTIONS = functions.FUNCTIONS | {
    **{
        name: _bounded(functions.FUNCTIONS[name])
        for name, formula in FORMULAS.items()
        if name == "abs" or (formula.rising and formula.most == 1)
    },
    "any": _quantifier(True),
    "all": _quantifier(False),
    "len": _len,
    "sum": _sum,
    "min": _extreme(min, math.inf),
    "max": _extreme(max, -math.inf),
    "pick": _pick,
}
UNARY = {op: _not if op is ast.Not else _bounded(function) for op, function in functions.UNARY.items()}


def operation(op: type) -> Callable[[Any, Any], float]:
    """Return what an arithmetic sign does with any two values."""
    apply = functions.operation(op)
    return _bounded(apply) if op in (ast.Add, ast.Sub, ast.Mult, ast.Div) else apply


def comparison(op: type) -> Callable[[Any, Any], Any]:
    """Return a comparison, which gives NaN where its result rests on a missing value."""
    test = COMPARISONS[op]

    def compare_lists(one: Sequence[Any], other: Sequence[Any]) -> Any:
        if op in (ast.Eq, ast.NotEq):
            same = len(one) == len(other) and FUNCTIONS["all"](list(map(_equal, one, other)))
            return same if op is ast.Eq else _not(same)
        pair = functions.first_difference(one, other, _equal)
        return math.nan if is_missing(_equal(*pair)) else compare(*pair)

    def compare(one: Any, other: Any) -> Any:
        if isinstance(one, LISTS) and isinstance(other, LISTS):
            return compare_lists(one, other)
        if not (is_missing(one) or is_missing(other)):
            return bool(test(one, other))
        if Between not in (type(one), type(other)) or not all(map(_has_ends, (one, other))):
            return math.nan
        (low, high), (other_low, other_high) = _ends(one, _ANY), _ends(other, _ANY)
        if op in (ast.Eq, ast.NotEq):
            return op is ast.NotEq if high < other_low or other_high < low else math.nan
        outcome = bool(test(low, other_high))
        return outcome if outcome == test(high, other_low) else math.nan

    def search(item: Any, among: Iterable[Any]) -> Any:
        if is_missing(item):
            return math.nan
        if isinstance(item, LISTS):
            sure, perhaps = ([_equal(item, one) for one in some] for some in (among, _perhaps(among)))
            found = FUNCTIONS["any"](Gathered(sure, perhaps, of_truths=True))
            return found if op is ast.In else _not(found)
        if item in among:
            return op is ast.In
        in_doubt = item in _perhaps(among) or any(map(is_missing, (*among, *_perhaps(among))))
        return math.nan if in_doubt else op is ast.NotIn

    return search if op in (ast.In, ast.NotIn) else compare


_equal = comparison(ast.Eq)


def _has_ends(value: Any) -> bool:
    return type(value) is Between or (isinstance(value, int | float) and value == value)

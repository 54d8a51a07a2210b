"""The words that compare a value with numbers or categories, in the units of the screen."""

import ast
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from cba_core.errors import InputError
from cba_core.kinds.values import Word
from cba_core.task.feature import Feature
from cba_core.task.words.nouns import Gap, Noun
from cba_core.task.words.sentence import Figures

SIGNS: dict[type, str] = {
    ast.Lt: "under ",
    ast.LtE: "at most ",
    ast.Gt: "over ",
    ast.GtE: "at least ",
    ast.Eq: "",
    ast.NotEq: "not ",
}
TURNED: dict[type, type] = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.LtE}
# "At most 20° left" would seem to leave out all that is to the right. Such values are measured,
# so whether the bound itself is included hardly matters.
_ON_A_SIDE: dict[type, str] = SIGNS | {ast.LtE: "not over ", ast.Lt: "not over ", ast.GtE: "over "}
_AT_MOST = (ast.Lt, ast.LtE)
_CLOSE = 4  # tolerances, within which one thing is said to be over another


class Bound(NamedTuple):
    """One comparison with a number, which is `node` in the expression. The value is on its left."""

    sign: type
    node: ast.expr
    value: float
    same_as: object


def literal(node: ast.expr) -> float | None:
    """Return the number that a part plainly is, such as `-2` or `radians(20)`, or else None."""
    match node:
        case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
            return float(value)
        case ast.UnaryOp(op=ast.USub(), operand=operand) if (inner := literal(operand)) is not None:
            return -inner
        case ast.Call(func=ast.Name(id="radians"), args=[angle]) if (inner := literal(angle)) is not None:
            return math.radians(inner)
    return None


def bounded(noun: Noun, bounds: Sequence[Bound], figures: Figures) -> str:
    """Return the words that follow "is", such as "over 20° left"."""
    if noun.other:
        return " and ".join(_apart(noun, bound, figures) for bound in bounds)
    if noun.size_of and len(bounds) == 1 and bounds[0].sign in TURNED:
        amount = _amount(noun.feature, bounds[0], figures)
        if bounds[0].sign in _AT_MOST:
            return f"within {amount}"
        return f"{SIGNS[bounds[0].sign]}{amount} either way"
    if noun.size_of:
        return f"{bounded(replace(noun, size_of=None), bounds, figures)} in size"
    if len(bounds) == 2 and (noun.feature.sides or any(bound.value % 1 for bound in bounds)):
        ends = (_compared(noun.feature, bound._replace(sign=ast.Eq), figures) for bound in bounds)
        return f"between {' and '.join(ends)}"
    return " and ".join(_compared(noun.feature, bound, figures) for bound in bounds)


def room(feature: Feature, bound: Bound) -> str:
    """Return "room" or "no room" if that is what a comparison of a count says, and otherwise nothing."""
    if not feature.compute or feature.capacity is None or bound.sign not in TURNED:
        return ""
    last = math.floor(bound.value) if bound.sign in (ast.LtE, ast.Gt) else math.ceil(bound.value) - 1
    if last != (feature.capacity - 1 if feature.is_count else 0):
        return ""
    return "room" if bound.sign in _AT_MOST else "no room"


def categories(feature: Feature, values: Sequence[Word], denied: bool) -> str:
    """Return the words that follow "is", for being one of some values or none of them."""
    words = [_category(feature, value) for value in values]
    if not denied:
        return " or ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))
    return f"neither {' nor '.join(words)}" if len(words) > 1 else f"not {''.join(words)}"


def _category(feature: Feature, value: Word) -> str:
    try:
        return feature.describe(feature.read(value))
    except InputError:
        return str(value)


def _compared(feature: Feature, bound: Bound, figures: Figures) -> str:
    if not feature.sides or not (bound.value or bound.sign in TURNED):
        return SIGNS[bound.sign] + _amount(feature, bound, figures)
    is_left = bound.value > 0 if bound.value else bound.sign not in _AT_MOST
    sign = bound.sign if is_left else TURNED.get(bound.sign, bound.sign)
    amount = _amount(feature, bound, figures, 1 if is_left else -1)
    return f"{_ON_A_SIDE[sign]}{amount} {feature.sides[is_left]}"


def _amount(feature: Feature, bound: Bound, figures: Figures, scale: float = 1) -> str:
    if feature.unit == "rad":
        scale, unit = scale * math.degrees(1), "°"
    elif feature.capacity is not None and feature.is_count:
        unit = f" of {feature.capacity}"
    else:
        unit = f" {feature.unit}".rstrip()
    return figures.mark(bound.node, bound.value, scale, bound.same_as) + unit


def _apart(noun: Noun, bound: Bound, figures: Figures) -> str:
    assert noun.other
    other, feature, scale = noun.other.words, noun.feature, 1.0
    if feature.unit == "m" and abs(bound.value) < 1:
        feature, scale = replace(feature, unit="cm"), 100
    if noun.gap is Gap.IN_HEIGHT:
        is_above = bound.value >= 0
        sign = bound.sign if is_above else TURNED.get(bound.sign, bound.sign)
        amount = _amount(feature, bound, figures, scale if is_above else -scale)
        return f"{_ON_A_SIDE[sign]}{amount} {'above' if is_above else 'below'} {other}"
    amount, is_near = _amount(feature, bound, figures, scale), bound.sign in _AT_MOST
    tolerance = max(noun.other.tolerance, noun.owner.tolerance if noun.owner else 0)
    if noun.gap is Gap.FROM_ABOVE and bound.sign in TURNED and bound.value <= _CLOSE * tolerance:
        return f"{'' if is_near else 'not '}over {other} (within {amount})"
    words = f"within {amount} of {other}" if is_near else f"{SIGNS[bound.sign]}{amount} from {other}"
    return f"{words}, seen from above" if noun.gap is Gap.FROM_ABOVE else words

"""The words for arithmetic. Some sums have a name, such as the distance from one thing to another."""

import ast
from collections.abc import Sequence
from dataclasses import replace

from cba_core.kinds.point import AXES
from cba_core.task.feature import Feature
from cba_core.task.words.nouns import NUMBER, Gap, Noun, Thing

_OPERATORS: dict[type, str] = {ast.Add: "plus", ast.Sub: "minus", ast.Mult: "times", ast.Div: "divided by"}
Difference = tuple[Noun, Noun | None]  # something, and what is taken from it


def is_spoken(operator: ast.operator) -> bool:
    return type(operator) in _OPERATORS


def arithmetic(left: Noun, operator: ast.operator, right: Noun) -> Noun:
    """Return a sum, difference, product or quotient. That of two attributes of one thing belongs to that thing."""
    is_sum = isinstance(operator, ast.Add | ast.Sub)
    if isinstance(operator, ast.Sub):
        if _from_the_robot((left, right)):
            return Noun(f"{left.words} from the robot", _in_unit_of(left), left.owner)
        if (other := _other_thing((left, right))) and left.feature.name == AXES[2]:
            return Noun("", _in_unit_of(left), left.owner, Gap.IN_HEIGHT, other)
    owner = left.owner if left.owner == right.owner and not (left.other or right.other) else None
    one, another = (noun.words if owner else noun.in_full for noun in (left, right))
    one = f"({one})" if left.is_compound and not is_sum else one
    another = f"({another})" if right.is_compound else another
    feature = _in_unit_of(left if left.feature.unit else right) if is_sum else NUMBER
    return Noun(f"{one} {_OPERATORS[type(operator)]} {another}", feature, owner, is_compound=True)


def size(noun: Noun) -> Noun:
    """Return an absolute value."""
    owner = None if noun.other else noun.owner
    inner = Noun(noun.in_full, noun.feature) if noun.other else noun
    among = owner and owner.among
    is_distance = bool(among and not among.origin and list(among.position) == [noun.feature.name])
    return Noun(f"|{inner.words}|", _in_unit_of(noun), owner, is_distance=is_distance, size_of=inner)


def length(parts: Sequence[Difference]) -> Noun | None:
    """Return what the hypotenuse of some differences is, if it has a name."""
    first = parts[0][0]
    owner, axes = first.owner, [one.feature.name for one, _ in parts]
    if not owner or any(one.owner != owner for one, _ in parts):
        return None
    is_position = owner.among and sorted(axes) == sorted(owner.among.position)
    if is_position and all(less is None for _, less in parts):
        is_own = not (owner.among and owner.among.origin)
        words = "distance" if is_own else "distance from the origin"
        return Noun(words, _in_unit_of(first), owner, is_distance=is_own)
    if is_position and all(map(_from_the_robot, parts)):
        return Noun("distance", _in_unit_of(first), owner, is_distance=True)
    others = set(map(_other_thing, parts))
    if len(others) > 1 or (other := others.pop()) is None:
        return None
    if is_position or sorted(axes) == [axis for axis in AXES if axis in owner.attributes]:
        return Noun("", _in_unit_of(first), owner, Gap.STRAIGHT, other)
    return Noun("", _in_unit_of(first), owner, Gap.FROM_ABOVE, other) if sorted(axes) == [*AXES[:2]] else None


def distance(one: Thing, other: Thing) -> Noun:
    """Return what the function `distance` gives, which uses the axes that both have."""
    unit = one.attributes.get(AXES[0], NUMBER).unit
    return Noun("", replace(NUMBER, unit=unit), one, Gap.STRAIGHT, other)


def _from_the_robot(difference: Difference) -> bool:
    one, less = difference
    among = one.owner and one.owner.among
    if not (among and less) or less.owner:
        return False
    return (one.feature.name, less.feature.name) in zip(among.position, among.origin, strict=False)


def _other_thing(difference: Difference) -> Thing | None:
    """Return the other thing, if this is the difference between two along one axis."""
    one, less = difference
    if not (less and one.owner and less.owner != one.owner):
        return None
    return less.owner if one.feature.name == less.feature.name != NUMBER.name else None


def _in_unit_of(noun: Noun) -> Feature:
    return replace(NUMBER, unit=noun.feature.unit)

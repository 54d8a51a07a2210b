"""What a task has against a choice, which may be its own or that of a taught skill that runs within it."""

from collections.abc import Mapping
from typing import Any

from cba_core.kinds import units
from cba_core.kinds.kind import Kind
from cba_core.kinds.member import Member
from cba_core.kinds.objects import IDENTITIES
from cba_core.kinds.point import AXES, Point
from cba_core.kinds.values import State
from cba_core.task import Task
from cba_core.task.choice import Choice
from cba_core.task.parameter import Parameter


def objection(task: Task, state: State, choice: Choice, chooser: Task) -> str:
    """Return in words why a task forbids a choice of the task `chooser`, if it does.

    Actions and their values are matched by name. A rule forbids if it speaks of a value that has no match.
    """
    rules = [rule for rule in task.rules if rule.never == choice.action]
    own = task.parameters.get(choice.action, ())
    if not (rules or (own and chooser is not task)):
        return ""
    names = task.known(state)
    given = {one.name: one for one in chooser.parameters.get(choice.action, ())}
    values: dict[str, Any] = {}
    for one in own:
        if one.name in given:
            value = _in_terms_of(one, given[one.name], choice.values[one.name], names)
            values |= {} if value is None else {one.name: value}
    known = task.with_known_values(names, choice.action, values)
    if rule := next((rule for rule in rules if rule.applies(known)), None):
        words = str(task.words.of(rule))
        lacking = [one.name for one in own if one.name not in values] if rule in task.value_rules else []
        return (
            f"{words} The skill's {choice.action} has no {lacking[0]} like its caller's."
            if lacking
            else words
        )
    for one in own if chooser is not task else ():
        if one.point and _is_outside(one, values.get(one.name, {})):
            return f"Its caller allows {choice.action} only {one.range_text}."
    return ""


def _in_terms_of(own: Parameter, given: Parameter, value: Any, names: Mapping[str, Any]) -> Any:
    """Return a value of `given` as a rule on `own` gets it, or None if the two cannot be compared."""
    kind, other = own.kind, given.kind
    known = given.known(value)
    if own.categories is not None:
        return known if known in own.categories else None
    if isinstance(kind, Member) and isinstance(other, Member):
        return known if kind is other else _as_listed(kind, other, known, names[str(own.of)])
    if isinstance(kind, Point) and isinstance(other, Point):
        if (factor := _factor(other, kind)) is None:
            return None
        return {part: x * factor if part in AXES else x for part, x in known.items()}
    return _converted(known, other, kind) if own.is_number and given.is_number else None


def _as_listed(kind: Member, other: Member, known: Mapping[str, Any], listed: Any) -> dict[str, Any]:
    """Return the attributes of another list's object, with those that only this list has of the same object."""
    theirs = {one.name: one.kind for one in other.objects.attributes}
    converted = {
        one.name: _converted(known[one.name], theirs[one.name], one.kind)
        for one in kind.objects.attributes
        if one.name in theirs and not one.remembers
    }
    shared = {name: value for name, value in converted.items() if value is not None}
    keys = [name for name in shared if name in IDENTITIES] or list(shared)
    same = [
        one for one in (listed if isinstance(listed, list) else ()) if all(one[k] == shared[k] for k in keys)
    ]
    return {**same[0], **shared} if keys and len(same) == 1 else shared


def _factor(source: Kind, target: Kind) -> float | None:
    return units.factor(source.unit, target.unit) if source.unit and target.unit else 1.0


def _converted(value: Any, source: Kind, target: Kind) -> Any:
    factor = _factor(source, target)
    return value if factor == 1 else None if factor is None or isinstance(value, str) else value * factor


def _is_outside(place: Parameter, at: Mapping[str, float]) -> bool:
    bounds = zip(AXES, place.low, place.high, strict=False)
    slack = place.tolerance / 100
    return any(not low - slack <= at[axis] <= high + slack for axis, low, high in bounds if axis in at)

"""Reads what a goal asks of a robot: which policy it is to run, and what that is about."""

from collections.abc import Collection, Mapping
from typing import Any

from cba_core.errors import InputError, about, unknown
from cba_core.kinds.values import is_list
from cba_core.robot.job import Job
from cba_core.robot.jobs import Order
from cba_core.task import Task
from cba_core.task.choice import Choice
from cba_core.task.feature import Feature
from cba_core.task.parameter import Parameter


def on_offer(own_names: Collection[str], own: Job) -> list[str]:
    """Return the names that a goal may give. The robot's own policy goes by `own_names`."""
    return list(dict.fromkeys([*own_names, *own.skills]))


def read_order(
    name: str, values: Mapping[str, Any], own_names: Collection[str], own: Job, body: Task
) -> Order:
    """Return the order for a goal, or refuse it.

    Args:
        name: The policy that the goal names. It is empty for the robot's own.
        values: What the goal gives, by name.
        own_names: What the robot's own policy is called.
        own: A job of that policy, whose reading has the objects that the goal may name.
        body: What the robot's body senses.
    """
    reported = {feature.name for feature in body.sensed}
    if not name or name in own_names:
        return Order(_given(_goal_features(own.task), values, reported))
    if name not in own.skills:
        raise InputError(unknown("policy", name, on_offer(own_names, own)))
    action, skill = name, own.skills[name]
    parameters = {one.name: one for one in own.task.parameters.get(action, ())}
    features = {one.name: one for one in _goal_features(skill.task) if one.name not in skill.given}
    if strangers := [key for key in values if key not in parameters and key not in features]:
        raise InputError(unknown(f"value for {action}", strangers[0], [*parameters, *features]))
    step = Choice(action)
    if parameters:
        chosen = {
            key: _value(parameters[key], value, own) for key, value in values.items() if key in parameters
        }
        step = own.task.action(action).choice(chosen)
    for_skill = {key: value for key, value in values.items() if key in features}
    return Order({}, step, _given(features.values(), for_skill, skill.features))


def _goal_features(task: Task) -> list[Feature]:
    return [feature for feature in task.sensed if feature.source == "goal"]


def _given(
    features: Collection[Feature], values: Mapping[str, Any], reported: Collection[str]
) -> dict[str, Any]:
    named = {feature.name: feature for feature in features}
    if strangers := [key for key in values if key not in named]:
        takes = f"only {', '.join(named)}" if named else "nothing, since no feature has 'source: goal'"
        raise InputError(f"a goal cannot give {strangers[0]!r}; this policy takes {takes}")
    if missing := [name for name in named if name not in values and name not in reported]:
        raise InputError(f"expected a value for {', '.join(missing)}")
    return {key: _within_range(named[key], value) for key, value in values.items()}


def _within_range(feature: Feature, given: Any) -> Any:
    """Return a value that a caller gives. A sensor may overshoot its range, but a caller may not."""
    with about(feature.name):
        given = _no_flag(given) if feature.point else given
    value = feature.read(given)
    low, high = feature.range
    outside = feature.kind.numeric and (
        (low is not None and value < low) or (high is not None and value > high)
    )
    if outside and value != feature.unseen and not feature.kind.period:
        raise InputError(f"{feature.name}: expected {feature.range_text}, got {given!r:.40}")
    return value


def _value(parameter: Parameter, given: Any, own: Job) -> Any:
    """A caller cannot know the order of a list, so it names an object by its id."""
    with about(parameter.name):
        if not parameter.of:
            return given if parameter.categories else _no_flag(given)
        at = own.task.index(parameter.of)
        listed = own.task.features[at]
        attribute = (listed.each or ())[listed.identity()]
        rows = own.state[at] if isinstance(own.state[at], tuple) else ()
        if (row := listed.identified(rows, attribute.read(_no_flag(given)))) is None:
            raise InputError(f"none of the {parameter.of} has the {attribute.name} {given!r:.40}")
        return row


def _no_flag(given: Any) -> Any:
    """Python would take YAML's `true` for the number 1."""
    parts = given.values() if isinstance(given, Mapping) else given if is_list(given) else [given]
    if any(isinstance(part, bool) for part in parts):
        raise InputError(f"expected no true or false here, got {given!r:.40}")
    return given

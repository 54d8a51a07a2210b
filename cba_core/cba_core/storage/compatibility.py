"""Keeps stored demonstrations from being read against a task that they were not given for."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cba_core.config.session import Session
from cba_core.config.skill_files import as_primitives
from cba_core.errors import InputError, about
from cba_core.kinds import units
from cba_core.storage.log import Log
from cba_core.storage.meaning import Meaning, check_meanings, encoders_of, meanings_of, stored_meanings
from cba_core.storage.store import Store
from cba_core.task import Task
from cba_core.task.expressions import Expression
from cba_core.task.feature import Feature
from cba_core.task.formats import FIRST_FORMAT
from cba_core.task.parameter import Parameter
from cba_core.task.statements import Statement

# Resuming keeps these options. The body is not among them: hardware must be asked for every time.
REMEMBERED = ("robots", "policy", "method", "seed", "labels")
_MEANING = ("categories", "unit", "unseen", "compute", "capacity", "image", "type", "point", "orientation")


def changed_meaning(stored: Task, given: Task) -> str:
    """Return the first change that would make another policy of the same demonstrations. Order is no such change."""
    if set(stored.names) != set(given.names):
        return f"the features were {', '.join(stored.names)} and are now {', '.join(given.names)}"
    if gone := [action for action in stored.actions if action not in given.actions]:
        return f"the action {gone[0]!r} is gone"
    for old in stored.features:
        new = given.features[given.index(old.name)]
        # A count's range grows with the fleet, and its numbers mean the same.
        if change := _changed(old, new, *_MEANING, *(() if old.is_count else ("range",))):
            return change
    for action in stored.actions:
        then, now = (task.action(action).parameters for task in (stored, given))
        if len(then) != len(now) or not all(map(_same_parameter, then, now)):
            return f"the parameters of {action!r} were {_in_words(then)} and are now {_in_words(now)}"
    if (before := _symmetries(stored)) != (after := _symmetries(given)):
        return f"the symmetries were {before or 'none'} and are now {after or 'none'}"
    return ""


def outgrown(stored: Task, given: Task) -> str:
    """Return what `changed_meaning` does, but features and actions may have been added."""
    grown = set(stored.names) <= set(given.names) and set(stored.actions) <= set(given.actions)
    return changed_meaning(stored, given.restricted(stored.names, stored.actions) if grown else given)


def difference(one: Task, other: Task) -> str:
    """Return what keeps two running nodes from working together: their messages hold states in the task's order."""
    if change := changed_meaning(one, other):
        return change
    for key, kind in (("names", "features"), ("actions", "actions")):
        if getattr(one, key) != getattr(other, key):
            return (
                f"the {kind} were {', '.join(getattr(one, key))} and are now {', '.join(getattr(other, key))}"
            )
    pairs = zip(one.features, other.features, strict=True)
    return next(filter(None, (_changed(*pair, "range", "encoder") for pair in pairs)), "")


def changed_scale(old: Feature, new: Feature) -> str:
    """Return why the numbers of one feature may mean something else as the other's, if they may."""
    if old.each and new.each:
        before = {one.name: one for one in old.each}
        if missing := [one.name for one in new.each if one.name not in before]:
            return f"the objects of {old.name!r} had no {missing[0]!r}"
        changes = (changed_scale(before[one.name], one) for one in new.each)
        if change := next(filter(None, changes), ""):
            return f"in {old.name!r}, {change}"
        return _changed(old, replace(new, each=old.each, position=None), "compute", "type")
    keys = ["compute", "image", "type", "point", "orientation"]
    # A marker that has gone would be read as a measurement.
    if old.unseen is not None:
        keys.append("unseen")
    if (old.unit and new.unit) or old.point:
        keys.append("unit")
    # Without units, a wider range cannot be told from another scale.
    elif not old.is_count and None not in (*old.range, *new.range):
        keys.append("range")
    return _changed(old, new, *keys)


def _same_parameter(old: Parameter, new: Parameter) -> bool:
    keys = ("name", "range", "categories", "of", "orientation", "moves")
    return (
        all(getattr(old, key) == getattr(new, key) for key in keys)
        and units.factor(old.kind.unit, new.kind.unit) == 1
    )


def _in_words(parameters: Sequence[Parameter]) -> str:
    return ", ".join(map(str, parameters)) or "none"


def _changed(old: Feature, new: Feature, *keys: str) -> str:
    # A stored object is a row, so here the order counts.
    were, are = (", ".join(one.name for one in feature.each or ()) for feature in (old, new))
    if were != are:
        return f"each object of {old.name!r} had {were or 'nothing'} and now has {are or 'nothing'}"
    for one, other in zip(old.each or (), new.each or (), strict=True):
        if change := _changed(one, other, *keys):
            return f"in {old.name!r}, {change}"
    for key in keys:
        if (before := getattr(old, key)) != (after := getattr(new, key)):
            if key == "unit" and units.factor(old.kind.unit, new.kind.unit) == 1:
                continue
            if key == "range":
                return f"the range of {old.name!r} was {old.range_text} and is now {new.range_text}"
            return f"the {key} of {old.name!r} was {before!r} and is now {after!r}"
    return ""


def _symmetries(task: Task) -> str:
    """Return them in words that do not depend on the order in which they were written."""
    described = set()
    for symmetry in task.symmetries:
        pairs = [*symmetry.features, *symmetry.actions]
        parts = [f"swap {' and '.join(sorted(pair))}" for pair in pairs]
        parts += [f"negate {name}" for name in symmetry.negate]
        for name, values in symmetry.values.items():
            feature = task.features[task.index(name)]
            swaps = (sorted(str(feature.decode(feature.encode(value))) for value in pair) for pair in values)
            parts += [f"swap {' and '.join(pair)} in {name}" for pair in swaps]
        described.add(f"({', '.join(sorted(parts))})")
    return ", ".join(sorted(described))


def remembered(store: Store) -> dict[str, Any]:
    """Return the options that resuming keeps. A folder may come from a stranger, so none of them names code to run."""
    options = store.get("overrides", {})
    return {key: options[key] for key in REMEMBERED if key in options and not _names_code(options[key])}


def _names_code(value: Any) -> bool:
    return isinstance(value, str) and ":" in value


def check_resumable(store: Store, session: Session) -> list[str]:
    """Refuse a session that contradicts the store. Return what to say of the changes that were accepted."""
    stored, recipe = store.tasks(), store.get("recipe", session.recipe)
    changes = [outgrown(stored[name], task) for name, task in session.taught.items() if name in stored]
    if recipe["policy"] != session.policy:
        changes.append(f"the policy was {recipe['policy']} and is now {session.policy}")
    if _names_code(method := store.get("overrides", {}).get("method")) and "method" not in session.overrides:
        raise InputError(f"{store.folder}: it was run with --method {method}; give --method again")
    if stored and not stored.keys() & session.policies.keys():
        changes.append(f"it taught {', '.join(stored)}, not {', '.join(session.policies)}")
    if change := next(filter(None, changes), ""):
        with about(str(store.folder)):
            raise InputError(
                f"cannot resume: {change}. Nothing was changed. "
                f"To carry its demonstrations into a new session, use another --out and --from {store.folder}"
            )
    with about(str(store.folder)):
        for name in stored.keys() & session.policies.keys() if store.revision else ():
            _check_newly_wrapping(stored[name], session.policies[name], store)
        taught = stored_meanings(store) if store.revision else {}
        return check_meanings(taught, _meanings(session), session.accept_changes)


def _check_newly_wrapping(stored: Task, given: Task, store: Store) -> None:
    """No number wrapped in the first format. Refuse a guess that one does, if that would change a statement."""
    if stored.format != FIRST_FORMAT:
        return
    told = Log(store.entries()).told(stored)
    statements: list[Statement] = [*told.rules, *told.definitions]
    sums = [Expression(one.text) for one in statements if re.search(r"[-+]|abs", one.text)]
    for feature in given.features:
        guessed = [one for one in feature.each or [feature] if one.kind.period and one.wraps is None]
        if guessed and (changed := next((one for one in sums if feature.name in one.names), None)):
            raise InputError(
                f"{guessed[0].name!r} would now wrap as an angle, which may change the meaning of "
                f"`{changed.text}`. Give it 'wraps: false' to keep that meaning, or 'wraps: true'"
            )


def _meanings(session: Session) -> dict[str, Meaning]:
    encoders = encoders_of(session)
    return {policy: meaning | encoders[policy] for policy, meaning in meanings_of(session).items()}


def drivers_of(session: Session) -> dict[str, dict[str, Any]]:
    """Return what it takes to read a recording of each robot, when the session file is not at hand."""
    return {
        robot.name: {"driver": robot.driver, "address": robot.address, "options": robot.driver_options}
        for robot in session.robots
        if robot.driver
    }


def register_session(store: Store, session: Session) -> None:
    """Record what the session teaches, unless that contradicts what the store already holds."""
    check_resumable(store, session)
    kept: dict[str, Any] = {key: session.overrides[key] for key in REMEMBERED if key in session.overrides}
    taught = stored_meanings(store)
    store.set_tasks(session.taught)
    store.set(
        meanings=taught | {name: taught.get(name, {}) | now for name, now in _meanings(session).items()},
        robots=store.get("robots", {}) | session.robot_policies,
        skills={session.policy_of(robot.name): as_primitives(robot.skills) for robot in session.robots},
        skill_files={name: str(skill.path) for name, skill in session.skills.items()},
        recipe=session.recipe,
        domain=session.domain,
        drivers=store.get("drivers", {}) | drivers_of(session),
        labels=store.get("labels", {}) | dict(session.labels),
        overrides=store.get("overrides", {}) | kept,
    )

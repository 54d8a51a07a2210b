"""Reads the tasks that earlier versions stored, so that they keep the meaning that they had.

In the first format no number wrapped, and a list's objects always had a position, which was guessed if need be.
A definition that could not be worked out only had no value, so it did not make a `never` rule hold.
Two objects with the same attributes were equal, and so were two unseen values in lists that were compared.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from cba_core.errors import InputError
from cba_core.kinds.angle import whole_turn
from cba_core.kinds.declaration import Declaration
from cba_core.kinds.objects import AXES, DISTANCES, placing

FIRST_FORMAT, FORMAT = 1, 2


def upgraded(task: Mapping[str, Any]) -> dict[str, Any]:
    """Return a stored task with all that its format left unsaid."""
    if task.get("format", FIRST_FORMAT) > FORMAT:
        raise InputError("its task was written by a newer cba; upgrade cba to open it")
    if "format" in task:
        return dict(task)
    features = list(map(_feature, task["features"]))
    actions = list(map(_action, task["actions"]))
    return {**task, "features": features, "actions": actions, "format": FIRST_FORMAT}


def first_position(attributes: Sequence[Declaration]) -> tuple[int, ...]:
    """Return the attributes that placed an object in the first format."""
    names = [attribute.name.casefold() for attribute in attributes]
    distance = [at for at, name in enumerate(names) if name in DISTANCES][:1]
    axes = [at for at, name in enumerate(names) if name in AXES]
    measured = [at for at, attribute in enumerate(attributes) if attribute.categories is None][:1]
    return tuple(distance or axes or measured or [0])


def _action(action: Any) -> Any:
    if not isinstance(action, Mapping):
        return action
    return {**action, "parameters": list(map(_straight, action.get("parameters", ())))}


def _feature(feature: Mapping[str, Any]) -> dict[str, Any]:
    if not feature.get("each"):
        return _straight(feature)
    each = list(map(_straight, feature["each"]))
    attributes = [Declaration(**one) for one in each]
    places = first_position(attributes)
    position = None if places == placing(attributes) else [attributes[at].name for at in places]
    return {"position": position, **_typed(feature), "each": each}


def _straight(declared: Mapping[str, Any]) -> dict[str, Any]:
    typed = _typed(declared)
    return {"wraps": False, **typed} if whole_turn(Declaration(**typed)) else typed


def _typed(declared: Mapping[str, Any]) -> dict[str, Any]:
    """Return a declaration with the types that are now checked, where a program could give others."""
    typed = dict(declared)
    for key, value in declared.items():
        if key in ("unit", "label", "encoder") and value is not None:
            typed[key] = str(value or "")
        elif key in ("words", "sides") and value is not None:
            typed[key] = list(map(str, value))
        elif key == "tolerance" and isinstance(value, str):
            typed[key] = float(value)
        elif key == "capacity" and not isinstance(value, int | float):
            typed[key] = None
    return typed

"""Works out a new feature from a row of old ones, in the one expression language."""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from cba_core.errors import InputError
from cba_core.kinds.possible import Anything, Items, Possible, Record, Scalar
from cba_core.kinds.values import UNRECORDED
from cba_core.storage.cells import NUMBER
from cba_core.storage.tables import PREFIX
from cba_core.task import Task
from cba_core.task.checking import check_value
from cba_core.task.expressions import Expression
from cba_core.task.feature import Feature
from cba_core.task.functions import is_missing


def check_derivation(expression: Expression, taught: Task) -> None:
    """Refuse an expression that makes no sense for the features that the lessons have."""
    scope = {feature.name: _recorded(feature.kind.possible()) for feature in taught.features}
    untyped = [name for name in expression.names if name == UNRECORDED or name.startswith(PREFIX)]
    check_value(expression.text, dict.fromkeys(untyped, Anything()) | scope)


def _recorded(possible: Possible) -> Possible:
    """Return what a recorded value can be. It may lie outside its range, and an expression may bring it back."""
    if isinstance(possible, Items) and isinstance(possible.item, Record):
        attributes = {name: _recorded(one) for name, one in possible.item.attributes.items()}
        return replace(possible, item=Record(attributes))
    if isinstance(possible, Scalar) and possible.options is None and not possible.period:
        return replace(possible, low=-math.inf, high=math.inf)
    return possible


def derived_cell(
    expression: Expression,
    cells: Mapping[str, str],
    new: Feature,
    taught: Task | None,
    markers: Mapping[str, Any],
) -> str:
    """Return the cell of a new feature. What was unrecorded stays so, and what was unseen gets the new marker."""
    used = {name: cells[name] for name in expression.names if name in cells}
    if UNRECORDED in used.values():
        return UNRECORDED
    names = {name: _without_markers(name, _known(name, cell, taught), markers) for name, cell in used.items()}
    # Without its task, a column such as `front-left` is known only now.
    _check_names(expression, tuple(cells))
    value = _marked(expression({UNRECORDED: UNRECORDED} | names), new)
    return json.dumps(value) if isinstance(value, list) else str(value)


@lru_cache(64)
def _check_names(expression: Expression, columns: tuple[str, ...]) -> None:
    check_value(expression.text, dict.fromkeys([*columns, UNRECORDED], Anything()))


def _known(name: str, cell: str, taught: Task | None) -> Any:
    if taught and name in taught.names:
        feature = taught.features[taught.index(name)]
        return feature.known(feature.read(cell))
    if NUMBER.fullmatch(cell):
        return float(cell.replace(",", "."))
    with suppress(json.JSONDecodeError, RecursionError):
        return json.loads(cell) if cell.startswith("[") else cell
    return cell


def _without_markers(name: str, value: Any, markers: Mapping[str, Any]) -> Any:
    """An export says which values stand for "not seen"."""
    if isinstance(value, list):
        return [_without_markers(name, item, markers) for item in value]
    if isinstance(value, dict):
        return {key: _without_markers(f"{name}.{key}", item, markers) for key, item in value.items()}
    return math.nan if name in markers and value == markers[name] else value


def _marked(value: Any, feature: Feature) -> Any:
    if feature.each and isinstance(value, list):
        return [_marked_object(item, feature) for item in value]
    if not is_missing(value):
        return int(value) if isinstance(value, bool) else value
    if feature.unseen is None:
        raise InputError(
            f"it has no value where something was not seen. Give {feature.name!r} an 'unseen' value, "
            "or say what it is there, as in: x if seen(x) else 0"
        )
    return feature.write(feature.unseen)


def _marked_object(item: Any, feature: Feature) -> Any:
    attributes = feature.each or ()
    if isinstance(item, Mapping):
        return {one.name: _marked(item[one.name], one) for one in attributes if one.name in item}
    if isinstance(item, list) and len(item) == len(attributes):
        return list(map(_marked, item, attributes))
    return item

"""Takes states as programs have them: lists, dicts, named tuples, arrays and pandas rows."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from cba_core.errors import InputError
from cba_core.kinds.objects import Objects, Rows
from cba_core.kinds.values import State, Unrecorded
from cba_core.task.feature import Feature


def as_state(features: Sequence[Feature], given: Any) -> State:
    """Values that have names are taken by name, and others in order."""
    values, named = _values(features, given)
    pairs = zip(features, values, strict=True)
    return tuple([feature.read(value) if named else feature.encode(value) for feature, value in pairs])


def lists_in(features: Sequence[Feature], given: Any) -> dict[str, Rows]:
    """Return the objects of each list in a state, in the order in which they were given."""
    values, named = _values(features, given)
    return {
        feature.name: () if isinstance(value, Unrecorded) else feature.kind.as_given(value, read=named)
        for feature, value in zip(features, values, strict=True)
        if isinstance(feature.kind, Objects)
    }


def _values(features: Sequence[Feature], given: Any) -> tuple[Sequence[Any], bool]:
    """Return what was given for each feature, and whether it was given by name."""
    if type(given) not in (tuple, list):
        record = getattr(getattr(given, "dtype", None), "names", None)
        listed = isinstance(given, Iterable) and getattr(given, "ndim", 1) == 1
        if isinstance(given, str | bytes | set | frozenset) or not (listed or record):
            raise InputError(f"expected a state as a list or a dict of values, got {given!r}")
        keys = given.keys() if hasattr(given, "keys") else record or getattr(given, "_fields", ())
        labels, values = list(map(str, keys)), list(given.values() if isinstance(given, Mapping) else given)
        if isinstance(given, Mapping) or _are_names(labels, features, given):
            return [values[_place(feature.name, labels)] for feature in features], True
        given = values
    if len(given) != len(features):
        names = ", ".join(feature.name for feature in features)
        raise InputError(f"expected a state of {len(features)} values ({names}), got {len(given)}")
    return given, False


def state_rows(rows: Any) -> list[Any]:
    """Return each state of a list, an array or a DataFrame, as it was given."""
    if hasattr(rows, "iterrows"):
        rows = (row for _, row in rows.astype(object).iterrows())
    if isinstance(rows, str | Mapping) or not isinstance(rows, Iterable):
        raise InputError(f"expected a list of states, got {rows!r}")
    return list(rows)


def _are_names(labels: list[str], features: Sequence[Feature], given: Any) -> bool:
    """pandas numbers the values that were given no names, and a tuple's fields may be its own affair."""
    if any(feature.name in labels for feature in features):
        return True
    return not isinstance(given, tuple) and labels != [str(place) for place in range(len(labels))]


def _place(name: str, labels: list[str]) -> int:
    if labels.count(name) != 1:
        raise InputError(f"expected one value named {name!r}, got {', '.join(labels) or 'none'}")
    return labels.index(name)

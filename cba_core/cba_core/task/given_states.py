"""Takes states as programs have them: lists, dicts, named tuples, arrays and pandas rows."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from cba_core.errors import InputError
from cba_core.kinds.values import State
from cba_core.task.feature import Feature


def as_state(features: Sequence[Feature], given: Any) -> State:
    """Values that have names are taken by name, and others in order."""
    if type(given) not in (tuple, list):
        record = getattr(getattr(given, "dtype", None), "names", None)
        listed = isinstance(given, Iterable) and getattr(given, "ndim", 1) == 1
        if isinstance(given, str | bytes | set | frozenset) or not (listed or record):
            raise InputError(f"expected a state as a list or a dict of values, got {given!r}")
        keys = given.keys() if hasattr(given, "keys") else record or getattr(given, "_fields", ())
        labels, values = list(map(str, keys)), list(given.values() if isinstance(given, Mapping) else given)
        if isinstance(given, Mapping) or _are_names(labels, features, given):
            return tuple(f.read(values[_place(f.name, labels)]) for f in features)
        given = values
    if len(given) != len(features):
        names = ", ".join(feature.name for feature in features)
        raise InputError(f"expected a state of {len(features)} values ({names}), got {len(given)}")
    return tuple([feature.encode(value) for feature, value in zip(features, given, strict=True)])


def as_states(features: Sequence[Feature], rows: Any) -> list[State]:
    if hasattr(rows, "iterrows"):
        rows = (row for _, row in rows.astype(object).iterrows())
    if isinstance(rows, str | Mapping) or not isinstance(rows, Iterable):
        raise InputError(f"expected a list of states, got {rows!r}")
    return [as_state(features, row) for row in rows]


def _are_names(labels: list[str], features: Sequence[Feature], given: Any) -> bool:
    """pandas numbers the values that were given no names, and a tuple's fields may be its own affair."""
    if any(feature.name in labels for feature in features):
        return True
    return not isinstance(given, tuple) and labels != [str(place) for place in range(len(labels))]


def _place(name: str, labels: list[str]) -> int:
    if labels.count(name) != 1:
        raise InputError(f"expected one value named {name!r}, got {', '.join(labels) or 'none'}")
    return labels.index(name)

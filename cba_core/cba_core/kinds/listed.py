"""A list of objects as an expression gets it, which can also be read by column."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cba_core.arrays import Array

_NUMBERS = frozenset(
    {float, int, bool}
)  # These very types, since a subclass such as an angle has its own sums.


class Columns(NamedTuple):
    """Holds a list's objects, and each of their attributes, as arrays that lie along one of two axes."""

    objects: Array
    attributes: dict[str, Array]


class Listed(list[dict[str, Any]]):
    """Holds the objects of one state. No value may change once an expression has read them."""

    @cached_property
    def by_axis(self) -> tuple[Columns, Columns]:
        """Its columns for an outer loop, and those for an inner one."""
        objects = packed(self)
        attributes = {name: packed(one[name] for one in self) for name in self[0]}
        return (
            Columns(objects[:, None], {name: column[:, None] for name, column in attributes.items()}),
            Columns(objects[None], {name: column[None] for name, column in attributes.items()}),
        )

    def __reduce__(self) -> Any:
        """Leave the arrays out of a copy."""
        return Listed, (list(self),)

    @cached_property
    def has_missing(self) -> bool:
        return any(value != value for one in self for value in one.values())


def packed(given: Iterable[Any]) -> Array:
    """Return the values as an array of truths or of floats if they all are such, and otherwise as they are."""
    values = list(given)
    types = set(map(type, values))
    return np.fromiter(
        values, bool if types == {bool} else float if types <= _NUMBERS else object, len(values)
    )

"""A list of objects as an expression gets it, which can also be read by column."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cba_core.arrays import Array

_NUMBERS = frozenset(
    {float, int, bool}
)  # These very types, since a subclass such as an angle has its own sums.


class Item(dict[str, Any]):
    """One object of the list `of`. It equals only the object at the same `place` there, however alike another is.

    With anything that is not of that list, it is compared by its attributes.
    """

    __slots__ = ("of", "place")
    of: str
    place: int

    @classmethod
    def at(cls, of: str, place: int, attributes: Mapping[str, Any]) -> "Item":
        item = cls(attributes)
        item.of, item.place = of, place
        return item

    def __eq__(self, other: object) -> bool:
        if type(other) is Item and other.of == self.of:
            return other.place == self.place
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other


class Columns(NamedTuple):
    """Holds a list's objects, their places and each of their attributes, as arrays that lie along one of two axes."""

    of: str
    objects: Array
    places: Array
    attributes: dict[str, Array]


class Listed(list[Item]):
    """Holds the objects of one state. No value may change once an expression has read them."""

    @classmethod
    def named(cls, name: str, objects: Iterable[Mapping[str, Any]]) -> "Listed":
        return cls([Item.at(name, place, one) for place, one in enumerate(objects)])

    def by_value(self) -> "Listed":
        """Return a list in which objects with the same attributes count as one and the same."""
        places: dict[tuple[Any, ...], int] = {}
        return Listed(Item.at(one.of, places.setdefault(tuple(one.values()), one.place), one) for one in self)

    @cached_property
    def by_axis(self) -> tuple[Columns, Columns]:
        """Its columns for an outer loop, and those for an inner one."""
        objects, places = packed(self), np.array([one.place for one in self])
        attributes = {name: packed(one[name] for one in self) for name in self[0]}

        def along(axis: Any) -> Columns:
            turned = {name: column[axis] for name, column in attributes.items()}
            return Columns(self[0].of, objects[axis], places[axis], turned)

        return along(np.s_[:, None]), along(np.s_[None])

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

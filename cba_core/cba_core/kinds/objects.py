"""A list of like things. A state holds it as a tuple of rows, the nearest first, so its order changes nothing."""

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cba_core import limits
from cba_core.arrays import Array
from cba_core.errors import InputError, about, unknown
from cba_core.kinds import units
from cba_core.kinds.declaration import Declaration
from cba_core.kinds.kind import RANGE_SHARE, Kind
from cba_core.kinds.listed import Listed
from cba_core.kinds.matching import widest_gap
from cba_core.kinds.possible import Items, Possible, Record
from cba_core.kinds.values import is_list

Rows = tuple[tuple[float, ...], ...]
IDENTITIES = ("id", "name", "frame")  # An attribute with such a name tells an object from the others.
_SLOTS = 8  # the nearest, which a model that takes only numbers gets if the feature sets no `most`
DISTANCES = ("distance", "dist", "range", "d")
_COORDINATES = ("x", "y", "z", "dx", "dy", "dz")
AXES = (*_COORDINATES, "row", "col", "column", "ahead", "left", "lane")
_FROM_THE_ROBOT = {"ahead", "left", "dx", "dy", "dz", *DISTANCES}  # by their very name
_OF_THE_ROBOT = ("", "my_", "own_", "self_", "robot_", "ego_", "agent_", "pos_", "position_")
_HEADINGS = ("yaw", "heading", "theta")
# Beside an `x`, these are likely to be speeds.
_DIRECTIONS = ("forward", "lateral", "longitudinal", "east", "north")


def placing(attributes: Sequence[Declaration]) -> tuple[int, ...]:
    """Return the attributes whose names say where an object is: its distance, or else its axes, or else none."""
    names = {at: one.name.casefold() for at, one in enumerate(attributes) if _may_be_a_length(one)}
    distance = [at for at, name in names.items() if name in DISTANCES][:1]
    axes = AXES if set(names.values()) & set(_COORDINATES) else (*AXES, *_DIRECTIONS)
    return tuple(distance or [at for at, name in names.items() if name in axes])


def origin_of(kind: "Objects", features: Sequence[Any]) -> tuple[int, ...]:
    """Return the features that say where the robot is on a list's axes, or none if it lies where they begin."""
    plain = {f.name.casefold(): at for at, f in enumerate(features) if f.kind.continuous}
    axes = [kind.names[at].casefold() for at in kind.placing]
    for prefix in _OF_THE_ROBOT if _FROM_THE_ROBOT.isdisjoint(axes) else ():
        if all(prefix + axis in plain for axis in axes):
            return tuple(plain[prefix + axis] for axis in axes)
    return ()


def _may_be_a_length(attribute: Declaration) -> bool:
    unit = units.unit_named(attribute.unit)
    worded = any(isinstance(category, str) for category in attribute.categories or ())
    return not worded and not attribute.wraps and (unit is None or unit.quantity == units.LENGTH)


class Objects(Kind):
    """A list of objects with the attributes in `each`. `placing` has those that say where one is, if any do."""

    def __init__(self, feature: Declaration) -> None:
        super().__init__(feature)
        self.attributes, self.most = tuple(feature.each or ()), feature.most or limits.OBJECTS
        if not all(isinstance(one, Declaration) for one in self.attributes):
            raise InputError("each: expected a list of features")
        self.names = [one.name for one in self.attributes]
        limits.check_names("attribute", self.names, limits.ATTRIBUTES)
        if any(
            not one.kind.numeric or not (one.source == "private" or one.remembers) for one in self.attributes
        ):
            raise InputError("each: an object's attributes are plain numbers or categories")
        if not isinstance(self.most, int) or not 1 <= self.most <= limits.OBJECTS or feature.most == 0:
            raise InputError(f"most: expected a whole number from 1 to {limits.OBJECTS}")
        self.placing = (
            placing(self.attributes) if feature.position is None else self._stated(feature.position)
        )

    @cached_property
    def axes(self) -> tuple[int, ...]:
        """The attributes that are an object's coordinates, or none if it has no point."""
        names = [name.casefold() for name in self.names]
        if self.feature.position is not None and len(self.placing) in (2, 3):
            return self.placing
        if {"x", "y"} <= set(names):
            return tuple(names.index(axis) for axis in "xyz" if axis in names)
        return ()

    @cached_property
    def heading(self) -> int | None:
        """The attribute that says which way an object faces, if one does."""
        return next((at for at, name in enumerate(self.names) if name.casefold() in _HEADINGS), None)

    def _stated(self, position: Sequence[str]) -> tuple[int, ...]:
        for name in position:
            if name not in self.names:
                raise InputError(f"position: {unknown('attribute', name, self.names)}")
        if len(set(position)) < len(position):
            raise InputError("position: an attribute is listed twice")
        places = tuple(map(self.names.index, position))
        if angles := [self.names[at] for at in places if self.attributes[at].kind.period]:
            raise InputError(f"position: {angles[0]!r} is an angle; name the object's distance, or its axes")
        return places

    def check(self, given: Any) -> Rows:
        return self.nearest_first(self.as_given(given, read=False))

    def read(self, given: Any) -> Rows:
        return self.nearest_first(self.as_given(given, read=True))

    def as_given(self, given: Any, read: bool) -> Rows:
        """Return the rows in the order in which they were given. A list to `read` comes from a file."""
        if not read:
            return self._rows(given, [one.kind.check for one in self.attributes])
        try:
            listed = json.loads(given) if isinstance(given, str) else given
        except (json.JSONDecodeError, RecursionError):
            raise InputError(f"expected a list as JSON, got {given!r:.60}") from None
        return self._rows(listed, [one.kind.read for one in self.attributes])

    def _rows(self, given: Any, takes: Sequence[Callable[[Any], float]]) -> Rows:
        if not is_list(given):
            raise InputError(f"expected a list of objects, got {given!r:.40}")
        listed = given.to_dict("records") if hasattr(given, "to_dict") else list(given)
        if len(listed) > self.most:
            raise InputError(f"expected at most {self.most} objects, got {len(listed)}; raise its 'most'")
        return tuple([self._row(item, takes) for item in listed])

    def _row(self, item: Any, takes: Sequence[Callable[[Any], float]]) -> tuple[float, ...]:
        if isinstance(item, Mapping):
            item = [item[name] for name in self.names if name in item]
        if not is_list(item) or len(item) != len(takes):
            raise InputError(f"expected each object to have {', '.join(self.names)}, got {item!r:.60}")
        try:
            return tuple([take(value) for take, value in zip(takes, item, strict=True)])
        except InputError:
            with about(f"the object {list(item)!r:.60}"):
                raise

    def nearest_first(self, rows: Iterable[tuple[float, ...]]) -> Rows:
        """Return the rows in the order in which a state holds them. With no position, that order means nothing."""
        return tuple(sorted(rows, key=lambda row: (math.hypot(*[row[at] for at in self.placing]), row)))

    def write(self, value: Rows) -> str:
        return json.dumps(self.decode(value))

    def meaning(self) -> dict[str, Any]:
        each = [one.kind.meaning() for one in self.attributes]
        return super().meaning() | {"each": each, "position": [self.names[at] for at in self.placing]}

    def gap(self, one: Rows, other: Rows) -> float:
        """The objects are paired one to one, and the lists differ as much as the pair that differs most."""
        if one == other or len(one) != len(other):
            return float(one != other)
        return widest_gap(self.apart(one, other))

    def apart(self, ones: Rows, others: Rows) -> Array:
        """Return how much each two objects differ, where RANGE_SHARE is as much as an attribute's kind tolerates."""
        widest = np.zeros((len(ones), len(others)))
        for attribute, mine, theirs in zip(
            self.attributes, np.transpose(ones), np.transpose(others), strict=True
        ):
            kind = attribute.kind
            gaps = kind.gaps(mine, theirs)
            sizes = np.abs(mine), np.abs(theirs)
            own, other = (np.array([kind.tolerance(size, 0.0) for size in some.tolist()]) for some in sizes)
            tolerances = np.where(sizes[0][:, None] <= sizes[1], own[:, None], other)
            with np.errstate(divide="ignore", invalid="ignore"):
                shares = gaps > 0 if attribute.name in IDENTITIES else gaps * RANGE_SHARE / tolerances
            widest = np.fmax(widest, shares)
        return np.minimum(widest, 1.0)

    def coarse(self, value: Rows) -> object:
        return tuple(
            tuple(f.kind.coarse(x) for f, x in zip(self.attributes, row, strict=True)) for row in value
        )

    def decode(self, value: Rows) -> list[dict[str, Any]]:
        return [
            {f.name: f.kind.decode(x) for f, x in zip(self.attributes, row, strict=True)} for row in value
        ]

    def known(self, value: Rows) -> Listed:
        reads = [(one.name, one.kind.known) for one in self.attributes]
        objects = ({name: known(x) for (name, known), x in zip(reads, row, strict=True)} for row in value)
        return Listed.named(self.feature.name, objects)

    @property
    def record(self) -> Record:
        """What an expression may assume of one object."""
        return Record({one.name: one.kind.possible() for one in self.attributes}, self.feature.name)

    def possible(self) -> Possible:
        return Items(self.record, 0, self.most, ordered=bool(self.placing))

    def describe(self, value: Rows) -> str:
        if not value:
            return "none"
        return f"{len(value)}, {'the nearest' if self.placing else 'one'} with {self.describe_one(value[0])}"

    def describe_one(self, row: tuple[float, ...]) -> str:
        return ", ".join(f"{f.title} {f.describe(x)}" for f, x in zip(self.attributes, row, strict=True))

    @property
    def columns(self) -> Sequence[str]:
        slots = range(1, self._slots + 1)
        return ["count", *(f"{slot}.{name}" for slot in slots for name in self._object_columns)]

    @cached_property
    def _object_columns(self) -> list[str]:
        return [one.name + part for one in self.attributes for part in one.kind.columns]

    @property
    def _slots(self) -> int:
        return min(self.feature.most or _SLOTS, 100 // len(self._object_columns))

    def numbers(self, value: Rows) -> Sequence[float]:
        cells = (cell for row in value[: self._slots] for cell in zip(self.attributes, row, strict=True))
        flat = [number for attribute, x in cells for number in attribute.kind.numbers(x)]
        return [len(value), *flat, *[0.0] * (self._slots * len(self._object_columns) - len(flat))]

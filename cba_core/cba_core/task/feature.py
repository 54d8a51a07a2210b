"""One value in a state."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import compress
from typing import Any

from cba_core import limits
from cba_core.errors import InputError, about, unknown
from cba_core.kinds.choosing import kind_of
from cba_core.kinds.computed import EXPRESSION, Computed
from cba_core.kinds.declaration import Declaration
from cba_core.kinds.key_types import check_types
from cba_core.kinds.kind import Kind
from cba_core.kinds.number import Number
from cba_core.kinds.objects import IDENTITIES, Objects, Rows
from cba_core.kinds.values import UNRECORDED, Unrecorded, Word

SOURCES = ("private", "shared", "computed", "goal")


@dataclass(frozen=True)
class Feature(Declaration):
    """One thing that a robot senses. Its `kind` knows its values, any of which may also be unrecorded.

    Args:
        name: What states, files and expressions call it.
        low, high: The range of a number.
        categories: The words or numbers that it can be, if it is one of a few.
        unit: The unit of a number, such as `m` or `deg/s`.
        source: `private`, `shared` if teammates are told its value, or `goal` if whoever begins a job may give it.
        unseen: The value that a body reports for "not seen".
        compute: How it is worked out from teammates or from the past, if it is not sensed. An expression will do.
        capacity: The count at which there is no room for this robot.
        label, words, sides: What a teacher is shown for its name, its categories and its two signs.
        image, encoder: Whether it is a picture, and the model that encodes it.
        type: The name of a kind of your own.
        each, most: The attributes of the objects in a list, and how many objects it may have.
        wraps: Whether it is an angle that comes round. By default it is if its range is a whole turn.
        tolerance: How much two readings may differ and still show the same world.
        position: The attributes that say where an object is: its distance, or its axes.
        point: Its number of coordinates, 2 or 3, if it is a point. They are in metres unless it has a `unit`.
        orientation: What follows a point's coordinates: a `yaw` in radians, or a `quaternion` as x, y, z, w.
    """

    def __post_init__(self) -> None:
        limits.check_name("feature", self.name)
        if isinstance(self.position, str):
            object.__setattr__(self, "position", [self.position])
        if isinstance(self.compute, str):
            object.__setattr__(self, "compute", Computed(EXPRESSION, self.compute))
        if self.compute is not None:
            object.__setattr__(self, "source", "computed")
        with about(f"feature {self.name!r}"):
            check_types(self)
            if self.source not in SOURCES:
                raise InputError(unknown("source", self.source, SOURCES))
            if self.encoder and not self.image:
                raise InputError("only a picture has an encoder; add 'image: true'")
            if self.most is not None and self.each is None:
                raise InputError("only a list of objects has a 'most'; add 'each'")
            if self.position is not None and self.each is None:
                raise InputError("only a list of objects has a 'position'; add 'each'")
            if self.words is not None and len(self.words) != len(self.categories or ()):
                raise InputError("words: expected one for each of its categories")
            if self.sides is not None and len(self.sides) != 2:
                raise InputError("sides: expected two words, for below zero and above it")
            _ = self.kind
            if self.compute is not None:
                with about("compute"):
                    check_types(self.compute)
                self.compute.check(self.high, self.capacity)
                if (self.compute.op == "teammates") != (self.each is not None):
                    raise InputError("op 'teammates' needs 'each', and no other op takes it")
            elif self.source == "computed":
                raise InputError("a computed feature needs 'compute'")

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Feature":
        compute = data.get("compute") or None
        compute = Computed(**compute) if isinstance(compute, Mapping) else compute
        each = None if data.get("each") is None else list(map(cls.from_dict, data["each"]))
        return cls(**{**data, "compute": compute, "each": each})

    def __reduce__(self) -> Any:
        """Leave out the kind, which refers back to the feature and is made anew."""
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def kind(self) -> Kind:
        return kind_of(self)

    @cached_property
    def looks_back(self) -> bool:
        """Whether the robot's memory gives its value, or some attribute of its objects."""
        return self.remembers or any(one.remembers for one in self.each or ())

    @cached_property
    def as_sensed(self) -> "Feature":
        """The feature as a body reports it, which for a list is without the attributes that are remembered."""
        if not (self.each and self.looks_back):
            return self
        return replace(self, each=[one for one in self.each if not one.remembers])

    def sensed_part(self, value: Any) -> Any:
        """Return a value of a state as the body reported it."""
        if self.as_sensed is self or not isinstance(value, tuple):
            return value
        sensed = [not one.remembers for one in self.each or ()]
        return self.as_sensed.arranged(tuple(tuple(compress(row, sensed)) for row in value))

    def identity(self) -> int:
        """Return the place of the attribute by which a list's objects are known from one reading to the next."""
        for at, one in enumerate(self.each or ()):
            if one.name in IDENTITIES and not one.remembers:
                return at
        raise InputError(
            f"nothing tells the objects of {self.name!r} apart from one reading to the next; "
            "give them an attribute named 'id'"
        )

    def identified(self, rows: Rows, identity: float) -> tuple[float, ...] | None:
        """Return the object that has an identity, if any does. It is an error if several do."""
        at = self.identity()
        same = [row for row in rows if row[at] == identity]
        if len(same) > 1:
            attribute = (self.each or ())[at]
            raise InputError(
                f"{len(same)} of the {self.name} have the {attribute.name} {attribute.describe(identity)}, "
                "so they cannot be told apart"
            )
        return same[0] if same else None

    @property
    def codes(self) -> Mapping[Word, float]:
        return self.kind.codes

    @property
    def width(self) -> float:
        """The width of its declared range, or 0."""
        return self.kind.width if isinstance(self.kind, Number) else 0.0

    @property
    def stand_in(self) -> Unrecorded:
        """The value that it has in a state from before the task had this feature."""
        likely = (*self.codes.values(), self.unseen, self.low, self.high, 0.0)
        return Unrecorded(next(x for x in likely if x is not None))

    def encode(self, given: Any) -> Any:
        """Return the value for a state, from a body or a program. A category may be given by its code."""
        return self._taken(self.kind.check, given)

    def read(self, given: Any) -> Any:
        """Return the value for a state, from a person or a file."""
        return self._taken(self.kind.read, given)

    def _taken(self, take: Any, given: Any) -> Any:
        worded = isinstance(given, str) and given == UNRECORDED and given not in self.codes
        if worded or type(given) is Unrecorded:
            return self.stand_in
        try:
            return take(given)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None

    def arranged(self, value: Any) -> Any:
        """Return a value from a task that may place a list's objects differently, in this feature's order."""
        if isinstance(self.kind, Objects) and isinstance(value, tuple):
            return self.kind.nearest_first(value)
        return value

    def decode(self, value: Any) -> Any:
        return UNRECORDED if isinstance(value, Unrecorded) else self.kind.decode(value)

    def known(self, value: Any) -> Any:
        return math.nan if isinstance(value, Unrecorded) else self.kind.known(value)

    def write(self, value: Any) -> Word:
        """Return the value for a file, which `read` takes back."""
        return UNRECORDED if isinstance(value, Unrecorded) else self.kind.write(value)

    def describe(self, value: Any) -> str:
        return UNRECORDED if isinstance(value, Unrecorded) else self.kind.describe(value)

    def picture(self, value: Any) -> str:
        return "" if isinstance(value, Unrecorded) else self.kind.picture(value)

    def gap(self, one: Any, other: Any) -> float:
        missing = not self.kind.numeric and Unrecorded in (type(one), type(other))
        return 1.0 if missing else self.kind.gap(one, other)

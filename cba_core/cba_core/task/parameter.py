"""A value that an action takes: a number, a category, an object or a place."""

import re
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, cast

from cba_core import limits
from cba_core.errors import InputError, about, unknown
from cba_core.kinds.choosing import kind_of
from cba_core.kinds.declaration import Declaration
from cba_core.kinds.digits import in_full, rounded
from cba_core.kinds.key_types import check_types
from cba_core.kinds.kind import Kind
from cba_core.kinds.member import Member
from cba_core.kinds.number import Number, finite
from cba_core.kinds.objects import Objects, Rows
from cba_core.kinds.point import AXES, QUATERNION, Point
from cba_core.kinds.values import Word, is_list
from cba_core.task.choice import PARAMETER_NAME
from cba_core.task.feature import Feature

Lists = Mapping[str, Rows]  # the objects of each list in one state, in the order by which an index counts
_SIX_DIGITS = 1e-5  # Single precision, and the lessons in older files, round a value by up to this share.
_SLACK = 0.01  # A new value may pass a limit by at most this share of the tolerance.
# For the key that says which sort a parameter is, the others that it may have.
_KEYS = {
    "of": (),
    "categories": ("unit",),
    "point": ("low", "high", "tolerance", "unit", "orientation", "moves"),
    "": ("low", "high", "tolerance", "unit", "wraps"),
}


@dataclass(frozen=True)
class Parameter:
    """A value that an action takes. Its `kind` knows its values, as a feature's does.

    Args:
        name: What a choice calls it, in letters, digits and underscores.
        low, high: The range of a number, or the corners of the box in which a place has to lie.
        tolerance: How much two values may differ and count as the same. By default it is a tenth of a number's
            range, and 2 cm for a place.
        unit: Its unit, such as `m/s`.
        label: What a teacher is shown in place of the name.
        wraps: Whether it is an angle that comes round. By default it is if its range is a whole turn.
        categories: The words or numbers that it can be, if it is one of a few.
        of: The name of a list, if it is one of that list's objects.
        point: Its number of coordinates, 2 or 3, if it is a place.
        orientation: What follows a place's coordinates: a `yaw` in radians, or a `quaternion` as x, y, z, w.
        moves: The point feature that the action brings to the place, such as the hand.
    """

    name: str
    low: Any = None
    high: Any = None
    tolerance: float = 0.0
    unit: str = ""
    label: str = ""
    wraps: bool | None = None
    categories: Sequence[Word] | None = None
    of: str | None = None
    point: int | None = None
    orientation: str | None = None
    moves: str | None = None

    def __post_init__(self) -> None:
        limits.check_name("parameter", self.name)
        with about(f"parameter {self.name!r}"):
            if not re.fullmatch(PARAMETER_NAME, self.name):
                raise InputError("expected a name of letters, digits and underscores")
            check_types(self, besides=("low", "high"))  # A place has lists for these.
            self._check_keys()
            if self.point is not None:
                self._check_bounds()
            elif self.is_number:
                self._check_range()
            if self.of is None:
                _ = self.kind

    def _check_keys(self) -> None:
        sort = next((key for key in _KEYS if key and getattr(self, key) is not None), "")
        for one in fields(self):
            value = getattr(self, one.name)
            is_given = is_list(value) or value != one.default
            if is_given and one.name not in ("name", "label", sort, *_KEYS[sort]):
                raise InputError(f"{one.name!r} does not go with {repr(sort) if sort else 'a number'}")

    def _check_range(self) -> None:
        if self.low is None or self.high is None:
            raise InputError("expected its 'low' and 'high', or else 'categories', 'of' or 'point'")
        low, high, tolerance = map(finite, (self.low, self.high, self.tolerance))
        if not low < high or tolerance < 0:
            raise InputError("expected low to be under high, and a tolerance above 0")
        vars(self).update(low=low, high=high, tolerance=tolerance or (high - low) / 10)

    def _check_bounds(self) -> None:
        unbounded = Point(self._declared("point", "orientation", "unit", "tolerance"))
        axes = AXES[: unbounded.size]
        for key in ("low", "high"):
            corner = getattr(self, key)
            if not is_list(corner) or len(corner) != len(axes):
                raise InputError(
                    f"{key}: a place needs bounds, as a list of {', '.join(axes)}; got {corner!r:.40}"
                )
            vars(self)[key] = tuple(map(finite, corner))
        for axis, low, high in zip(axes, self.low, self.high, strict=True):
            if low > high:
                raise InputError(f"low is above high in {axis}")
        vars(self).update(tolerance=unbounded.within)

    def _declared(self, *keys: str) -> Declaration:
        declared = {key: getattr(self, key) for key in keys}
        if not self.tolerance:
            declared.pop("tolerance", None)
        return Declaration(self.name, label=self.label, **declared)

    @cached_property
    def kind(self) -> Kind:
        if self.of is not None:
            raise InputError(f"parameter {self.name!r} is an object of {self.of!r}, so it needs its task")
        if self.point is not None:
            return Point(self._declared("point", "orientation", "unit", "tolerance"), (self.low, self.high))
        return kind_of(self._declared("low", "high", "tolerance", "unit", "wraps", "categories"))

    def among(self, features: Mapping[str, Feature]) -> "Parameter":
        """Return the parameter as it is in a task with these features, or refuse it."""
        with about(f"parameter {self.name!r}"):
            if self.moves is not None:
                self._check_mover(features)
            if self.of is None:
                return self
            lists = {name: one.kind for name, one in features.items() if isinstance(one.kind, Objects)}
            if self.of not in lists:
                raise InputError(f"of: {unknown('list', self.of, lists)}")
        bound = copy(self)
        vars(bound)["kind"] = Member(self._declared(), lists[self.of])
        return bound

    def _check_mover(self, features: Mapping[str, Feature]) -> None:
        points = {name: one.kind for name, one in features.items() if isinstance(one.kind, Point)}
        if self.moves not in points:
            raise InputError(f"moves: {unknown('point', self.moves, points)}")
        if (size := points[self.moves].size) != self.point:
            raise InputError(f"moves: {self.moves!r} has {size} coordinates, and the place has {self.point}")

    @property
    def is_number(self) -> bool:
        """Whether it is a real value, and not a category, an object or a place."""
        return self.of is None and self.point is None and self.categories is None

    @property
    def number(self) -> Number:
        """The kind of a parameter that `is_number`."""
        return cast(Number, self.kind)

    @property
    def sample(self) -> Any:
        """A value in the middle of its range, or its first category. For an object it is a made-up one."""
        if isinstance(kind := self.kind, Member):
            return tuple(float(one.stand_in) for one in kind.objects.attributes)
        if isinstance(kind, Point):
            turn = (0, 0, 0, 1) if kind.orientation == QUATERNION else (0,) * bool(kind.orientation)
            return (*((low + high) / 2 for low, high in zip(self.low, self.high, strict=True)), *turn)
        return self.categories[0] if self.categories else (self.low + self.high) / 2

    def held(self, value: Any) -> Any:
        """Return the nearest number in its range."""
        with about(self.name):
            return self.kind.held(self.kind.check(value))

    def check(self, value: Any, stored: bool = False, lists: Lists | None = None) -> Any:
        """Return a value as a choice holds it, or refuse it.

        Args:
            value: What was given.
            stored: Whether it comes from a file or a message, where it may have been rounded.
            lists: The objects of the state, by which an index is read and an absent object is refused.
        """
        kind = self.kind
        with about(self.name):
            if isinstance(kind, Member) and lists is not None:
                return kind.row_of(value, lists[kind.objects.feature.name])
            chosen = kind.chosen(value)
            if self.low is None:
                return chosen
            rounding = _SIX_DIGITS * max(map(abs, [*self.low, *self.high] if self.point else self.range))
            slack = _SLACK * self.tolerance
            if kind.excess(chosen) > (rounding if stored and self.is_number else min(rounding, slack)):
                raise InputError(f"expected {self.range_text}, got {_written(chosen)}")
            return kind.held(chosen)

    @property
    def range(self) -> tuple[Any, Any]:
        return self.low, self.high

    @property
    def range_text(self) -> str:
        """What it may be, in words."""
        if self.of is not None or self.categories is not None:
            return f"one of {self.of or ', '.join(map(str, self.categories or ()))}"
        between = f"{_written(self.low)} to {_written(self.high)}"
        return f"a place from {between}" if self.point else between

    def __str__(self) -> str:
        text = f"{self.name} {'from' if self.is_number else 'as'} {self.range_text} {self.unit}".strip()
        extras = [self.orientation and f"with a {self.orientation}", self.moves and f"for {self.moves}"]
        return " ".join([text, *filter(None, extras)])

    def agrees(self, one: Any, other: Any, share: float = 1) -> bool:
        """Return whether two values count as the same, to within a `share` of the tolerance."""
        if self.categories is not None:
            return bool(one == other)
        return self.kind.gap(one, other) <= share * self.tolerance

    def known(self, value: Any) -> Any:
        """Return a choice's value as an expression gets it."""
        return value if self.categories is not None else self.kind.known(value)

    def given(self, value: Any, lists: Lists) -> Any:
        """Return a choice's value as a program gets it. An object is its index, or None if it is not there."""
        if isinstance(kind := self.kind, Member):
            rows = lists.get(kind.objects.feature.name)
            # A body does not list its teammates, so it is told what the one that is meant is like.
            return kind.decode(value) if rows is None else kind.find(value, rows)
        return kind.decode(kind.read(value))

    def describe(self, value: Any) -> str:
        """Return a value with the digits that the tolerance needs. A number has no unit here."""
        if not self.is_number:
            return self.kind.describe(self.kind.read(value))
        noise = abs(value) < _SIX_DIGITS * self.tolerance
        return rounded(0.0 if noise else value, 2, self.number.step())

    def meaning(self) -> dict[str, Any]:
        """Return all of it that can change what a robot does, as plain data."""
        return self.kind.meaning() | {"low": self.low, "high": self.high, "of": self.of, "moves": self.moves}


def _written(value: Any) -> str:
    return f"[{', '.join(map(in_full, value))}]" if isinstance(value, tuple) else in_full(value)

"""A list of like things. A state holds it as a tuple of rows, the nearest first, so its order changes nothing."""

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from cba_core import limits
from cba_core.errors import InputError, about
from cba_core.kinds.declaration import Declaration
from cba_core.kinds.kind import Kind

Rows = tuple[tuple[float, ...], ...]
_SLOTS = 8  # the nearest, which a model that takes only numbers gets if the feature sets no `most`
DISTANCES = ("distance", "dist", "range", "d")
_AXES = ("x", "y", "z", "dx", "dy", "dz", "row", "col", "column", "ahead", "left", "lane")


def placing(attributes: Sequence[Declaration]) -> tuple[int, ...]:
    """The attributes that say how far off an object is: its distance, or else its axes, or else its first."""
    names = [attribute.name.casefold() for attribute in attributes]
    distance = [at for at, name in enumerate(names) if name in DISTANCES][:1]
    axes = [at for at, name in enumerate(names) if name in _AXES]
    measured = [at for at, attribute in enumerate(attributes) if attribute.categories is None][:1]
    return tuple(distance or axes or measured or [0])


class Objects(Kind):
    def __init__(self, feature: Declaration) -> None:
        super().__init__(feature)
        self.attributes, self.most = tuple(feature.each or ()), feature.most or limits.OBJECTS
        if not all(isinstance(one, Declaration) for one in self.attributes):
            raise InputError("each: expected a list of features")
        self.names = [one.name for one in self.attributes]
        limits.check_names("attribute", self.names, limits.ATTRIBUTES)
        if any(not one.kind.numeric or one.source != "private" for one in self.attributes):
            raise InputError("each: an object's attributes are plain numbers or categories")
        if not isinstance(self.most, int) or not 1 <= self.most <= limits.OBJECTS or feature.most == 0:
            raise InputError(f"most: expected a whole number from 1 to {limits.OBJECTS}")
        self.placing = placing(self.attributes)

    def check(self, given: Any) -> Rows:
        return self._rows(given, [one.kind.check for one in self.attributes])

    def read(self, given: Any) -> Rows:
        try:
            listed = json.loads(given) if isinstance(given, str) else given
        except (json.JSONDecodeError, RecursionError):
            raise InputError(f"expected a list as JSON, got {given!r:.60}") from None
        return self._rows(listed, [one.kind.read for one in self.attributes])

    def _rows(self, given: Any, takes: Sequence[Callable[[Any], float]]) -> Rows:
        if not _is_list(given):
            raise InputError(f"expected a list of objects, got {given!r:.40}")
        listed = given.to_dict("records") if hasattr(given, "to_dict") else list(given)
        if len(listed) > self.most:
            raise InputError(f"expected at most {self.most} objects, got {len(listed)}; raise its 'most'")
        return self.nearest_first([self._row(item, takes) for item in listed])

    def _row(self, item: Any, takes: Sequence[Callable[[Any], float]]) -> tuple[float, ...]:
        if isinstance(item, Mapping):
            item = [item[name] for name in self.names if name in item]
        if not _is_list(item) or len(item) != len(takes):
            raise InputError(f"expected each object to have {', '.join(self.names)}, got {item!r:.60}")
        try:
            return tuple([take(value) for take, value in zip(takes, item, strict=True)])
        except InputError:
            with about(f"the object {list(item)!r:.60}"):
                raise

    def nearest_first(self, rows: Iterable[tuple[float, ...]]) -> Rows:
        return tuple(sorted(rows, key=lambda row: (math.hypot(*[row[at] for at in self.placing]), row)))

    def write(self, value: Rows) -> str:
        return json.dumps(self.decode(value))

    def gap(self, one: Rows, other: Rows) -> float:
        """By the object that is furthest from any in the other list."""

        def apart(a: tuple[float, ...], b: tuple[float, ...]) -> float:
            parts = zip(self.attributes, a, b, strict=True)
            return max(
                float(x != y) if f.codes else abs(x - y) / (f.width or max(abs(x), 1)) for f, x, y in parts
            )

        if one == other or len(one) != len(other):
            return float(one != other)
        return min(max(min(apart(a, b) for b in other) for a in one), 1.0)

    def coarse(self, value: Rows) -> object:
        return tuple(
            tuple(f.kind.coarse(x) for f, x in zip(self.attributes, row, strict=True)) for row in value
        )

    def decode(self, value: Rows) -> list[dict[str, Any]]:
        return [
            {f.name: f.kind.decode(x) for f, x in zip(self.attributes, row, strict=True)} for row in value
        ]

    def known(self, value: Rows) -> list[dict[str, Any]]:
        return [{f.name: f.kind.known(x) for f, x in zip(self.attributes, row, strict=True)} for row in value]

    def describe(self, value: Rows) -> str:
        return f"{len(value)}, the nearest with {self.describe_one(value[0])}" if value else "none"

    def describe_one(self, row: tuple[float, ...]) -> str:
        return ", ".join(f"{f.title} {f.describe(x)}" for f, x in zip(self.attributes, row, strict=True))

    @property
    def columns(self) -> Sequence[str]:
        slots = range(1, self._slots + 1)
        return ["count", *(f"{slot}.{name}" for slot in slots for name in self.names)]

    @property
    def _slots(self) -> int:
        return min(self.feature.most or _SLOTS, 100 // len(self.names))

    def numbers(self, value: Rows) -> Sequence[float]:
        flat = [x for row in value[: self._slots] for x in row]
        return [len(value), *flat, *[0.0] * (self._slots * len(self.names) - len(flat))]


def _is_list(given: Any) -> bool:
    return (
        hasattr(given, "__len__")
        and not isinstance(given, str | bytes | Mapping)
        and getattr(given, "ndim", 1) > 0
    )

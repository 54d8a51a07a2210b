"""One object of a list, as the value of an action."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from cba_core.errors import InputError
from cba_core.kinds.declaration import Declaration
from cba_core.kinds.kind import RANGE_SHARE, Kind
from cba_core.kinds.listed import Listed
from cba_core.kinds.number import as_number
from cba_core.kinds.objects import Objects, Rows
from cba_core.kinds.possible import Possible
from cba_core.kinds.values import is_list

Row = tuple[float, ...]
_SAME_DIGITS = 1e-12  # A choice holds 15 digits of each number.


class Member(Kind):
    """Its value is the object's own row, so that a choice means the same however the list is ordered.

    Programs and files name an object by its index, which `row_of` and `find` translate.
    """

    def __init__(self, feature: Declaration, objects: Objects) -> None:
        super().__init__(feature)
        self.objects = objects

    def check(self, given: Any) -> Row:
        if not (is_list(given) or isinstance(given, Mapping)):
            raise InputError(f"expected an object of {self.objects.feature.name!r}, got {given!r:.40}")
        return self.objects.check([given])[0]

    def row_of(self, given: Any, rows: Rows) -> Row:
        """Return the row of an object that is given by its index among `rows`, or as itself."""
        name = self.objects.feature.name
        if is_list(given) or isinstance(given, Mapping):
            found = self.find(self.check(given), rows)
            if found is None:
                raise InputError(f"there is no such object in {name!r}: {given!r:.60}")
            return rows[found]
        index = math.nan if isinstance(given, bool) else as_number(given)
        if not rows:
            raise InputError(f"{name!r} is empty, so there is no object to name")
        if not (index.is_integer() and 0 <= index < len(rows)):
            raise InputError(f"expected an index into {name!r}, from 0 to {len(rows) - 1}, got {given!r:.40}")
        return rows[int(index)]

    def find(self, row: Sequence[float], rows: Rows) -> int | None:
        """Return the index of an object in a reading that may be newer, or None if it is no longer there."""
        gaps = self.objects.apart((tuple(row),), tuple(rows))[0].tolist() if rows else []
        nearest = min(range(len(rows)), key=gaps.__getitem__, default=None)
        return nearest if nearest is not None and gaps[nearest] <= RANGE_SHARE else None

    def gap(self, one: Any, other: Any) -> float:
        pairs = zip(one, other, strict=True)
        return float(not all(math.isclose(a, b, rel_tol=_SAME_DIGITS) for a, b in pairs))

    def decode(self, value: Any) -> dict[str, Any]:
        return self.objects.decode((value,))[0]

    def known(self, value: Any) -> dict[str, Any]:
        """The value alone does not say which of its list it is, so see `among`."""
        return dict(self.objects.known((value,))[0])

    def among(self, known: dict[str, Any], listed: Listed) -> dict[str, Any]:
        """Return the object of a list that a `known` value stands for, or the value if none has its attributes.

        Of several that are alike it is the first, as it is for `find`.
        """
        alike = (one for one in listed if all(_same(x, known.get(name)) for name, x in one.items()))
        return next(alike, known)

    def possible(self) -> Possible:
        return self.objects.record

    def describe(self, value: Any) -> str:
        return self.objects.describe_one(value)


def _same(one: Any, other: Any) -> bool:
    if not (isinstance(one, float) and isinstance(other, float)):
        return bool(one == other)
    return math.isclose(one, other, rel_tol=_SAME_DIGITS) or (math.isnan(one) and math.isnan(other))

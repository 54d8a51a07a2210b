"""What a kind of value must say about its values."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, Protocol

import numpy as np

from cba_core.arrays import Array
from cba_core.errors import InputError
from cba_core.kinds.declaration import Declaration
from cba_core.kinds.possible import Anything, Possible
from cba_core.kinds.values import Word, value_from_plain

# Two readings of one world may differ by this share of a feature's range, or by so many times its usual jitter.
RANGE_SHARE, JITTERS = 0.05, 5
_WIDEST_TOLERANCE = 0.5


class Columns(Protocol):
    def __call__(self, values: Sequence[Any]) -> Array:
        """A row for each value."""

    def strange(self, values: Sequence[Any]) -> Array:
        """Return, for each value, whether it is unlike all lessons in a way that its row cannot show."""


class Kind(ABC):
    """Says once how the values of a feature, an attribute or a parameter are checked, compared, stored and shown.

    It is built as `Kind(feature)`, from the declaration. A kind of your own needs `check`, `columns` and `numbers`.

    A value is what `check` gives: text, or tuples of numbers and text, nested as you like. Being plain data, it is
    stored and sent as it is.
    """

    numeric = False  # its value is one float, which a model takes as it is
    continuous = False  # it is a number, with others between any two
    heavy = False  # its values are large, and slow to learn from
    period = 0.0  # after this much, its values come round again; 0 if they never do
    codes: Mapping[Word, float] = {}  # the number that stands for each category, if it has categories

    def __init__(self, feature: Declaration) -> None:
        self.feature = feature
        self.unit = feature.unit
        numeric = (feature.low, feature.high, feature.categories, feature.unseen, feature.capacity)
        sources = ("private", "goal", "computed") if feature.each else ("private", "goal")
        if not self.numeric and (feature.source not in sources or any(x is not None for x in numeric)):
            raise InputError(
                f"a {feature.kind_name} is private, and has no range, categories, 'unseen' or capacity"
            )

    # Checking and storing

    @abstractmethod
    def check(self, given: Any) -> Any:
        """Return the value for what a body or a program gives, or for a value itself, or raise InputError."""

    def read(self, given: Any) -> Any:
        """Return the value for what `check` takes, or for what `write` gave."""
        try:
            return self.check(value_from_plain(json.loads(given)) if _is_listed(given) else given)
        except (json.JSONDecodeError, RecursionError, KeyError):
            raise InputError(f"expected a list as JSON, got {given!r:.60}") from None

    def write(self, value: Any) -> Word:
        """Return a value as one cell of a CSV file."""
        return json.dumps(value) if isinstance(value, tuple) else value

    def chosen(self, given: Any) -> Any:
        """Return the value as a choice holds it, for a parameter of this kind."""
        return self.read(given)

    def held(self, value: Any) -> Any:
        """Return the nearest value in its range."""
        return value

    def excess(self, value: Any) -> float:
        """Return how far a value lies outside what the range allows."""
        return 0.0

    def converted(self, value: Any, unit: str) -> Any:
        """Return a value that is in another unit in this one. Where either unit is not given, it stays."""
        return value

    def meaning(self) -> dict[str, Any]:
        """Return all of the declaration that can change what a robot does, as plain data."""
        compute = self.feature.compute
        return self.feature.without_wording() | {
            "wraps": bool(self.period),
            "compute": compute and asdict(compute),
        }

    # Comparing

    def difference(self, one: Any, other: Any) -> Any:
        """Return the first value less the second, for floats or arrays of a numeric kind."""
        return one - other

    def gap(self, one: Any, other: Any) -> float:
        """Return how much two values differ, either way round: for a number in its unit, and else from 0 to 1."""
        return float(one != other)

    def gaps(self, ones: Array, others: Array) -> Array:
        """Return the `gap` from each of some values to each of some others. Only kinds that are one number need it."""
        return np.array([[self.gap(one, other) for other in others.tolist()] for one in ones.tolist()])

    def tolerance(self, value: Any, jitter: float) -> float:
        """Return the gap within which another reading shows the same world. A gap of 1 never does."""
        return min(max(RANGE_SHARE, JITTERS * jitter), _WIDEST_TOLERANCE)

    def coarse(self, value: Any) -> object:
        """Return a key that values share when they are much the same."""
        return value

    # Showing

    def decode(self, value: Any) -> Any:
        """Return the value as a user's own code gets it."""
        return value

    def known(self, value: Any) -> Any:
        """Return the value as an expression gets it."""
        return self.decode(value)

    def possible(self) -> Possible:
        """Return what `known` can give, against which an expression is checked when it is written.

        By default any use passes, except a comparison with a word that `check` refuses or spells otherwise.
        """
        as_checked = type(self).known is Kind.known and type(self).decode is Kind.decode
        return Anything(self.check if as_checked else None)

    def describe(self, value: Any) -> str:
        """Return a value in words for a teacher."""
        return str(self.write(value))

    def picture(self, value: Any) -> str:
        """Return a JPEG to show in place of words, as a data URI, or else an empty text."""
        return ""

    # Learning

    @property
    def columns(self) -> Sequence[str]:
        """The names of the numbers that a model gets for a value."""
        raise NotImplementedError

    def numbers(self, value: Any) -> Sequence[float]:
        raise NotImplementedError

    def fit_columns(self, shown: Sequence[Any]) -> Columns:
        """Replace this, and not `numbers`, if the columns depend on the values in the lessons."""
        return FixedColumns(self)


class FixedColumns:
    def __init__(self, kind: Kind) -> None:
        self.kind = kind

    def __call__(self, values: Sequence[Any]) -> Array:
        return np.array([self.kind.numbers(value) for value in values], dtype=float)

    def strange(self, values: Sequence[Any]) -> Array:
        return np.zeros(len(values), dtype=bool)


def _is_listed(given: Any) -> bool:
    return isinstance(given, str) and given.startswith("[")

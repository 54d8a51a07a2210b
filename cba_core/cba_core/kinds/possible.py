"""Says which values a name or a part of an expression can have, before any state is known."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from cba_core.kinds.values import Word


@dataclass(frozen=True)
class Scalar:
    """One number or word: any of the `options` if it has them, and otherwise from `low` to `high`."""

    low: float = -math.inf
    high: float = math.inf
    options: frozenset[Word] | None = None
    whole: bool = False
    missing: bool = False  # It may have no value.
    unsure: bool = False  # It is defined from values that may be missing.
    unseen: Word | None = None  # A body reports this for "not seen", but an expression never gets it.
    unit: str = ""
    period: float = 0.0  # After this much, an angle comes round again.
    declared: str = ""  # This is its range in the task's words, where it may overshoot that.
    turned: bool = False  # It is an angle with an offset, which may lie on either side of where it wraps.

    @classmethod
    def one_of(cls, *options: Word) -> "Scalar":
        """Return the scalar that has just these values."""
        numbers = [option for option in options if not isinstance(option, str)]
        return cls(min(numbers, default=math.inf), max(numbers, default=-math.inf), frozenset(options))

    @property
    def words(self) -> list[str]:
        """The options that are words."""
        return sorted(option for option in self.options or () if isinstance(option, str))

    @property
    def is_empty(self) -> bool:
        """Whether it can have no value at all."""
        return self.low > self.high if self.options is None else not self.options

    @property
    def only(self) -> Word | None:
        """The value that it has, if it can have just one."""
        if self.options is None:
            return self.low if self.low == self.high else None
        return next(iter(self.options)) if len(self.options) == 1 else None

    def allows(self, value: Word) -> bool:
        """Return whether it can have a value."""
        if self.options is not None:
            return value in self.options
        if isinstance(value, str):
            return False
        return self.low <= value <= self.high and not (self.whole and value % 1)

    def among(self, options: frozenset[Word]) -> "Scalar":
        """Return what is left of it if it is one of some values."""
        left = Scalar.one_of(*filter(self.allows, options))
        return replace(self, low=left.low, high=left.high, options=left.options)

    def within(self, low: float, high: float) -> "Scalar":
        """Return what is left of it if it lies in a range."""
        if self.options is not None:
            return self.among(
                frozenset(x for x in self.options if not isinstance(x, str) and low <= x <= high)
            )
        low, high = max(low, self.low), min(high, self.high)
        if self.whole:
            low = math.ceil(low) if math.isfinite(low) else low
            high = math.floor(high) if math.isfinite(high) else high
        return replace(self, low=low, high=high)

    def without(self, value: Word) -> "Scalar":
        """Return what is left of it if it is not some value."""
        if self.options is not None:
            return self.among(self.options - {value})
        if value == self.low:
            return self.within(math.nextafter(self.low, math.inf), self.high)
        if value == self.high:
            return self.within(self.low, math.nextafter(self.high, -math.inf))
        return self


@dataclass(frozen=True)
class Items:
    """A list with `least` to `most` items. `parts` has each of them, if the list was written out."""

    item: "Possible"
    least: int
    most: int
    parts: tuple["Possible", ...] = ()
    ordered: bool = True  # An item's place in it means something.


@dataclass(frozen=True)
class Record:
    """An object with named attributes. `of` names the list that it is from, if that is known."""

    attributes: Mapping[str, "Possible"]
    of: str = ""


@dataclass(frozen=True)
class Opaque:
    """A value that an expression cannot use, such as a picture."""

    noun: str


@dataclass(frozen=True)
class Anything:
    """A value of which nothing is declared, so that every use of it passes.

    If it has a `spelling`, that gives the one way in which it holds a word, or refuses the word.
    """

    spelling: Callable[[str], object] | None = None


Possible = Scalar | Items | Record | Opaque | Anything


def either(one: Possible, other: Possible) -> Possible:
    """Return what a value can be if it may be either of two."""
    if one == other:
        return one
    if isinstance(one, Items) and isinstance(other, Items):
        paired = len(one.parts) == len(other.parts)
        parts = tuple(map(either, one.parts, other.parts)) if paired else ()
        return Items(
            either(one.item, other.item), min(one.least, other.least), max(one.most, other.most), parts
        )
    if isinstance(one, Record) and isinstance(other, Record) and one.attributes == other.attributes:
        return Record(one.attributes)
    if not (isinstance(one, Scalar) and isinstance(other, Scalar)):
        return Anything()
    options = None if one.options is None or other.options is None else one.options | other.options
    if options is None and (one.words or other.words):
        return Anything()
    return Scalar(
        min(one.low, other.low),
        max(one.high, other.high),
        options,
        missing=one.missing or other.missing,
        unseen=one.unseen if one.unseen == other.unseen else None,
        unit=one.unit if one.unit == other.unit else "",
        period=one.period or other.period,
        turned=one.turned or other.turned,
    )

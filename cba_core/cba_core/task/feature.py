"""One value in a state."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from cba_core import limits, plugins
from cba_core.errors import InputError, about, unknown
from cba_core.kinds.category import Category
from cba_core.kinds.computed import Computed
from cba_core.kinds.declaration import Declaration
from cba_core.kinds.kind import Kind
from cba_core.kinds.number import Number
from cba_core.kinds.objects import Objects
from cba_core.kinds.values import UNRECORDED, Unrecorded, Word
from cba_core.kinds.view import View

SOURCES = ("private", "shared", "computed")


@dataclass(frozen=True)
class Feature(Declaration):
    """Its `kind` knows its values. This adds what all kinds have in common: a value may be unrecorded."""

    def __post_init__(self) -> None:
        limits.check_name("feature", self.name)
        for key in ("categories", "each", "words", "sides"):
            if getattr(self, key) is not None:
                object.__setattr__(self, key, tuple(getattr(self, key)))
        if self.compute is not None:
            object.__setattr__(self, "source", "computed")
        with about(f"feature {self.name!r}"):
            if self.source not in SOURCES:
                raise InputError(unknown("source", self.source, SOURCES))
            if self.encoder and not self.image:
                raise InputError("only a picture has an encoder; add 'image: true'")
            if self.most is not None and self.each is None:
                raise InputError("only a list of objects has a 'most'; add 'each'")
            if self.words is not None and len(self.words) != len(self.categories or ()):
                raise InputError("words: expected one for each of its categories")
            if self.sides is not None and len(self.sides) != 2:
                raise InputError("sides: expected two words, for below zero and above it")
            _ = self.kind
            if self.compute is not None:
                self.compute.check(self.high, self.capacity)
                if (self.compute.op == "teammates") != (self.each is not None):
                    raise InputError("op 'teammates' needs 'each', and no other op takes it")
            elif self.source == "computed":
                raise InputError("a computed feature needs 'compute'")

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Feature":
        compute = Computed(**data["compute"]) if data.get("compute") else None
        each = None if data.get("each") is None else list(map(cls.from_dict, data["each"]))
        return cls(**{**data, "compute": compute, "each": each})

    def __reduce__(self) -> Any:
        """Its kind refers back to it, and is made anew."""
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def kind(self) -> Kind:
        plain = Number if self.categories is None else Category
        packaged = View if self.image else plain if self.each is None else Objects
        kind: Kind = (plugins.load("kind", self.type) if self.type else packaged)(self)
        return kind

    @property
    def signed(self) -> "Feature":
        """For where values are compared, and so must keep their signs."""
        return replace(self, label=f"{self.title} ({self.sides[1]})", sides=None) if self.sides else self

    @property
    def codes(self) -> Mapping[Word, float]:
        return self.kind.codes

    @property
    def width(self) -> float:
        """Of its declared range, or 0."""
        return self.kind.width if isinstance(self.kind, Number) else 0.0

    @property
    def stand_in(self) -> Unrecorded:
        """For a state from before the task had this feature."""
        likely = (*self.codes.values(), self.unseen, self.low, self.high, 0.0)
        return Unrecorded(next(x for x in likely if x is not None))

    def encode(self, given: Any) -> Any:
        """The value for a state, from a body or a program. A category may be given by the float that stands for it."""
        return self._taken(self.kind.check, given)

    def read(self, given: Any) -> Any:
        """The value for a state, from a person or a file."""
        return self._taken(self.kind.read, given)

    def _taken(self, take: Any, given: Any) -> Any:
        worded = isinstance(given, str) and given == UNRECORDED and given not in self.codes
        if worded or type(given) is Unrecorded:
            return self.stand_in
        try:
            return take(given)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None

    def decode(self, value: Any) -> Any:
        return UNRECORDED if isinstance(value, Unrecorded) else self.kind.decode(value)

    def known(self, value: Any) -> Any:
        return math.nan if isinstance(value, Unrecorded) else self.kind.known(value)

    def write(self, value: Any) -> Word:
        """The value for a file, which `read` takes back."""
        return UNRECORDED if isinstance(value, Unrecorded) else self.kind.write(value)

    def describe(self, value: Any) -> str:
        return UNRECORDED if isinstance(value, Unrecorded) else self.kind.describe(value)

    def picture(self, value: Any) -> str:
        return "" if isinstance(value, Unrecorded) else self.kind.picture(value)

    def gap(self, one: Any, other: Any) -> float:
        missing = not self.kind.numeric and Unrecorded in (type(one), type(other))
        return 1.0 if missing else self.kind.gap(one, other)

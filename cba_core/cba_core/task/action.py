"""What a robot can be told to do: actions, and their parameters."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, cast

from cba_core import limits
from cba_core.errors import InputError, about, unknown
from cba_core.kinds.choosing import kind_of
from cba_core.kinds.declaration import Declaration
from cba_core.kinds.digits import in_full, rounded
from cba_core.kinds.number import Number, finite
from cba_core.task.choice import PARAMETER_NAME, Choice, choice_text

# Front ends keep the other letters for their own commands.
ACTION_KEYS = "1234567890wasdefgijklmobvyz"
_SIX_DIGITS = 1e-5  # Single precision, and the lessons in older files, round a value by up to this share.
_SLACK = 0.01  # A new value may pass a limit by at most this share of the tolerance.


@dataclass(frozen=True)
class Parameter:
    """A value that an action takes. Its `kind` knows its values, as a feature's does.

    Args:
        name: What a choice calls it, in letters, digits and underscores.
        low, high: Its range.
        tolerance: How much two values may differ and count as the same. By default it is a tenth of the range.
        unit: Its unit, such as `m/s`.
        label: What a teacher is shown in place of the name.
        wraps: Whether it is an angle that comes round. By default it is if its range is a whole turn.
    """

    name: str
    low: float
    high: float
    tolerance: float = 0.0
    unit: str = ""
    label: str = ""
    wraps: bool | None = None

    def __post_init__(self) -> None:
        limits.check_name("parameter", self.name)
        with about(f"parameter {self.name!r}"):
            if not re.fullmatch(PARAMETER_NAME, self.name):
                raise InputError("expected a name of letters, digits and underscores")
            low, high, tolerance = map(finite, (self.low, self.high, self.tolerance))
            if not low < high or tolerance < 0:
                raise InputError("expected low to be under high, and a tolerance above 0")
            vars(self).update(low=low, high=high, tolerance=tolerance or (high - low) / 10)
            _ = self.kind

    @cached_property
    def kind(self) -> Number:
        return cast(
            Number, kind_of(Declaration(**{one.name: getattr(self, one.name) for one in fields(self)}))
        )

    def held(self, value: Any) -> float:
        """Return the nearest value in its range."""
        try:
            return self.kind.held(self.kind.check(value))
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None

    def check(self, value: Any, stored: bool = False) -> float:
        """Return a value, or refuse one outside the range. One that was `stored` may have been rounded."""
        held = self.held(value)
        rounding = _SIX_DIGITS * max(-self.low, self.high)
        if self.kind.excess(float(value)) > (rounding if stored else min(rounding, _SLACK * self.tolerance)):
            limit = f"{in_full(self.low)} to {in_full(self.high)}"
            raise InputError(f"{self.name}: expected {limit}, got {in_full(float(value))}")
        return held

    def describe(self, value: float) -> str:
        """Return a value with the digits that the tolerance needs, and without its unit."""
        noise = abs(value) < _SIX_DIGITS * self.tolerance
        return rounded(0.0 if noise else value, 2, self.kind.step())


@dataclass(frozen=True)
class Action:
    """Something that a robot can do.

    Args:
        name: What choices, files and rules call it.
        parameters: The values that it takes, if any.
        key: The key that a teacher presses for it. A task gives it a free one if this is empty.
        label: What it does, in a few words.
    """

    name: str
    parameters: Sequence[Parameter] = ()
    key: str = ""
    label: str = ""

    def __post_init__(self) -> None:
        limits.check_name("action", self.name)
        object.__setattr__(self, "parameters", tuple(self.parameters))
        if self.parameters:
            limits.check_names("parameter", [one.name for one in self.parameters], limits.PARAMETERS)
        if len(self.key) > 1 or self.key not in ACTION_KEYS + " ":
            raise InputError(f"key {self.key!r} of {self.name!r}: expected a space or one of {ACTION_KEYS}")

    def values(self, given: Mapping[str, Any], hold: bool = False, stored: bool = False) -> dict[str, float]:
        """Return a value for each parameter. One out of range is refused or, with `hold`, brought into it."""
        names = [one.name for one in self.parameters]
        with about(self.name):
            if not isinstance(given, Mapping):
                raise InputError(f"expected its values by name, got {given!r:.40}")
            if strangers := [name for name in given if name not in names]:
                raise InputError(unknown("parameter", strangers[0], names))
            if missing := [name for name in names if name not in given]:
                raise InputError(f"expected a value for {', '.join(missing)}")
            return {
                p.name: p.held(given[p.name]) if hold else p.check(given[p.name], stored)
                for p in self.parameters
            }

    def choice(self, given: Mapping[str, Any], hold: bool = False, stored: bool = False) -> Choice:
        """Return the choice of this action with some values."""
        return Choice(self.name, self.values(given, hold, stored))

    def describe(self, values: Mapping[str, float]) -> str:
        """Return a choice of this action as a person reads it."""
        return choice_text(
            self.name, {p.name: p.describe(values[p.name]) for p in self.parameters if p.name in values}
        )

    def agrees(self, one: Choice, other: Choice, share: float = 1) -> bool:
        """Return whether a robot that did `other` did what a teacher means by `one`, a choice of this action."""
        if not self.parameters or one == other:
            return one == other
        return other.action == self.name and all(
            p.name in other.values
            and p.kind.gap(one.values[p.name], other.values[p.name]) <= share * p.tolerance
            for p in self.parameters
        )


def with_keys(actions: Sequence[Action]) -> list[Action]:
    """Return the actions, each with a key. One that is named by a digit gets that digit, if it is free."""
    taken = [action.key for action in actions if action.key]
    if len(set(taken)) < len(taken):
        raise InputError("two actions have the same key")
    digits = {a.name for a in actions if not a.key and a.name in set("0123456789") - set(taken)}
    free = (key for key in ACTION_KEYS if key not in {*taken, *digits})
    return [replace(a, key=a.key or (a.name if a.name in digits else next(free))) for a in actions]

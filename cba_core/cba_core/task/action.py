"""What a robot can be told to do.

A choice is an action with a value for each of its parameters. Records, files and messages hold it as text:
`brake`, or `drive(speed=0.2, steer=-0.4)`.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from cba_core import limits
from cba_core.errors import InputError, about, unknown

# Front ends keep the other letters for their own commands.
ACTION_KEYS = "1234567890wasdefgijklmobvyz"
_NAME = r"[^\W\d]\w*"
_CHOICE = re.compile(rf"(.+?)\s*\(\s*({_NAME}\s*=[^=,()]+(?:,\s*{_NAME}\s*=[^=,()]+)*)\)")


@dataclass(frozen=True)
class Parameter:
    name: str
    low: float
    high: float
    tolerance: float = 0.0  # within which two values count as the same; by default a tenth of the range
    unit: str = ""
    label: str = ""

    def __post_init__(self) -> None:
        limits.check_name("parameter", self.name)
        with about(f"parameter {self.name!r}"):
            if not re.fullmatch(_NAME, self.name):
                raise InputError("expected a name of letters, digits and underscores")
            low, high, tolerance = map(_finite, (self.low, self.high, self.tolerance))
            if not low < high or tolerance < 0:
                raise InputError("expected low to be under high, and a tolerance above 0")
        vars(self).update(low=low, high=high, tolerance=tolerance or (high - low) / 10)

    def held(self, value: Any) -> float:
        """The nearest value in its range."""
        with about(self.name):
            return min(max(_finite(value), self.low), self.high)

    def check(self, value: Any) -> float:
        # Text and single precision round a limit.
        if abs((held := self.held(value)) - float(value)) > 1e-5 * max(-self.low, self.high):
            raise InputError(f"{self.name}: expected {self.low:g} to {self.high:g}, got {float(value):g}")
        return held


@dataclass(frozen=True)
class Action:
    name: str
    parameters: Sequence[Parameter] = ()
    key: str = ""  # that a teacher presses for it; a task gives it a free one if this is empty
    label: str = ""  # what it does, in a few words

    def __post_init__(self) -> None:
        limits.check_name("action", self.name)
        object.__setattr__(self, "parameters", tuple(self.parameters))
        if self.parameters:
            limits.check_names("parameter", [one.name for one in self.parameters], limits.PARAMETERS)
        if len(self.key) > 1 or self.key not in ACTION_KEYS + " ":
            raise InputError(f"key {self.key!r} of {self.name!r}: expected a space or one of {ACTION_KEYS}")

    def values(self, given: Mapping[str, Any], hold: bool = False) -> dict[str, float]:
        """One for each parameter. A value out of range is refused or, with `hold`, brought into it."""
        names = [one.name for one in self.parameters]
        with about(self.name):
            if not isinstance(given, Mapping):
                raise InputError(f"expected its values by name, got {given!r:.40}")
            if strangers := [name for name in given if name not in names]:
                raise InputError(unknown("parameter", strangers[0], names))
            if missing := [name for name in names if name not in given]:
                raise InputError(f"expected a value for {', '.join(missing)}")
            return {p.name: (p.held if hold else p.check)(given[p.name]) for p in self.parameters}

    def choice(self, given: Mapping[str, Any], hold: bool = False) -> str:
        return as_text(self.name, self.values(given, hold))

    def agrees(self, one: str, other: str | None, share: float = 1) -> bool:
        """Whether a robot that did `other` did what a teacher means by `one`, which is a choice of this action."""
        if not self.parameters or one == other:
            return one == other
        (_, wanted), (name, done) = split(one), split(other or "")
        return name == self.name and all(
            abs(wanted[p.name] - done.get(p.name, math.inf)) <= share * p.tolerance for p in self.parameters
        )


def as_text(name: str, values: Mapping[str, float]) -> str:
    return f"{name}({', '.join(f'{key}={x + 0.0:.6g}' for key, x in values.items())})" if values else name


def _rounded(value: float) -> float:
    return float(f"{value:.2g}") + 0.0


def brief(choice: str) -> str:
    """As a person reads it, with two digits of each value."""
    name, values = split(choice) if "=" in choice else (choice, {})
    return f"{name}({', '.join(f'{key}={_rounded(x):g}' for key, x in values.items())})" if values else name


@lru_cache(4096)
def split(choice: str) -> tuple[str, Mapping[str, float]]:
    """The action's name, and its values."""
    if not (found := _CHOICE.fullmatch(choice)):
        return choice, {}
    pairs = [part.split("=") for part in found[2].split(",")]
    with about(choice):
        if len(values := {key.strip(): _finite(text) for key, text in pairs}) < len(pairs):
            raise InputError("a parameter is given twice")
    return found[1], values


def _finite(value: Any) -> float:
    try:
        if abs(number := float(value)) <= limits.MAGNITUDE:
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"expected a finite number, got {value!r:.40}")


def with_keys(actions: Sequence[Action]) -> list[Action]:
    """An action that is named by a digit gets that digit, if it is free."""
    taken = [action.key for action in actions if action.key]
    if len(set(taken)) < len(taken):
        raise InputError("two actions have the same key")
    digits = {a.name for a in actions if not a.key and a.name in set("0123456789") - set(taken)}
    free = (key for key in ACTION_KEYS if key not in {*taken, *digits})
    return [replace(a, key=a.key or (a.name if a.name in digits else next(free))) for a in actions]

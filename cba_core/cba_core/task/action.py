"""What a robot can be told to do: an action, with the values that it takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cba_core import limits
from cba_core.errors import InputError, about, unknown
from cba_core.task.choice import Choice, choice_text
from cba_core.task.parameter import Lists, Parameter

# Front ends keep the other letters for their own commands.
ACTION_KEYS = "1234567890wasdefgijklmobvyz"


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

    @cached_property
    def numbers(self) -> tuple[Parameter, ...]:
        """Its parameters that are real values."""
        return tuple(one for one in self.parameters if one.is_number)

    def values(
        self, given: Mapping[str, Any], hold: bool = False, stored: bool = False, lists: Lists | None = None
    ) -> dict[str, Any]:
        """Return a value for each parameter. With `hold`, a number out of range is brought into it."""
        names = [one.name for one in self.parameters]
        with about(self.name):
            if not isinstance(given, Mapping):
                raise InputError(f"expected its values by name, got {given!r:.40}")
            if strangers := [name for name in given if name not in names]:
                raise InputError(unknown("parameter", strangers[0], names))
            if missing := [name for name in names if name not in given]:
                raise InputError(f"expected a value for {', '.join(missing)}")
            return {
                p.name: p.held(given[p.name])
                if hold and p.is_number
                else p.check(given[p.name], stored, lists)
                for p in self.parameters
            }

    def choice(
        self, given: Mapping[str, Any], hold: bool = False, stored: bool = False, lists: Lists | None = None
    ) -> Choice:
        """Return the choice of this action with some values."""
        return Choice(self.name, self.values(given, hold, stored, lists))

    def given(self, values: Mapping[str, Any], lists: Lists) -> dict[str, Any]:
        """Return a choice's values as a program gets them. An object is its index in one of the `lists`."""
        return {one.name: one.given(values[one.name], lists) for one in self.parameters}

    def describe(self, values: Mapping[str, Any]) -> str:
        """Return a choice of this action as a person reads it."""
        return choice_text(
            self.name, {p.name: p.describe(values[p.name]) for p in self.parameters if p.name in values}
        )

    def agrees(self, one: Choice, other: Choice, share: float = 1) -> bool:
        """Return whether a robot that did `other` did what a teacher means by `one`, a choice of this action."""
        if not self.parameters or one == other:
            return one == other
        return other.action == self.name and all(
            p.name in other.values and p.agrees(one.values[p.name], other.values[p.name], share)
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

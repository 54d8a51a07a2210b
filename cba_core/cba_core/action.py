"""What a robot can be told to do. Records, files and messages hold an action as its name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cba_core import limits
from cba_core.errors import InputError

# Front ends keep the other letters for their own commands.
ACTION_KEYS = "1234567890wasdefgijklmobvyz"


@dataclass(frozen=True)
class Action:
    name: str
    key: str = ""  # that a teacher presses for it; a task gives it a free one if this is empty
    label: str = ""  # what it does, in a few words

    def __post_init__(self) -> None:
        limits.check_name("action", self.name)
        if len(self.key) > 1 or self.key not in ACTION_KEYS + " ":
            raise InputError(f"key {self.key!r} of {self.name!r}: expected a space or one of {ACTION_KEYS}")

    def agrees(self, one: str, other: str | None) -> bool:
        """Whether a robot that did `other` did what a teacher means by `one`, which is a choice of this action."""
        return one == other


def with_keys(actions: Sequence[Action]) -> list[Action]:
    taken = [action.key for action in actions if action.key]
    if len(set(taken)) < len(taken):
        raise InputError("two actions have the same key")
    free = (key for key in ACTION_KEYS if key not in taken)
    return [replace(action, key=action.key or next(free)) for action in actions]

"""An action together with its values: what a teacher answers, a policy decides and a body carries out."""

import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from cba_core.errors import InputError, about
from cba_core.kinds.digits import in_full
from cba_core.kinds.number import finite

PARAMETER_NAME = r"[^\W\d]\w*"
_ASSIGNMENT = rf"{PARAMETER_NAME}\s*=[^=,()]+"
_WITH_VALUES = re.compile(rf"(.+?)\s*\(\s*({_ASSIGNMENT}(?:,\s*{_ASSIGNMENT})*)\)")
_NO_VALUES: Mapping[str, float] = MappingProxyType({})


class Choice(str):
    """An action's name, and a value for each of its parameters.

    A choice is also its own text, such as `brake` or `drive(steer=-0.4)`, in the way that a member of a `StrEnum`
    is. So it goes into a message, a file or a user's own code as it is. Text that comes back from there becomes
    a choice again through `Task.choice`, and nothing else reads it.

    Args:
        action: The name of the action.
        values: The value of each of its parameters, by name.
    """

    action: str
    values: Mapping[str, float]

    def __new__(cls, action: str, values: Mapping[str, float] = _NO_VALUES) -> "Choice":
        if not values:
            choice = super().__new__(cls, action)
            choice.values = _NO_VALUES
        else:
            texts = {name: in_full(value) for name, value in values.items()}
            choice = super().__new__(cls, choice_text(action, texts))
            # As they will be read back, so that a choice is the same before and after it is stored.
            choice.values = MappingProxyType({name: float(text) for name, text in texts.items()})
        choice.action = str(action)
        return choice

    def __reduce__(self) -> Any:
        return Choice, (self.action, dict(self.values))

    @classmethod
    def parse(cls, text: str) -> "Choice":
        """Read a choice whose task is not known. Text that does not end in values is the name of an action."""
        if not (found := _WITH_VALUES.fullmatch(text)):
            return cls(text)
        pairs = [assignment.split("=") for assignment in found[2].split(",")]
        with about(text):
            values = {name.strip(): finite(value) for name, value in pairs}
            if len(values) < len(pairs):
                raise InputError("a parameter is given twice")
        return cls(found[1], values)


def choice_text(action: str, texts: Mapping[str, str]) -> str:
    """Return the text of a choice whose values have been written out already."""
    return f"{action}({', '.join(f'{name}={text}' for name, text in texts.items())})" if texts else action

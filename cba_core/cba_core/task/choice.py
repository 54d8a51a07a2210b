"""An action together with its values: what a teacher answers, a policy decides and a body carries out."""

import json
import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from cba_core.errors import InputError, about
from cba_core.kinds.digits import in_full
from cba_core.kinds.number import as_number, finite
from cba_core.kinds.values import Place, is_list

PARAMETER_NAME = r"[^\W\d]\w*"
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_BARE = r'[^=,()\[\]"]+'
_ASSIGNMENT = (
    rf"({PARAMETER_NAME})\s*=\s*(?:\[([^][]*)\](?:\s+from\s+({_QUOTED}))?\s*|({_QUOTED})\s*|({_BARE}))"
)
_WITH_VALUES = re.compile(rf"(.+?)\s*\(\s*({_ASSIGNMENT}(?:,\s*{_ASSIGNMENT})*)\)")
_NO_VALUES: Mapping[str, Any] = MappingProxyType({})


class Choice(str):
    """An action's name, and a value for each of its parameters.

    A choice is also its own text, such as `brake` or `drive(steer=-0.4)`, in the way that a member of a `StrEnum`
    is. So it goes into a message, a file or a user's own code as it is. Text that comes back from there becomes
    a choice again through `Task.choice`, and nothing else reads it.

    Args:
        action: The name of the action.
        values: The value of each of its parameters, by name: a number, a word, a `Place`, or an object's row.
    """

    action: str
    values: Mapping[str, Any]

    def __new__(cls, action: str, values: Mapping[str, Any] = _NO_VALUES) -> "Choice":
        if not values:
            choice = super().__new__(cls, action)
            choice.values = _NO_VALUES
        else:
            # As they will be read back, so that a choice is the same before and after it is stored.
            kept = {name: _as_stored(value) for name, value in values.items()}
            choice = super().__new__(cls, choice_text(action, {name: _text(x) for name, x in kept.items()}))
            choice.values = MappingProxyType(kept)
        choice.action = str(action)
        return choice

    def __reduce__(self) -> Any:
        return Choice, (self.action, dict(self.values))

    @classmethod
    def parse(cls, text: str) -> "Choice":
        """Read a choice whose task is not known. Text that does not end in values is the name of an action."""
        if not (found := _WITH_VALUES.fullmatch(text)):
            return cls(text)
        assignments = re.findall(_ASSIGNMENT, found[2])
        with about(text):
            values = {name: _value(*parts) for name, *parts in assignments}
            if len(values) < len(assignments):
                raise InputError("a parameter is given twice")
        return cls(found[1], values)


def choice_text(action: str, texts: Mapping[str, str]) -> str:
    """Return the text of a choice whose values have been written out already."""
    return f"{action}({', '.join(f'{name}={text}' for name, text in texts.items())})" if texts else action


def _as_stored(value: Any) -> Any:
    if isinstance(value, str):
        return value
    if not is_list(value):
        return float(in_full(value))
    numbers = tuple([float(in_full(x)) for x in value])
    return Place(numbers, value.anchor) if isinstance(value, Place) else numbers


def _text(value: Any) -> str:
    if isinstance(value, str):
        is_plain = value.isidentifier() and _is_word(value)
        return value if is_plain else json.dumps(value, ensure_ascii=False)
    if not isinstance(value, tuple):
        return in_full(value)
    anchor = getattr(value, "anchor", "")
    numbers = f"[{', '.join(map(in_full, value))}]"
    return f"{numbers} from {json.dumps(anchor, ensure_ascii=False)}" if anchor else numbers


def _value(numbers: str, anchor: str, quoted: str, bare: str) -> Any:
    try:
        if quoted:
            return json.loads(quoted)
        if bare:
            return bare.strip().strip("'") if _is_word(bare) else finite(bare)
        listed = tuple(map(finite, numbers.split(",")))
        return Place(listed, json.loads(anchor)) if anchor else listed
    except json.JSONDecodeError as error:
        raise InputError(f"a quoted word is broken: {error.msg}") from None


def _is_word(text: str) -> bool:
    return as_number(text) != as_number(text) and text.strip().lower().lstrip("+-") != "nan"

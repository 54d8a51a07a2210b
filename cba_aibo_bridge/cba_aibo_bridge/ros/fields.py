"""Paths into messages."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from cba_aibo_bridge.option_schemas import TEXT, record
from cba_aibo_bridge.ros.interfaces import example, fields_of, interface
from cba_core.errors import InputError, about, unknown

FIELD = record("topic", "type", "field", topic=TEXT, type=TEXT, field=TEXT)


class Field:
    """A path into a message, such as `pose.position.x` or `data.0`. With `lists` it may end at a list."""

    def __init__(self, options: Mapping[str, Any], lists: bool) -> None:
        with about("type"):
            self.kind = interface(options["type"], "msg")
        self._path, self._lists = options["field"].split("."), lists
        try:
            with about("field"):
                follow(example(self.kind), self._path)
            if self.read(example(self.kind)) is None:
                raise InputError(f"field: {options['field']!r} is not a number")
        except IndexError:
            pass  # an empty message says nothing about what its lists will hold

    def read(self, message: Any) -> Any:
        try:
            value = follow(message, self._path)
        except (IndexError, InputError):
            return None
        if isinstance(value, Real | np.bool_):
            return float(value)
        listed = self._lists and hasattr(value, "__len__") and not isinstance(value, str)
        return list(value) if listed else None


def follow(value: Any, path: list[str]) -> Any:
    for part in path:
        if part.isdecimal() and hasattr(value, "__getitem__"):
            value = value[int(part)]
        elif part in fields_of(value):
            value = getattr(value, part)
        else:
            raise InputError(unknown("field", part, fields_of(value)))
    return value

"""Paths into messages."""

from collections.abc import Mapping
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from cba_aibo_bridge.option_schemas import TEXT, record
from cba_aibo_bridge.ros.interfaces import example, fields_of, interface
from cba_core.errors import InputError, about, unknown

FIELD = record("topic", "type", "field", topic=TEXT, type=TEXT, field=TEXT)
_JOINT_LISTS = ("name", "joint_names")  # the fields in which ROS's messages name their joints


class UnknownJoint(InputError):
    """A message does not list the joint that a path names."""


class Field:
    """A path into a message, such as `pose.position.x`, `data.0` or `position.lift`.

    With `lists` it may end at a list.
    """

    def __init__(self, options: Mapping[str, Any], lists: bool) -> None:
        with about("type"):
            self.kind = interface(options["type"], "msg")
        self.path, self._lists = options["field"].split("."), lists
        try:
            with about("field"), suppress(UnknownJoint):
                follow(example(self.kind), self.path)
            if self.read(example(self.kind)) is None:
                raise InputError(f"field: {options['field']!r} is not a number")
        except (IndexError, UnknownJoint):
            pass  # an empty message says nothing about what its lists will hold

    def read(self, message: Any) -> Any:
        try:
            value = follow(message, self.path)
        except UnknownJoint:
            raise
        except (IndexError, InputError):
            return None
        if isinstance(value, Real | np.bool_):
            return float(value)
        listed = self._lists and hasattr(value, "__len__") and not isinstance(value, str)
        return list(value) if listed else None


def follow(value: Any, path: list[str]) -> Any:
    """Return what a path leads to. After a list of joints' values, the rest of the path may be a joint's name."""
    joints: list[str] | None = None
    for place, part in enumerate(path):
        fields = fields_of(value)
        joints = next((list(getattr(value, key)) for key in _JOINT_LISTS if _is_list(value, key)), joints)
        name = ".".join(path[place:])
        if part in fields:
            value = getattr(value, part)
        elif fields or not hasattr(value, "__getitem__"):
            raise InputError(unknown("field", part, fields))
        elif joints and name in joints:
            return value[joints.index(name)]
        elif part.isdecimal():
            value = value[int(part)]
        elif joints is None:
            raise InputError(f"expected a number for a place in the list, got {part!r}")
        else:
            raise UnknownJoint(unknown("joint", name, joints))
    return value


def _is_list(message: Any, key: str) -> bool:
    return key in fields_of(message) and not isinstance(getattr(message, key), str)

"""ROS names and types, and messages from YAML."""

import importlib
import re
from collections.abc import Mapping
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.validate_full_topic_name import validate_full_topic_name
from rosidl_parser.definition import AbstractNestedType, AbstractSequence, BasicType, NamespacedType

from cba_core.errors import InputError, about, unknown
from cba_core.nodes import distribution


def check_topic(name: str) -> str:
    try:
        # As a full name it can hold no ~ or {}, which would mean the bridge's own node.
        validate_full_topic_name(name if name.startswith("/") else f"/{name}")
    except (InvalidTopicNameException, ValueError):
        raise InputError(f"{name!r} is not a ROS name, such as 'scan' or '/tb1/scan'") from None
    return name


def fields_of(message: Any) -> Mapping[str, Any]:
    """Return a message's fields, or nothing if it is no message. One out of a bag is a dataclass."""
    fields: Mapping[str, Any] = getattr(message, "get_fields_and_field_types", dict)()
    return fields or getattr(message, "__dataclass_fields__", {})


def interface(name: str, folder: str) -> Any:
    """`folder` is msg, srv or action."""
    match = re.fullmatch(rf"([a-z]\w*)/(?:{folder}/)?([A-Z]\w*)", name, re.ASCII)
    if not match:
        raise InputError(f"expected PACKAGE/{folder}/TYPE, got {name!r}")
    try:
        module = importlib.import_module(f"{match[1]}.{folder}")
    except ImportError:
        remedy = (
            f"put the source of {match[1]} in a folder, and run: cba interfaces FOLDER"
            if distribution.from_wheels()
            else f"install {match[1]}, or source a workspace that has it"
        )
        raise InputError(f"{name} is not installed; {remedy}") from None
    # An action's package also exports the parts of each action, as Dock_Goal.
    known = [kind for kind in dir(module) if kind.isalnum() and kind[0].isupper()]
    if not hasattr(module, match[2]):
        raise InputError(f"{match[1]}: {unknown('type', match[2], known)}")
    return getattr(module, match[2])


def example(kind: Any) -> Any:
    """A message whose lists of messages have one item each, against which a path can be checked."""
    message = kind()
    for name, slot in slots_of(kind).items():
        if isinstance(slot, NamespacedType):
            setattr(message, name, example(class_of(slot)))
        elif isinstance(slot, AbstractSequence) and isinstance(slot.value_type, NamespacedType):
            setattr(message, name, [example(class_of(slot.value_type))])
    return message


def class_of(slot: Any) -> Any:
    return getattr(importlib.import_module(".".join(slot.namespaces)), slot.name)


def slots_of(kind: Any) -> dict[str, Any]:
    """Return the type of each field of a message's class."""
    return dict(zip(kind.get_fields_and_field_types(), kind.SLOT_TYPES, strict=True))


def fill(kind: Any, values: Any) -> Any:
    """Every field is checked, since one of the wrong type can abort the process when it is sent."""
    if not isinstance(values, Mapping):
        raise InputError(f"expected the fields of {kind.__name__}, got {values!r}")
    # Humble's messages always check.
    checked = {"check_fields": True} if "_check_fields" in kind.__slots__ else {}
    names, message = kind.get_fields_and_field_types(), kind(**checked)
    slots = slots_of(kind)
    for name, value in values.items():
        if name not in names:
            raise InputError(unknown("field", name, names))
        with about(name):
            converted = _convert(slots[name], value)
            try:
                setattr(message, name, converted)
            except (AssertionError, TypeError, OverflowError):
                raise InputError(f"expected {names[name]}, got {value!r}") from None
    return message


def _convert(slot: Any, value: Any) -> Any:
    if isinstance(slot, AbstractNestedType) and isinstance(value, list):
        return [_convert(slot.value_type, item) for item in value]
    if isinstance(slot, NamespacedType):
        return fill(class_of(slot), value)
    is_decimal = isinstance(slot, BasicType) and slot.typename in ("float", "double")
    return float(value) if is_decimal and type(value) is int else value

"""Copies records to and from the messages that have the same fields."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast, get_args, get_type_hints

from builtin_interfaces.msg import Time

from cba_core.enums import TextEnum
from cba_core.kinds.values import Unrecorded, is_number, value_from_plain, value_to_plain
from cba_core.storage.entries.entry import Entry
from cba_core.storage.entries.lessons import Label
from cba_core.storage.entries.rows import Row, from_row, to_row
from cba_msgs import msg

R = TypeVar("R")
Converter = Callable[[Any], Any]


def to_message(record: Any, message_type: Any) -> Any:
    if isinstance(record, Entry):
        record = to_row(record)
    given = {name: getattr(record, name) for name, _ in _writers(message_type)}
    others = []
    if key := _state_key(message_type):
        others = [
            msg.Value(index=index, json=json.dumps(value_to_plain(value)))
            for index, value in enumerate(given[key])
            if type(value) is not float and (type(value) is Unrecorded or not is_number(value))
        ]
    if others:
        given[key] = [value if is_number(value) else 0.0 for value in given[key]]
    fields = {name: write(given[name]) for name, write in _writers(message_type)}
    return message_type(**fields, others=others) if others else message_type(**fields)


def to_record(message: Any, record_type: type[R]) -> R:
    if issubclass(record_type, Label):
        return cast(R, from_row(to_record(message, Row)))
    readers = _readers(record_type)  # type: ignore[arg-type]
    fields = {name: read(getattr(message, name)) for name, read in readers}
    if (key := _state_key(type(message))) and message.others:  # type: ignore[arg-type]
        others = {other.index: value_from_plain(json.loads(other.json)) for other in message.others}
        fields[key] = tuple(others.get(index, number) for index, number in enumerate(fields[key]))
    return record_type(**fields)


@cache
def _state_key(message_type: Any) -> str:
    """Return the field whose values may be more than numbers, if there is one."""
    if not hasattr(message_type, "others"):
        return ""
    return "state" if hasattr(message_type, "state") else "values"


@cache
def _writers(message_type: Any) -> list[tuple[str, Converter]]:
    kinds = message_type.get_fields_and_field_types()
    return [(name, _writer(kind)) for name, kind in kinds.items() if name != "others"]


def _writer(kind: str) -> Converter:
    """Every value is cast, because an int or a numpy scalar in a float field can abort the process."""
    if kind.startswith("sequence<"):
        write = _writer(kind.removeprefix("sequence<").removesuffix(">"))
        return lambda values: [write(value) for value in values]
    if kind.startswith("cba_msgs/"):
        return lambda record: to_message(record, getattr(msg, kind.removeprefix("cba_msgs/")))
    if kind == "builtin_interfaces/Time":
        return lambda seconds: Time(sec=int(seconds), nanosec=int(seconds % 1 * 1e9))
    casts: dict[str, Converter] = {"string": str, "double": float, "boolean": bool}
    return casts.get(kind, int)


@cache
def _readers(record_type: type) -> list[tuple[str, Converter]]:
    return [(name, _reader(kind)) for name, kind in get_type_hints(record_type).items()]


def _reader(kind: Any) -> Converter:
    if get_args(kind):
        read = _reader(get_args(kind)[0])
        return lambda values: tuple(map(read, values))
    if hasattr(kind, "__dataclass_fields__"):
        return lambda message: to_record(message, kind)
    if isinstance(kind, type) and issubclass(kind, TextEnum):
        # A node of the user's own may have further words.
        members = {member.value: member for member in kind}
        return lambda text: members.get(text, text)
    if kind is float:
        return lambda value: value.sec + value.nanosec / 1e9 if isinstance(value, Time) else value
    return lambda value: value

"""Finds domains, methods, arbitration orders, drivers and kinds of value by name."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, TypeVar

from cba_core.errors import InputError, unknown
from cba_core.plugins.user_code import load_object

T = TypeVar("T")
_GROUPS = {
    "domain": "cba.domains",
    "method": "cba.methods",
    "arbitration": "cba.arbitration",
    "driver": "cba.drivers",
    "kind": "cba.kinds",
}


@cache
def registered(kind: str) -> dict[str, EntryPoint]:
    entries = _entry_points().select(group=_GROUPS[kind])
    return {entry.name: entry for entry in sorted(entries, key=lambda e: e.name)}


_entry_points = cache(entry_points)  # each call reads a file of every installed package


class Reference(str):
    """FILE.py:NAME, as a user gave it. Plain text, from a store or the network, never runs a file."""

    folder: Path

    @classmethod
    def within(cls, folder: Path, text: str) -> "Reference":
        reference = cls(text)
        reference.folder = folder
        return reference


def load(kind: str, name: str) -> Any:
    return _from_file(str(name), name.folder) if isinstance(name, Reference) else _installed(kind, name)


_from_file = cache(load_object)


@cache
def _installed(kind: str, name: str) -> Any:
    if name not in registered(kind):
        raise InputError(unknown(kind, name, registered(kind)))
    return registered(kind)[name].load()


def construct(factory: Callable[..., T], *arguments: Any, options: Mapping[str, Any]) -> T:
    """Call a plugin with a user's options, each checked against the plugin's signature."""
    accepted = dict(list(inspect.signature(factory).parameters.items())[len(arguments) :])
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values())
    for key, value in options.items():
        if key in accepted:
            _check_type(key, value, accepted[key].default)
        elif not takes_any:
            raise InputError(unknown("option", key, accepted))
    return factory(*arguments, **options)


def _check_type(key: str, value: Any, default: Any) -> None:
    expected: dict[type, tuple[tuple[type, ...], str]] = {
        bool: ((bool,), "true or false"),
        int: ((int,), "a whole number"),
        float: ((int, float), "a number"),
        str: ((str,), "text"),
    }
    if type(default) in expected:
        types, description = expected[type(default)]
        if type(value) not in types:
            raise InputError(f"{key}: expected {description}, got {value!r}")

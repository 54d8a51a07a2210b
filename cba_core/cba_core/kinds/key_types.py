"""Refuses a key of the wrong type in a declaration that a program makes. A session file has its schema for that."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from cba_core.errors import InputError
from cba_core.kinds.computed import Computed
from cba_core.kinds.number import as_number


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _is_number(value: Any) -> bool:
    return isinstance(value, float) or not (isinstance(value, str | bytes) or math.isnan(as_number(value)))


def _is_word(value: Any) -> bool:
    return _is_text(value) or _is_number(value)


_Type = tuple[str, Callable[[Any], bool]]
_TYPES: dict[str, _Type] = {
    **dict.fromkeys(("unit", "label", "source", "encoder", "type"), ("text", _is_text)),
    **dict.fromkeys(("orientation", "of", "moves"), ("text", _is_text)),
    **dict.fromkeys(("low", "high", "tolerance", "capacity", "most"), ("a number", _is_number)),
    **dict.fromkeys(("default", "above", "below"), ("a number", _is_number)),
    "unseen": ("a number, which for a word is its index among the categories", _is_number),
    "equals": ("a word or a number", _is_word),
    **dict.fromkeys(("image", "wraps"), ("true or false", lambda x: _is_number(x) and x in (True, False))),
    "compute": ("an expression as text, or a Computed", lambda value: isinstance(value, str | Computed)),
}
_ITEM_TYPES: dict[str, _Type] = {
    **dict.fromkeys(("categories", "words", "sides"), ("words or numbers", _is_word)),
    "position": ("names", _is_text),
    "each": ("features", lambda _: True),  # The kind checks them.
}


def check_types(declared: object, *, besides: tuple[str, ...] = ()) -> None:
    """Refuse a key that is given with the wrong type, and keep each list as a tuple."""
    for key, value in vars(declared).items():
        if isinstance(value, np.ndarray) and not value.ndim:
            value = vars(declared)[key] = value.item()
        if value is None or key in besides:
            continue
        if key in _TYPES and not _TYPES[key][1](value):
            raise InputError(f"{key}: expected {_TYPES[key][0]}, got {value!r:.40}")
        if key in _ITEM_TYPES:
            noun, fits = _ITEM_TYPES[key]
            listed = isinstance(value, Iterable) and not _is_word(value)
            if not (listed and all(map(fits, items := tuple(value)))):
                raise InputError(f"{key}: expected a list of {noun}, got {value!r:.40}")
            vars(declared)[key] = items

"""A state is plain data, so it is stored and sent without knowing its task. `kinds/` says what it means."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from cba_core.arrays import Array

# One value for each feature: a float, or else text or nested tuples, such as a picture's data URI.
State = tuple[Any, ...]
Word = float | str  # a value as people write it in a file

UNRECORDED = "unrecorded"


class Unrecorded(float):
    """A stand-in for a feature that the task gained after this state was met."""


class Place(tuple[float, ...]):
    """A point to which a robot is sent. Its `anchor` names what the teacher said that it goes with, if they did."""

    anchor: str

    def __new__(cls, numbers: Iterable[float], anchor: str = "") -> "Place":
        place = super().__new__(cls, numbers)
        place.anchor = anchor
        return place


def is_list(given: Any) -> bool:
    """Return whether a program's value is a list, a tuple, an array or the like."""
    return (
        hasattr(given, "__len__")
        and not isinstance(given, str | bytes | Mapping)
        and getattr(given, "ndim", 1) > 0
    )


def is_number(value: Any) -> bool:
    return not isinstance(value, str | tuple)


def is_whole(state: State) -> bool:
    return Unrecorded not in map(type, state)


def numbers(states: Sequence[State]) -> Array:
    """A row for each state, with 0 for any value that is not a number."""
    return np.array([[x if is_number(x) else 0.0 for x in state] for state in states], dtype=float)


def value_to_plain(value: Any) -> Any:
    """Return a value in a form that JSON can hold."""
    return {UNRECORDED: float(value)} if isinstance(value, Unrecorded) else value


def value_from_plain(plain: Any) -> Any:
    if isinstance(plain, list | tuple):
        return tuple(map(value_from_plain, plain))
    return Unrecorded(plain[UNRECORDED]) if isinstance(plain, dict) else plain


def state_to_plain(state: State) -> list[Any]:
    return list(map(value_to_plain, state))


def state_from_plain(plain: Sequence[Any]) -> State:
    return tuple([x if type(x) is float else value_from_plain(x) for x in plain])

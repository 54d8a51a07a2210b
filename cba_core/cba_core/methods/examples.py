"""Lessons as arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from cba_core.arrays import Array
from cba_core.errors import InputError
from cba_core.kinds.values import State, numbers
from cba_core.method import Lesson
from cba_core.methods.schema import Schema
from cba_core.methods.transform import orbit
from cba_core.methods.wild_readings import Usual, tamed, usual_deviations, usual_spans

T = TypeVar("T")


class Examples:
    """Holds lessons as arrays. A model and its gate get the same object, so that what both need is worked out once."""

    def __init__(self, schema: Schema, lessons: Sequence[Lesson]) -> None:
        self.schema = schema
        self.lessons = lessons
        places = {action: place for place, action in enumerate(schema.actions)}
        self.places = np.array([places[lesson.action] for lesson in lessons])  # among the task's actions
        shown, self.labels = np.unique(self.places, return_inverse=True)  # among `actions`
        self.actions: tuple[str, ...] = tuple(schema.actions[place] for place in shown)
        self._views: dict[object, Any] = {}

    @cached_property
    def states(self) -> Array:
        """The lessons' states, with a row for each."""
        states = [lesson.state for lesson in self.lessons]
        return numbers(states) if self.schema.not_numbers else np.array(states, dtype=float)

    def once(self, view: Callable[..., T], *arguments: Any) -> T:
        """Return `view(self, *arguments)`, which is worked out only the first time that this view is asked for."""
        if view not in self._views:
            self._views[view] = view(self, *arguments)
        return self._views[view]


def shown_actions(schema: Schema, lessons: Sequence[Lesson]) -> set[str]:
    """Return the actions that have been demonstrated, or whose mirror image has."""
    shown = {lesson.action.action for lesson in lessons}
    transforms = schema.transforms
    most = len(schema.actions)
    return {
        image for one in shown for image in orbit(one, transforms, lambda name, by: by.action(name), most)
    }


def _usual(schema: Schema, states: Array) -> tuple[Usual, ...]:
    return usual_spans(states, np.array([column.width for column in schema.columns]))


def spans(schema: Schema, states: Array) -> Array:
    """Return the width of each column: that of its declared range or else of the states, and 0 for a category."""
    pairs = zip(schema.columns, np.ptp(tamed(states, _usual(schema, states)), axis=0), strict=True)
    return np.array([0.0 if column.codes else column.width or shown for column, shown in pairs])


@dataclass(frozen=True, eq=False)
class Standardiser:
    """Puts features on one scale: that of the declared range if there is one, else that of the data."""

    centre: Array
    spread: Array
    usual: tuple[Usual, ...] = ()

    @classmethod
    def of(cls, schema: Schema, states: Array) -> "Standardiser":
        usual = _usual(schema, states)
        states = tamed(states, usual)
        spread = np.where(np.ptp(states, axis=0) > 1e-12, usual_deviations(states, usual), 1.0)
        for column, feature in enumerate(schema.columns):
            if width := feature.width:
                spread[column] = width / 12**0.5
        return cls(states.mean(axis=0), spread, usual)

    def __call__(self, states: Array | Sequence[State]) -> Array:
        return (tamed(np.asarray(states, dtype=float), self.usual) - self.centre) / self.spread


def check_positive(**options: float) -> None:
    """Refuse any option that is not a finite number above 0."""
    for name, value in options.items():
        if not 0 < value < float("inf"):
            raise InputError(f"{name}: expected a number above 0, got {value!r}")


def milestone(count: int, growth: float = 1.15) -> int:
    """Return the last of 1, 2, 3, ... 7, 8, 9, 10, 11, ... that `count` has reached, each `growth` times the last.

    Costly choices are made from that many lessons, so they are seldom redone and yet depend only on the log.
    """
    reached = 1
    while (following := max(reached + 1, int(reached * growth))) <= count:
        reached = following
    return reached

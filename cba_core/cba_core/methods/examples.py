"""Lessons as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cba_core.errors import InputError
from cba_core.method import Lesson
from cba_core.task import Feature, State, Task

Array = np.ndarray[Any, Any]


@dataclass(frozen=True)
class Examples:
    states: Array  # one row each
    labels: Array  # indices into `actions`
    actions: tuple[str, ...]  # those that have been shown, in the task's order

    @classmethod
    def of(cls, task: Task, lessons: Sequence[Lesson]) -> "Examples":
        shown = {lesson.action for lesson in lessons}
        actions = tuple(action for action in task.actions if action in shown)
        index = {action: number for number, action in enumerate(actions)}
        states = np.array([lesson.state for lesson in lessons], dtype=float)
        return cls(states, np.array([index[lesson.action] for lesson in lessons]), actions)


def shown_actions(task: Task, lessons: Sequence[Lesson]) -> set[str]:
    """The actions that have been demonstrated, or whose mirror image has."""
    actions = {lesson.action for lesson in lessons}
    pairs = [set(pair) for symmetry in task.symmetries for pair in symmetry.actions]
    for _ in pairs:
        actions = actions.union(*(pair for pair in pairs if pair & actions))
    return actions


def declared_range(feature: Feature) -> float:
    """The width of a feature's range, or 0 if it declares none."""
    codes = feature.codes.values()
    low, high = (min(codes), max(codes)) if codes else (feature.low, feature.high)
    return 0.0 if low is None or high is None else high - low


@dataclass(frozen=True, eq=False)
class Standardiser:
    """Puts features on one scale: that of the declared range if there is one, else that of the data."""

    centre: Array
    spread: Array

    @classmethod
    def of(cls, task: Task, states: Array) -> "Standardiser":
        spread = np.where(np.ptp(states, axis=0) > 1e-12, states.std(axis=0), 1.0)
        for column, feature in enumerate(task.features):
            if width := declared_range(feature):
                spread[column] = width / 12**0.5
        return cls(states.mean(axis=0), spread)

    def __call__(self, states: Array | Sequence[State]) -> Array:
        return (np.asarray(states, dtype=float) - self.centre) / self.spread


def check_positive(**options: float) -> None:
    for name, value in options.items():
        if not 0 < value < float("inf"):
            raise InputError(f"{name}: expected a number above 0, got {value!r}")


def milestone(count: int, growth: float = 1.15) -> int:
    """The last of 1, 2, 3, ... 7, 8, 9, 10, 11, ... that `count` has reached, each `growth` times the last.

    Costly choices are made from that many lessons, so they are seldom redone and yet depend only on the log.
    """
    reached = 1
    while (following := max(reached + 1, int(reached * growth))) <= count:
        reached = following
    return reached


def squared_distances(rows: Array, others: Array) -> Array:
    squares = (rows * rows).sum(axis=1)[:, None] + (others * others).sum(axis=1)
    return np.maximum(squares - 2 * rows @ others.T, 0.0)

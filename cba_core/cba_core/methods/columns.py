"""Gives a method that takes only numbers each other value as the columns that its kind names."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cba_core.arrays import Array
from cba_core.enums import Reason
from cba_core.kinds.kind import Columns
from cba_core.kinds.values import State
from cba_core.method import Build, Context, Converting, Decision, Lesson, Model, with_states
from cba_core.task import Task
from cba_core.task.feature import Feature


class InColumns:
    def __init__(self, task: Task, places: Collection[int], build: Build) -> None:
        self._spelt = {at: task.features[at] for at in places}
        kept = [
            replace(f, compute=None, source="private")
            for at, f in enumerate(task.features)
            if at not in places
        ]
        added = [Feature(f"{f.name}.{column}") for f in self._spelt.values() for column in f.kind.columns]
        self._method = build(replace(task, features=[*kept, *added]))

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        states = [lesson.state for lesson in lessons]
        columns = tuple(f.kind.fit_columns([state[at] for state in states]) for at, f in self._spelt.items())
        expansion = Expansion(tuple(self._spelt), columns)
        return ColumnModel(expansion, self._method.fit(with_states(lessons, expansion)))


@dataclass(frozen=True, eq=False)
class Expansion:
    """Takes the values at `places` out of each state, and appends their columns."""

    places: tuple[int, ...]
    columns: tuple[Columns, ...]

    def __call__(self, states: Sequence[State]) -> list[State]:
        added = np.hstack([columns(values) for columns, values in self._values(states)]).tolist()
        kept = ([value for at, value in enumerate(state) if at not in self.places] for state in states)
        return [(*own, *more) for own, more in zip(kept, added, strict=True)]

    def strange(self, states: Sequence[State]) -> Array:
        """Return, for each state, whether it is unlike all lessons in a way that its columns cannot show."""
        return np.any([columns.strange(values) for columns, values in self._values(states)], axis=0)

    def _values(self, states: Sequence[State]) -> Iterator[tuple[Columns, list[Any]]]:
        for at, columns in zip(self.places, self.columns, strict=True):
            yield columns, [state[at] for state in states]


@dataclass(frozen=True, eq=False)
class ColumnModel(Converting):
    """Gives `model` each state as numbers, and asks about a state that is strange in other ways."""

    expansion: Expansion
    model: Model

    def convert(self, states: Sequence[State]) -> list[State]:
        return self.expansion(states)

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        decisions = super().decide_all(states, autonomy, contexts)
        return [
            replace(decision, ask=True, reason=Reason.UNFAMILIAR) if is_strange else decision
            for decision, is_strange in zip(decisions, self.expansion.strange(states), strict=True)
        ]

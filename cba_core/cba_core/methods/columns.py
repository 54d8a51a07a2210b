"""Gives a method that takes only numbers each other value as the columns that its kind names."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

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
        columns = {at: f.kind.fit_columns([state[at] for state in states]) for at, f in self._spelt.items()}
        return _Model(columns, self._method.fit(with_states(lessons, partial(_spelt, columns))))


def _spelt(columns: Mapping[int, Columns], states: Sequence[State]) -> list[State]:
    added = np.hstack([each([state[at] for state in states]) for at, each in columns.items()]).tolist()
    return [
        (*(value for at, value in enumerate(state) if at not in columns), *more)
        for state, more in zip(states, added, strict=True)
    ]


@dataclass(frozen=True, eq=False)
class _Model(Converting):
    columns: Mapping[int, Columns]
    model: Model

    def convert(self, states: Sequence[State]) -> list[State]:
        return _spelt(self.columns, states)

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        strange = np.any([each.strange([s[at] for s in states]) for at, each in self.columns.items()], axis=0)
        decisions = super().decide_all(states, autonomy, contexts)
        return [
            replace(d, ask=True, reason=Reason.UNFAMILIAR) if far else d
            for d, far in zip(decisions, strange, strict=True)
        ]

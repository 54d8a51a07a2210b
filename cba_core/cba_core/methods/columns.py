"""The step that replaces each value that is not a number by the columns that its kind names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cba_core.arrays import Array
from cba_core.enums import Reason
from cba_core.kinds.kind import Columns
from cba_core.kinds.values import State
from cba_core.method import Context, Decision, Lesson, Model, Wrapper, with_states
from cba_core.methods.pipeline import Pipeline, Settings, Step
from cba_core.methods.schema import Schema, UniqueNames, as_sensed
from cba_core.task.feature import Feature


class ColumnStep(Step):
    """Expands each value that is not a number, unless a later step takes it as it is."""

    def __init__(self, schema: Schema, rest: Pipeline) -> None:
        super().__init__(schema, rest)
        taken = rest.takes(schema)
        self._expanded = {at: schema.columns[at] for at in schema.not_numbers if at not in taken}
        self._next = rest.build(self._expanded_schema() if self._expanded else schema)

    @staticmethod
    def is_needed(schema: Schema, settings: Settings) -> bool:
        return bool(schema.not_numbers)

    def _expanded_schema(self) -> Schema:
        kept = [as_sensed(one) for at, one in enumerate(self.schema.columns) if at not in self._expanded]
        names = [f"{one.name}.{part}" for one in self._expanded.values() for part in one.kind.columns]
        unique = UniqueNames(self.schema.names)
        return self.schema.with_columns([*kept, *(Feature(unique(name)) for name in names)])

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        if not self._expanded:
            return self._next.fit(lessons)
        columns = (
            column.kind.fit_columns([lesson.state[at] for lesson in lessons])
            for at, column in self._expanded.items()
        )
        expansion = Expansion(tuple(self._expanded), tuple(columns))
        return ColumnModel(expansion, self._next.fit(with_states(lessons, expansion)))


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
class ColumnModel(Wrapper):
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

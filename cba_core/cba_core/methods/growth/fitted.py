"""A policy for a task that has grown, once fitted. Part of the frozen format."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from cba_core.arrays import Array
from cba_core.enums import Reason
from cba_core.kinds.values import State, is_whole, numbers
from cba_core.method import Context, Decision, Model, Wrapper
from cba_core.task.choice import Choice


def select(state: State, columns: Array) -> State:
    """Return some columns of a state."""
    return tuple([state[column] for column in columns.tolist()])


@dataclass(frozen=True, eq=False)
class GrowthModel(Wrapper):
    """Asks about each thing that it used to do, until that has been checked at about these new values."""

    kept: Array  # the columns that the earlier lessons have
    added: Array
    before: Model  # of the earlier lessons, in those columns
    model: Model | None  # of all lessons in all columns, once there are enough
    habits: tuple[str, ...]  # for each later lesson, the action that `before` would have taken
    values: Array  # and its values in the added columns
    reach: Array  # how far from such a value a lesson counts

    @property
    def notes(self) -> tuple[str, ...]:
        return (self.model or self.before).notes

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        habits, checked = self._habits(states)
        some = list(compress(states, checked))
        known = iter(
            self.model.decide_all(some, autonomy, list(compress(contexts, checked)))
            if self.model and some
            else ()
        )
        unsure = (Decision.of(habit, 0.0, True, Reason.UNFAMILIAR) for habit in habits)
        return [next(known) if ok else habit for habit, ok in zip(unsure, checked, strict=True)]

    def predict(self, states: Sequence[State]) -> list[Choice]:
        habits, checked = self._habits(states)
        known = iter(
            self.model.predict(list(compress(states, checked))) if self.model and any(checked) else ()
        )
        return [next(known) if ok else habit for habit, ok in zip(habits, checked, strict=True)]

    def beliefs(self, state: State) -> dict[str | None, float]:
        _, (checked,) = self._habits([state])
        return super().beliefs(state) if checked else Model.beliefs(self, state)

    def _habits(self, states: Sequence[State]) -> tuple[list[Choice], list[bool]]:
        """Return what it used to do in each state, and whether the teacher has checked that at such new values."""
        habits = self.before.predict([select(state, self.kept) for state in states])
        checked = []
        names = [habit.action for habit in habits]
        shown = {habit: self.values[np.array(self.habits, dtype=str) == habit] for habit in set(names)}
        for state, habit in zip(states, names, strict=True):
            values = select(state, self.added)
            near = (np.abs(shown[habit] - numbers([values])) <= self.reach).any(axis=0).all()
            checked.append(bool(self.model and near) and is_whole(values))
        return habits, checked

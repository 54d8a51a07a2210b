"""A baseline that learns each place as plain values, with the default method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cba_core.kinds.point import AXES
from cba_core.kinds.values import State
from cba_core.method import Context, Decision, Lesson, Model, Wrapper
from cba_core.methods.chain import STEPS
from cba_core.methods.pipeline import Pipeline, Settings
from cba_core.methods.schema import Schema
from cba_core.task.action import Action
from cba_core.task.choice import Choice
from cba_core.task.parameter import Parameter


class PlainPlaces:
    """Takes a task with one action, which has a place and then a category. Each category becomes an action."""

    takes_schema = takes_values = True

    def __init__(self, schema: Schema, seed: int) -> None:
        [self._action] = schema.valued.values()
        self._place, self._category = self._action.parameters
        ends = zip(AXES, self._place.low, self._place.high, strict=False)
        axes = [Parameter(axis, low, high, self._place.tolerance) for axis, low, high in ends]
        self._actions = {str(word): Action(str(word), axes) for word in self._category.categories or ()}
        plain = Schema(schema.task, schema.columns, tuple(self._actions), self._actions)
        self._first = Pipeline(STEPS[1:], Settings("default", seed, {})).build(plain)

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        return _AsPlaces(
            self, self._first.fit([replace(one, action=self.plain(one.action)) for one in lessons])
        )

    def plain(self, choice: Choice) -> Choice:
        values = dict(zip(AXES, choice.values[self._place.name], strict=False))
        return Choice(str(choice.values[self._category.name]), values)

    def pointed(self, choice: Choice | None) -> Choice | None:
        if choice is None:
            return None
        place = self._place.kind.held([choice.values[axis] for axis in AXES[: self._place.point]])
        return self._action.choice({self._place.name: place, self._category.name: choice.action})


@dataclass(frozen=True, eq=False)
class _AsPlaces(Wrapper):
    method: PlainPlaces
    model: Model

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        pasts = [
            Context([(state, self.method.plain(choice)) for state, choice in one.recent]) for one in contexts
        ]
        return [
            Decision.of(self.method.pointed(one.choice), one.confidence, one.ask, one.reason)
            for one in self.model.decide_all(states, autonomy, pasts)
        ]

    def predict(self, states: Sequence[State]) -> list[Choice]:
        return list(filter(None, map(self.method.pointed, self.model.predict(states))))

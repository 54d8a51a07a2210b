"""Gives a method each angle among the features as a point on a circle, so that the ends of its range meet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

from cba_core.kinds.values import State
from cba_core.method import Build, Converting, Lesson, Model, with_states
from cba_core.methods.model_task import ModelTask
from cba_core.task import Task
from cba_core.task.feature import Feature


@dataclass(frozen=True)
class Circle:
    """One angle in a state."""

    place: int
    period: float
    unseen: float | None

    def columns(self, angle: float) -> tuple[float, ...]:
        """Return its cosine and sine and, if it can be unseen, whether it is seen."""
        if angle == self.unseen:
            return 0.0, 0.0, 0.0
        radians = math.tau * angle / self.period
        point = math.cos(radians), math.sin(radians)
        return point if self.unseen is None else (*point, 1.0)


@dataclass(frozen=True)
class Circles:
    """Replaces each angle in a state by its columns."""

    circles: tuple[Circle, ...]

    def __call__(self, states: Sequence[State]) -> list[State]:
        converted = list(states)
        for circle in reversed(self.circles):
            at = circle.place
            converted = [(*state[:at], *circle.columns(state[at]), *state[at + 1 :]) for state in converted]
        return converted


@dataclass(frozen=True, eq=False)
class AngleModel(Converting):
    circles: Circles
    model: Model

    def convert(self, states: Sequence[State]) -> list[State]:
        return self.circles(states)

    def beliefs(self, state: State) -> dict[str | None, float]:
        return self.model.beliefs(self.convert([state])[0])


class AnglesAsCircles:
    def __init__(self, task: Task, build: Build) -> None:
        angles = [(at, feature) for at, feature in enumerate(task.features) if feature.kind.period]
        self._circles = Circles(tuple(Circle(at, one.kind.period, one.unseen) for at, one in angles))
        given = {one.name: getattr(task, one.name) for one in fields(task)}
        given["features"] = [column for feature in task.features for column in _columns(feature)]
        self._method = build(ModelTask(**given))

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        return AngleModel(self._circles, self._method.fit(with_states(lessons, self._circles)))


def _columns(feature: Feature) -> list[Feature]:
    if not feature.kind.period:
        return [feature]
    point = [Feature(f"{feature.name}.cos", -1, 1), Feature(f"{feature.name}.sin", -1, 1)]
    return point if feature.unseen is None else [*point, Feature(f"{feature.name}.seen", categories=[0, 1])]

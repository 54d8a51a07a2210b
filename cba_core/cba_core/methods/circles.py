"""The step that gives each angle among the features as a point on a circle, so that the ends of its range meet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from cba_core.kinds.values import State
from cba_core.method import Lesson, Model, Wrapper, with_states
from cba_core.methods.pipeline import Pipeline, Settings, Step
from cba_core.methods.schema import Schema, UniqueNames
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
class AngleModel(Wrapper):
    """Gives `model` each state with its angles as points on circles."""

    circles: Circles
    model: Model

    def convert(self, states: Sequence[State]) -> list[State]:
        return self.circles(states)


class AngleStep(Step):
    """Replaces each angle by its cosine and sine."""

    def __init__(self, schema: Schema, rest: Pipeline) -> None:
        super().__init__(schema, rest)
        angles = [(at, column) for at, column in enumerate(schema.columns) if column.kind.period]
        self._circles = Circles(tuple(Circle(at, one.kind.period, one.unseen) for at, one in angles))
        unique = UniqueNames(schema.names)
        columns = [new for column in schema.columns for new in _columns(column, unique)]
        self._next = rest.build(schema.with_columns(columns))

    @staticmethod
    def is_needed(schema: Schema, settings: Settings) -> bool:
        return any(column.kind.period for column in schema.columns)

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        return AngleModel(self._circles, self._next.fit(with_states(lessons, self._circles)))


def _columns(column: Feature, unique: UniqueNames) -> list[Feature]:
    if not column.kind.period:
        return [column]
    columns = [Feature(unique(f"{column.name}.{part}"), -1, 1) for part in ("cos", "sin")]
    if column.unseen is not None:
        columns.append(Feature(unique(f"{column.name}.seen"), categories=[0, 1]))
    return columns

"""The last step of the chain, which fits the method that the user has chosen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from cba_core import plugins
from cba_core.kinds.values import State
from cba_core.method import Context, Decision, Lesson, Model, Wrapper
from cba_core.methods.column_task import as_task
from cba_core.methods.pipeline import Pipeline, Step
from cba_core.methods.schema import Schema
from cba_core.task import Task
from cba_core.task.choice import Choice


class MethodStep(Step):
    """Builds a packaged method from the schema, or a user's own from a `Task` with the same columns."""

    def __init__(self, schema: Schema, rest: Pipeline) -> None:
        super().__init__(schema, rest)
        settings = rest.settings
        self._users_task = None if getattr(settings.factory, "takes_schema", False) else as_task(schema)
        described = self._users_task or schema
        self._method = plugins.construct(settings.factory, described, settings.seed, options=settings.options)

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        model: Model = self._method.fit(lessons)
        return UsersModel(self._users_task, model) if self._users_task else model


@dataclass(frozen=True, eq=False)
class UsersModel(Wrapper):
    """Adapts a user's own model, which needs only `decide` and `predict`, and may give its choices as text."""

    task: Task
    model: Any

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        if getattr(type(self.model), "decide_all", Model.decide_all) is Model.decide_all:
            decisions = [self.model.decide(state, autonomy) for state in states]
        else:
            decisions = self.model.decide_all(states, autonomy, contexts)
        return [replace(one, rival=self.task.parse(one.rival)) if one.rival else one for one in decisions]

    def predict(self, states: Sequence[State]) -> list[Choice]:
        return [choice and self.task.parse(choice) for choice in self.model.predict(states)]

    def beliefs(self, state: State) -> dict[str | None, float]:
        return super().beliefs(state) if isinstance(self.model, Model) else Model.beliefs(self, state)

"""One robot's learner as a plain object: states in, decisions out."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

from cba_core.errors import InputError
from cba_core.method import DEFAULT_AUTONOMY, UNTAUGHT, Decision, Lesson, Method, Model, make_method
from cba_core.task import Task


class Learner:
    """Confident execution (`decide`, `demonstrate`) and corrective demonstration (`correct`).

    `autonomy` runs from 0 (ask readily) to 1 (hardly ever) and may be changed at any time. `options` go to
    the method. The model is fitted when it is next needed, so loading many demonstrations costs one fit.
    """

    def __init__(
        self,
        task: Task,
        method: str = "default",
        seed: int = 0,
        autonomy: float = DEFAULT_AUTONOMY,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(seed, int | Integral) or seed < 0:
            raise InputError(f"seed: expected a whole number from 0 up, got {seed!r}")
        self.task: Task = task
        self._autonomy: float = _checked_autonomy(autonomy)
        self._method: Method = make_method(method, task, int(seed), options)
        self._lessons: list[Lesson] = []
        self._model: Model | None = None
        self._acted_alone: int = 0

    @property
    def autonomy(self) -> float:
        return self._autonomy

    @autonomy.setter
    def autonomy(self, value: float) -> None:
        self._autonomy = _checked_autonomy(value)

    @property
    def lessons(self) -> tuple[Lesson, ...]:
        return tuple(self._lessons)

    @property
    def model(self) -> Model | None:
        """The policy as it stands, which later inputs leave unchanged. None before any demonstration."""
        if self._model is None and self._lessons:
            self._model = self._method.fit(self.lessons)
        return self._model

    def decide(self, state: Iterable[Any]) -> Decision:
        """Choose an action, and say whether to ask the teacher first."""
        checked = self.task.check_state(state)
        decision = self.model.decide(checked, self.autonomy) if self.model else UNTAUGHT
        self._acted_alone += not decision.ask
        return decision

    def demonstrate(self, state: Iterable[Any], action: str) -> None:
        """Learn the answer to a request."""
        self._learn(state, action, correction=False)

    def correct(self, state: Iterable[Any], action: str) -> None:
        """Learn what the robot should have done when it acted alone."""
        self._learn(state, action, correction=True)

    def undo(self) -> Lesson:
        """Forget the last input, and return it."""
        if not self._lessons:
            raise InputError("there is no input to undo")
        lesson = self._lessons.pop()
        self._acted_alone += lesson.uncorrected + lesson.correction
        self._model = None
        return lesson

    def predict(self, states: Iterable[Iterable[Any]]) -> list[str | None]:
        """The best action for each state, or None before any demonstration. Never asks."""
        if not isinstance(states, Iterable):
            raise InputError(f"expected a list of states, got {states!r}")
        checked = [self.task.check_state(state) for state in states]
        return list(self.model.predict(checked)) if checked and self.model else [None] * len(checked)

    def _learn(self, state: Iterable[Any], action: str, correction: bool) -> None:
        uncorrected = max(self._acted_alone - correction, 0)
        self._lessons.append(
            Lesson(self.task.check_state(state), self.task.check_action(action), correction, uncorrected)
        )
        self._acted_alone = 0
        self._model = None


def _checked_autonomy(value: object) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"autonomy: expected a number from 0 to 1, got {value!r}")
    return float(value)

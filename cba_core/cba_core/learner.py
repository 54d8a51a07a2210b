"""One robot's learner as a plain object: states in, decisions out."""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

from cba_core.errors import InputError
from cba_core.kinds.values import State
from cba_core.method import DEFAULT_AUTONOMY, RECENT_STEPS, Context, Decision, Lesson, Model
from cba_core.methods.chain import make_method
from cba_core.robot.policy import Policy, inline
from cba_core.storage.entries.lessons import Correction, Demonstration, Label, Withdrawal
from cba_core.storage.log import Log
from cba_core.task import Task
from cba_core.task.choice import Choice
from cba_core.task.given_states import state_rows
from cba_core.teacher.oversight import UncorrectedSteps


class Learner:
    """Confident execution (`decide`, `demonstrate`) and corrective demonstration (`correct`).

    It keeps the log and the policy that a session keeps for a robot whose steps take `step_seconds`, which a
    session measures. `autonomy` runs from 0 (ask readily) to 1 (hardly ever) and may be changed at any time.
    `options` go to the method. The model is fitted when it is next needed, so many demonstrations cost one fit.
    """

    def __init__(
        self,
        task: Task,
        method: str = "default",
        seed: int = 0,
        autonomy: float = DEFAULT_AUTONOMY,
        options: Mapping[str, Any] | None = None,
        step_seconds: float = 0.0,
    ) -> None:
        if not isinstance(seed, int | Integral) or seed < 0:
            raise InputError(f"seed: expected a whole number from 0 up, got {seed!r}")
        if not isinstance(step_seconds, Real) or not 0 <= step_seconds < float("inf"):
            raise InputError(f"step_seconds: expected a number from 0 up, got {step_seconds!r}")
        self.task: Task = task
        self._autonomy: float = _checked_autonomy(autonomy)
        self._log: Log = Log()
        self._policy: Policy = Policy(task.name, make_method(method, task, int(seed), options))
        self._uncorrected: UncorrectedSteps = UncorrectedSteps()
        self._recent: deque[tuple[State, Choice]] = deque(maxlen=RECENT_STEPS)
        self._step_seconds: float = float(step_seconds)
        self._time: float = 0.0

    @property
    def autonomy(self) -> float:
        return self._autonomy

    @autonomy.setter
    def autonomy(self, value: float) -> None:
        self._autonomy = _checked_autonomy(value)

    @property
    def lessons(self) -> tuple[Lesson, ...]:
        return tuple(self._log.lessons(self.task.name, self.task))

    @property
    def model(self) -> Model | None:
        """The policy as it stands, which later inputs leave unchanged. None before any demonstration."""
        self._policy.refresh(self._log, inline)
        return self._policy.model

    def decide(self, state: Any, watched: bool = True) -> Decision:
        """Choose an action, and say whether to ask the teacher first.

        Args:
            state: The value of each feature, as a dict, a pandas row or a list.
            watched: Whether somebody could correct this step. Only then does it count as approved.
        """
        checked = self.task.check_state(state)
        self._policy.refresh(self._log, inline)
        decision = self._policy.decide(checked, self.autonomy, Context(tuple(self._recent)))
        if decision.choice is not None and not decision.ask:
            if watched:
                self._uncorrected.add(self._time)
            self._recent.append((checked, decision.choice))
        self._time += self._step_seconds
        return decision.as_given(self.task, state)

    def demonstrate(self, state: Any, action: str, parameters: Mapping[str, Any] | None = None) -> None:
        """Learn the answer to a request. `parameters` has the values of an action that takes any."""
        entry = self._learn(Demonstration, state, action, parameters)
        self._recent.append((entry.state, self.task.choice(entry.action)))

    def correct(self, state: Any, action: str, parameters: Mapping[str, Any] | None = None) -> None:
        """Learn what the robot should have done when it acted alone."""
        self._learn(Correction, state, action, parameters)

    def undo(self) -> Lesson:
        """Forget the last input, and return it."""
        if not (lessons := self.lessons):
            raise InputError("there is no input to undo")
        withdrawal = Withdrawal.of(self._log.standing()[-1], self._log)
        self._log.append(replace(withdrawal, revision=self._log.revision + 1))
        return lessons[-1]

    def predict(self, states: Any) -> list[str | None]:
        """Return the best action for each state, with any values as in `drive(steer=0.4)`, or None if it knows none."""
        given = state_rows(states)
        checked = self.task.check_states(given)
        if not (checked and self.model):
            return [None] * len(checked)
        pairs = zip(self.model.predict(checked), given, strict=True)
        return [choice and self.task.choice_given(choice, state) for choice, state in pairs]

    def _learn(
        self, label_type: type[Label], state: Any, action: str, parameters: Mapping[str, Any] | None
    ) -> Label:
        revision = self._log.revision + 1
        entry = label_type(
            revision=revision,
            policy=self.task.name,
            ref=str(revision),
            state=self.task.check_state(state),
            action=self.task.check_action(action, parameters, state),
            uncorrected=self._uncorrected.count(self._time),
            step_seconds=self._step_seconds,
        )
        self._log.append(entry)
        self._uncorrected.clear()
        return entry


def _checked_autonomy(value: object) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"autonomy: expected a number from 0 to 1, got {value!r}")
    return float(value)

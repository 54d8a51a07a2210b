"""The modelled person: a scripted teacher with one pair of eyes, which are not exact. The figures are estimates."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from cba_core.enums import Reason
from cba_core.kinds.point import Point
from cba_core.kinds.values import State
from cba_core.records import Request, Step
from cba_core.sim.scripted_teacher import ScriptedTeacher
from cba_core.task import Task
from cba_core.task.parameter import Parameter
from cba_core.teacher.inputs.recorder import InputRecorder
from cba_core.teacher.state import TeachingState

ATTENTION_SECONDS = 10.0
REACTION_SECONDS = 0.3
EYE = 0.02  # of a feature's range, or of its spread
HAND = 0.05  # of a parameter's range
POINTING_AT_A_TABLE, POINTING_AT_A_FLOOR, _WIDEST_TABLE = 0.004, 0.04, 3.0  # metres
SLIPS = 0.03
_SPREAD_OVER = 500  # states


def scripted_teacher(teaching: TeachingState, recorder: InputRecorder) -> ScriptedTeacher:
    kind = Person if teaching.session.script.person else ScriptedTeacher
    return kind(teaching, recorder, np.random.default_rng([teaching.session.seed, 3]))


class Person(ScriptedTeacher):
    def __init__(self, teaching: TeachingState, recorder: InputRecorder, rng: np.random.Generator) -> None:
        super().__init__(teaching, recorder, rng)
        self._slips = self._script.wrong or SLIPS
        self._watched = ""
        self._watched_until = 0.0
        self._seen: dict[str, deque[State]] = defaultdict(lambda: deque(maxlen=_SPREAD_OVER))
        self._keys: dict[str, tuple[float, Sequence[str]]] = {}  # in live driving: when each robot's is due

    def _wanted(self, subject: Request | Step) -> Sequence[str]:
        features = self._teaching.tasks[subject.policy].features
        seen = self._seen[subject.policy]
        seen.append(subject.state)
        places = enumerate(zip(features, subject.state, strict=True))
        read = [self._read(feature, value, (state[at] for state in seen)) for at, (feature, value) in places]
        wanted = self._acceptable(self._teaching.session.decider(subject), tuple(read))
        task = self._teaching.tasks[subject.policy]
        if not task.names_objects:
            return wanted
        # It names the true objects, whatever it takes them to be like.
        indexed = (task.choice_given(task.parse(choice), tuple(read)) for choice in wanted)
        return [task.check_action(choice, state=subject.state) for choice in indexed]

    def _read(self, feature: Any, value: Any, seen: Iterable[Any]) -> Any:
        """Only measurements are misread: not categories, counts, "not seen" or small whole numbers."""
        if feature.each:
            rows = [row for objects in list(seen)[-_SPREAD_OVER // 10 :] for row in objects]
            columns = [[float(np.std(column))] for column in np.array(rows).T]
            return tuple(
                tuple(
                    self._misread(one, x, *spread)
                    for one, x, spread in zip(feature.each, row, columns, strict=True)
                )
                for row in value
            )
        if feature.point:
            spreads = np.std([point[: feature.point] for point in list(seen)[-_SPREAD_OVER // 10 :]], axis=0)
            shifted = np.array(value[: feature.point]) + EYE * spreads * self._rng.normal(size=feature.point)
            return (*shifted.tolist(), *value[feature.point :])
        measured = feature.kind.continuous and not feature.width
        return self._misread(feature, value, float(np.std(list(seen))) if measured else 0.0)

    def _misread(self, feature: Any, value: Any, spread: float) -> Any:
        if not feature.kind.continuous or value == feature.unseen:
            return value
        noise = EYE * (feature.width or spread)
        return value if value == round(value) and noise < 0.5 else value + noise * self._rng.normal()

    def _given(self, task: Task, choice: str) -> str:
        action = task.action(choice)
        values = task.choice(choice).values
        return action.choice(
            {one.name: self._shaken(one, values[one.name]) for one in action.parameters}, hold=True
        )

    def _shaken(self, parameter: Parameter, value: Any) -> Any:
        if parameter.is_number:
            return value + HAND * (parameter.high - parameter.low) * self._rng.normal()
        if not isinstance(kind := parameter.kind, Point):
            return value
        metres = kind.metres or 1
        is_table = max(np.subtract(parameter.high, parameter.low)) * metres <= _WIDEST_TABLE
        noise = (POINTING_AT_A_TABLE if is_table else POINTING_AT_A_FLOOR) / metres
        shifted = np.array(value[: kind.size]) + noise * self._rng.normal(size=kind.size)
        return kind.held((*shifted.tolist(), *value[kind.size :]))

    def _mistakes(self, steps: Sequence[tuple[Step, bool]]) -> list[tuple[Step, Sequence[str]]]:
        now = self._teaching.timeline.time
        robots = sorted(self._teaching.members)
        if now >= self._watched_until:
            self._watched = robots[self._rng.integers(len(robots))]
            self._watched_until = now + ATTENTION_SECONDS
        seen = [(step, self._wanted(step)) for step, _ in steps if step.robot == self._watched]
        tasks = self._teaching.tasks
        return [
            (step, wanted) for step, wanted in seen if not tasks[step.policy].accepts(wanted, step.action)
        ]

    def _answer(self, request: Request) -> None:
        coast = self._teaching.tasks[request.policy].coast
        if not (coast and request.reason == Reason.TELEOPERATION):
            return super()._answer(request)
        # In live driving the robot coasts on until the key comes.
        now = self._teaching.timeline.time
        wanted = self._wanted(request)
        if not self._teaching.tasks[request.policy].agree(wanted[0], coast):
            self._keys.setdefault(request.robot, (now + REACTION_SECONDS, wanted))
        if now >= self._keys.get(request.robot, (np.inf,))[0]:
            return self._begin(self._recorder.demonstrate, request, self._keys.pop(request.robot)[1], 0)
        self._recorder.demonstrate("", request.id, coast)
        return None

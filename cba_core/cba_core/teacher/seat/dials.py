"""The values that an action's key would give. They start from the suggestion, and the teacher moves them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from cba_core.errors import InputError, unknown
from cba_core.task.action import Action
from cba_core.task.moves import Move, moves_of
from cba_core.task.parameter import Parameter
from cba_core.teacher.seat.focus import Focus

_SWEEP_SECONDS = 1.5  # for a stick at full tilt to cross a range
_PREVIEW_SECONDS = 2.0
_PREVIEW_POINTS = 12
_LEFT, _UP, _SECOND_LEFT, _SECOND_UP = range(4)  # as in `Pad.tilts`


@dataclass(frozen=True)
class Dial:
    action: Action
    parameter: Parameter
    axis: int | None  # of the sticks
    leftward: bool  # more of it takes the robot to its left

    @property
    def id(self) -> str:
        return f"{self.action.name}.{self.parameter.name}"

    @property
    def title(self) -> str:
        return self.parameter.label or self.parameter.name

    def tilt(self, tilts: Sequence[float]) -> float:
        across = self.axis in (_LEFT, _SECOND_LEFT)
        return 0.0 if self.axis is None else tilts[self.axis] * (-1 if across and not self.leftward else 1)

    def at_tilt(self, tilt: float) -> float:
        """A stick at rest gives zero, or as near as the range allows."""
        rest = self.parameter.held(0)
        one = self.parameter
        return rest + tilt * (one.high - rest if tilt > 0 else rest - one.low)


class Dials:
    def __init__(self, focus: Focus) -> None:
        self.all: list[Dial] = []
        self.touched = False  # since the question came
        self.changes = 0
        self._focus = focus
        self._chosen = 0
        self._values: dict[str, float] = {}
        self._moves: dict[str, Move] = {}
        self._task: object = None
        self._subject = self._offered = ""

    @property
    def current(self) -> Dial:
        """The one that keys move. Its action is the one that Enter gives, and that a stick drives."""
        return self.all[self._chosen]

    def follow(self) -> None:
        focus = self._focus
        task = self._focus.task
        if task is not self._task:
            self._task = task
            self._chosen = 0
            self._offered = ""
            options = focus.view.session.get("moves", {}).get(focus.record.policy, {}) if focus.record else {}
            self._moves = moves_of(task, options) if task and task.parameters else {}
            self.all = (
                [dial for name in task.parameters for dial in self._dials_of(task.action(name))]
                if task
                else []
            )
        if focus.subject != self._subject:
            self._subject = focus.subject
            self._offered = ""
            self.touched = False
        offered = (
            focus.past.step.action if focus.past else focus.item.request.suggestion if focus.item else ""
        )
        if task and self.all and offered != self._offered and offered and not self.touched:
            self._offered = offered
            name = task.action(offered).name
            self._values |= {f"{name}.{key}": value for key, value in task.choice(offered).values.items()}
            if name in task.parameters and name != self.current.action.name:
                self._chosen = [dial.action.name for dial in self.all].index(name)

    def _dials_of(self, action: Action) -> list[Dial]:
        """A base goes the way that the stick is pushed. Other values take the sticks' axes in their order."""
        if move := self._moves.get(action.name):
            linear, angular, sideways = move.axes
            axes = {
                sideways: _SECOND_LEFT if isinstance(angular, str) else _LEFT,
                angular: _LEFT,
                linear: _UP,
            }
            return [Dial(action, one, axes[one.name], axes[one.name] != _UP) for one in action.parameters]
        return [
            Dial(action, one, at if at <= _SECOND_UP else None, False)
            for at, one in enumerate(action.parameters)
        ]

    def value(self, dial: Dial) -> float:
        return self._values.get(dial.id, dial.parameter.held(0))

    def choice(self, action: Action) -> str:
        return action.choice(
            {d.parameter.name: self.value(d) for d in self.all if d.action.name == action.name}, hold=True
        )

    def _turn(self, dial: Dial, value: Any) -> None:
        self._values[dial.id], self.touched = dial.parameter.held(value), True
        self.changes += 1

    def set(self, id: str, value: str) -> None:
        ids = [dial.id for dial in self.all]
        if id not in ids:
            raise InputError(unknown("value", id, ids))
        self._chosen = ids.index(id)
        self._turn(self.current, value)

    def nudge(self, right: int) -> None:
        dial = self.current
        self._turn(
            dial, self.value(dial) + right * (-1 if dial.leftward else 1) * dial.parameter.tolerance / 2
        )

    def next(self) -> None:
        self._chosen = (self._chosen + 1) % len(self.all)

    @property
    def _of_current(self) -> list[Dial]:
        return [dial for dial in self.all if dial.action == self.current.action]

    def push(self, tilts: Sequence[float], seconds: float) -> None:
        """While nobody drives, a tilted stick moves the values on from where they are."""
        for dial in self._of_current:
            if tilt := dial.tilt(tilts):
                span = dial.parameter.high - dial.parameter.low
                self._turn(dial, self.value(dial) + tilt * span * seconds / _SWEEP_SECONDS)

    def steer(self, tilts: Sequence[float]) -> str:
        """While somebody drives, the values are where the stick is."""
        for dial in self._of_current:
            if dial.axis is not None and (value := dial.at_tilt(dial.tilt(tilts))) != self.value(dial):
                self._turn(dial, value)
        self.touched = True
        return self.choice(self.current.action)

    def path(self) -> list[tuple[float, float, float]]:
        """Return where a base would go if it kept these values: metres ahead and to the left, and the turn."""
        if (move := self._moves.get(self.current.action.name)) is None:
            return []
        values = {dial.parameter.name: self.value(dial) for dial in self._of_current}
        times = (_PREVIEW_SECONDS * point / _PREVIEW_POINTS for point in range(_PREVIEW_POINTS + 1))
        return [replace(move, seconds=time).preview(values) for time in times]

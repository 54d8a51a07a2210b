"""Lets an environment whose actions are speeds take places: it steers a point there, for many steps if need be."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from gymnasium import spaces

from cba_core.errors import InputError, about, unknown
from cba_core.kinds.angle import short_way
from cba_core.kinds.number import finite
from cba_core.kinds.point import QUATERNION, Point
from cba_core.task import Task
from cba_core.task.choice import Choice
from cba_core.task.parameter import Parameter

_WATCHED = 5  # steps, over which it is judged whether anything still moves
# Shares of the tolerance: within which it has arrived, and under which its way in those steps is no movement.
_ARRIVED, _STILL = 0.25, 0.08
_ASTRAY = 5  # tolerances, by which it may get further from its place than it began
_SWINGS = 3  # times that it passes its place in the watched steps, if it will never settle there


@dataclass(frozen=True)
class Reach:
    """The `options.reach` of a session file.

    Args:
        gain: The speed for each unit of distance that is left.
        turn_gain: The speed of turning for each radian that is left.
        steps: After how many of the environment's steps the robot decides again, wherever it is.
        wait: For how many steps it holds still after it has changed a number such as a gripper's.
        order: Where the place's speeds and then the other values go in the action. By default they go in turn.
        values: The number for each word of a category, and for each action that has no parameter for it.
        pushes: Whether it may come to rest against something, short of its place. One that cannot move at all asks.
    """

    gain: float = 10.0
    turn_gain: float = 2.0
    steps: int = 200
    wait: int = 10
    order: Sequence[int] = ()
    values: Mapping[str, float] = field(default_factory=dict)
    pushes: bool = False

    def __post_init__(self) -> None:
        for key in ("gain", "turn_gain", "steps"):
            with about(key):
                if finite(getattr(self, key)) <= 0:
                    raise InputError("expected a number above 0")
        if type(self.wait) is not int or self.wait < 0:
            raise InputError(f"wait: expected a whole number from 0 up, got {self.wait!r}")
        if not isinstance(self.values, Mapping):
            raise InputError(f"values: expected a number for each word, got {self.values!r:.40}")
        for word, number in self.values.items():
            with about(f"values.{word}"):
                finite(number)


class Reaching:
    """Turns each choice of a task into a `Motion` in a Box of speeds."""

    def __init__(self, task: Task, space: Any, reach: Reach) -> None:
        if not isinstance(space, spaces.Box) or space.dtype.kind != "f":
            raise InputError(f"it needs a Box of speeds, but the environment has the actions {space!r:.60}")
        self.task, self.space, self.reach = task, space, reach
        self.place = _the_place(task)
        kind = self.place.kind
        assert isinstance(kind, Point)
        self.kind = kind
        self.speeds = kind.size + (3 if kind.orientation == QUATERNION else bool(kind.orientation))
        size = int(np.prod(space.shape))
        self.order = list(reach.order or range(size))
        if not all(type(at) is int and 0 <= at < size for at in self.order) or len(set(self.order)) < len(
            self.order
        ):
            raise InputError(
                f"order: expected different whole numbers from 0 to {size - 1}, got {reach.order!r:.60}"
            )
        for action, sample in zip(task.actions, task.samples, strict=True):
            for one in task.action(action).parameters:
                for word in one.categories or ():
                    self._number(word)
            if (needed := self.speeds + len(self.others(sample))) > len(self.order):
                raise InputError(f"{action!r} needs {needed} numbers, but the action has {len(self.order)}")
        words = {
            *task.actions,
            *(x for own in task.parameters.values() for one in own for x in one.categories or ()),
        }
        if strangers := [word for word in reach.values if word not in words]:
            raise InputError(f"values: {unknown('category or action', strangers[0], map(str, words))}")

    def others(self, choice: Choice) -> list[float]:
        """Return the numbers that a choice sets beside the speeds. Those that it leaves out stay as they were."""
        own = [one for one in self.task.action(choice).parameters if not (one.point or one.of)]
        if not own and choice.action in self.reach.values:
            return [float(self.reach.values[choice.action])]
        return [self._number(choice.values[one.name]) for one in own]

    def _number(self, value: Any) -> float:
        if isinstance(value, str) and value not in self.reach.values:
            raise InputError(f"values: expected the number that {value!r} stands for")
        return float(self.reach.values.get(value, value))


def _the_place(task: Task) -> Parameter:
    places = [[one for one in own if one.point] for own in task.parameters.values()]
    if not any(places) or max(map(len, places)) > 1:
        raise InputError("the task needs an action with a place, and none with two")
    first, *others = (own[0] for own in places if own)
    if not first.moves:
        raise InputError(f"say under the parameter {first.name!r} which point it 'moves', such as the hand")
    mover = task.features[task.index(first.moves)]
    if first.orientation not in (None, mover.orientation) or first.kind.unit != mover.kind.unit:
        raise InputError(f"{first.moves!r} needs the same unit and orientation as the place {first.name!r}")
    if any(
        (one.moves, one.orientation, one.kind.unit) != (first.moves, first.orientation, first.kind.unit)
        for one in others
    ):
        raise InputError("all places have to move the same point, with the same unit and orientation")
    return first


class Motion:
    """One choice under way. An action with no place holds the point where it is."""

    def __init__(
        self, reaching: Reaching, choice: Choice, reading: Mapping[str, Any], before: Sequence[float]
    ) -> None:
        self._reaching = reaching
        self._mover = reaching.place.moves or ""
        places = (choice.values[one.name] for one in reaching.task.action(choice).parameters if one.point)
        self._start = reading[self._mover]
        self._place = next(places, self._start)
        own = reaching.others(choice)
        self.others = [*own, *before[len(own) :]]
        # A gripper takes time to close, so a motion that has changed one waits until the numbers have settled.
        numbers = (one for one in reaching.task.sensed if one.kind.numeric and one.kind.continuous)
        self._settling = list(numbers) if self.others != list(before) else []
        self._readings = deque([reading], _WATCHED + 1)
        # It holds still for the gripper first, unless it goes down to something and may close on the way.
        descends = reaching.kind.size == 3 and self._place[2] < self._start[2] - reaching.kind.within
        self._steps = -reaching.reach.wait if self.others != list(before) and not descends else 0
        self._gaps = [reaching.kind.gap(self._start, self._place)]  # at its start, and after each step
        self.blocked = ""

    def value(self) -> Any:
        """Return the environment's next action, which goes in a straight line."""
        reaching, kind = self._reaching, self._reaching.kind
        here = self._readings[-1][self._mover]
        speeds = reaching.reach.gain * (np.array(self._place[: kind.size]) - here[: kind.size])
        low, high = (np.ravel(end)[reaching.order] for end in (reaching.space.low, reaching.space.high))
        limits = np.where(speeds > 0, high[: kind.size], -low[: kind.size])
        speeds /= max(float((np.abs(speeds) / np.maximum(limits, 1e-9)).max()), 1)
        moving = np.append(speeds, reaching.reach.turn_gain * self._turn(here)) * (self._steps >= 0)
        numbers = [*moving, *self.others]
        action = np.zeros(reaching.space.low.size)
        action[reaching.order[: len(numbers)]] = numbers
        return np.clip(action.reshape(reaching.space.shape), reaching.space.low, reaching.space.high).astype(
            reaching.space.dtype
        )

    def _turn(self, here: Sequence[float]) -> Any:
        kind = self._reaching.kind
        if kind.orientation == QUATERNION:
            from scipy.spatial.transform import Rotation  # slow to import, and few environments turn

            wanted, own = (Rotation.from_quat(one[kind.size :]) for one in (self._place, here))
            return (wanted * own.inv()).as_rotvec()
        return np.array([short_way(self._place[-1] - here[-1], math.tau)] if kind.orientation else [])

    def has_ended(self, reading: Mapping[str, Any]) -> bool:
        """Take the reading after a step, and return whether the robot is to decide again."""
        reach, kind = self._reaching.reach, self._reaching.kind
        self._readings.append(reading)
        self._steps += 1
        here, earlier = reading[self._mover], self._readings[0]
        left = kind.gap(here, self._place)
        self._gaps.append(left)
        if left > self._gaps[0] + _ASTRAY * kind.within:
            return self._stall("has moved away from it")
        is_still = kind.gap(here, earlier[self._mover]) < _STILL * kind.within
        has_settled = all(
            one.gap(reading[one.name], earlier[one.name])
            <= _ARRIVED * one.kind.tolerance(reading[one.name], 0)
            for one in self._settling
        )
        if self._steps < _WATCHED or not (has_settled and (is_still or left <= _ARRIVED * kind.within)):
            if self._steps >= reach.steps and left > kind.within and self._gets_nowhere():
                return self._stall(f"has not arrived in {self._steps} steps, and gets no nearer")
            return self._steps >= reach.steps
        has_pushed = reach.pushes and (self._steps > _WATCHED or bool(self._settling))
        if left > kind.within and not has_pushed:
            self.blocked = (
                f"it has stalled {kind.distance(here, self._place):.2g} {kind.unit} short of the place"
            )
        return True

    def _gets_nowhere(self) -> bool:
        """Return whether more steps would not help. One that pushes may well be held up, so it must swing about."""
        kind, half = self._reaching.kind, len(self._gaps) // 2
        if min(self._gaps[half:]) < min(self._gaps[:half]) - _STILL * kind.within:
            return False
        ways = [
            np.subtract(self._place[: kind.size], one[self._mover][: kind.size]) for one in self._readings
        ]
        swings = sum(one @ other < 0 for one, other in pairwise(ways))
        return self._steps >= _WATCHED and (not self._reaching.reach.pushes or swings >= _SWINGS)

    def _stall(self, how: str) -> bool:
        place = self._reaching.kind.describe(self._place)
        self.blocked = (
            f"the reach to {place} has stalled, since {self._mover} {how}. In options.reach, 'gain' may be too "
            "high, or 'order' may not name the speeds that move it along x, y and z"
        )
        return True

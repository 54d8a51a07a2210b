"""One thing that a teacher can set in an answer: a number, a category, an object, or a part of a place."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, cast

from cba_core.errors import InputError
from cba_core.kinds.angle import short_way
from cba_core.kinds.digits import in_full
from cba_core.kinds.member import Member
from cba_core.kinds.number import finite
from cba_core.kinds.point import AXES, QUATERNION, TURN_TOLERANCE, Point
from cba_core.task.action import Action
from cba_core.task.parameter import Lists, Parameter
from cba_core.teacher.seat import turns
from cba_core.teacher.seat.things import object_name
from cba_core.teacher.seat.ways import Way

LEFT, UP, SECOND_LEFT, SECOND_UP = range(4)  # the axes of the sticks, as in `Pad.tilts`
_SLIDER_STEPS = 200  # A slider has more if the tolerance needs them.
_UNSET = "not chosen"


@dataclass(frozen=True)
class Dial(ABC):
    """Its methods take and return the whole value of its parameter, which is None until it is chosen."""

    action: Action
    parameter: Parameter

    @property
    def id(self) -> str:
        return f"{self.action.name}.{self.parameter.name}"

    @property
    def title(self) -> str:
        return self.parameter.label or self.parameter.name

    @property
    def slot(self) -> Hashable:
        return slot_of(self.action, self.parameter)

    @abstractmethod
    def set(self, value: Any, text: str, lists: Lists) -> Any:
        """Return the value after a front end has set this dial to some text."""

    @abstractmethod
    def nudged(self, value: Any, right: int, lists: Lists) -> Any:
        """Return the value after one press of the left or the right key."""

    @abstractmethod
    def row(self, value: Any, lists: Lists) -> dict[str, Any]:
        """Return what a screen shows of it."""


def slot_of(action: Action, parameter: Parameter) -> Hashable:
    """Return the key under which a value is kept. Actions share what is pointed at, so any key can follow a click."""

    def sort(one: Parameter) -> Hashable:
        return one.of, one.point, one.orientation, one.moves

    if parameter.is_number:
        return action.name, parameter.name
    if parameter.categories is not None:
        return parameter.name, tuple(parameter.categories)
    alike = [one.name for one in action.parameters if sort(one) == sort(parameter)]
    return sort(parameter), alike.index(parameter.name)


@dataclass(frozen=True)
class Slider(Dial):
    """A dial with a range."""

    axis: int | None = None  # of the sticks
    leftward: bool = False  # more of it takes the robot to its left
    way: Way | None = None  # in which more of it pushes

    @property
    @abstractmethod
    def scale(self) -> tuple[float, float, float]:
        """Its lowest and highest number, and the tolerance."""

    @abstractmethod
    def number(self, value: Any) -> float: ...

    @abstractmethod
    def with_number(self, value: Any, number: float) -> Any: ...

    @abstractmethod
    def describe(self, number: float) -> str: ...

    def set(self, value: Any, text: str, lists: Lists) -> Any:
        return self.with_number(value, finite(text))

    def nudged(self, value: Any, right: int, lists: Lists) -> Any:
        step = right * (-1 if self.leftward else 1) * self.scale[2] / 2
        return self.with_number(value, self.number(value) + step)

    def tilt(self, tilts: Sequence[float]) -> float:
        across = self.axis in (LEFT, SECOND_LEFT)
        return 0.0 if self.axis is None else tilts[self.axis] * (-1 if across and not self.leftward else 1)

    def row(self, value: Any, lists: Lists) -> dict[str, Any]:
        low, high, tolerance = self.scale
        return {
            "text": _UNSET if value is None else self.describe(self.number(value)),
            "value": self.number(value),
            "low": low,
            "high": high,
            "step": min((high - low) / _SLIDER_STEPS, tolerance / 2),
            "leftward": self.leftward,
            "ends": [self._end(low), self._end(high)],
        }

    def _end(self, number: float) -> str:
        if self.way is None or not number:
            return self.describe(number)
        return f"{self.describe(abs(number))} {self.way.words if number > 0 else self.way.opposite}"


class NumberDial(Slider):
    @property
    def scale(self) -> tuple[float, float, float]:
        return self.parameter.low, self.parameter.high, self.parameter.tolerance

    def number(self, value: Any) -> float:
        return float(value)

    def with_number(self, value: Any, number: float) -> Any:
        return self.parameter.held(number)

    def describe(self, number: float) -> str:
        return f"{self.parameter.describe(number)} {self.parameter.unit}".strip()

    def at_tilt(self, tilt: float) -> float:
        """A stick at rest gives zero, or as near as the range allows."""
        one = self.parameter
        rest = one.held(0)
        return float(rest + tilt * (one.high - rest if tilt > 0 else rest - one.low))


@dataclass(frozen=True)
class PlaceDial(Slider):
    """One coordinate of a place, or one angle of its orientation."""

    part: str = ""

    @property
    def id(self) -> str:
        return f"{super().id}.{self.part}"

    @property
    def title(self) -> str:
        return f"{super().title}: {self.part}"

    @property
    def _kind(self) -> Point:
        return cast(Point, self.parameter.kind)

    @property
    def scale(self) -> tuple[float, float, float]:
        if self.part in AXES:
            at = AXES.index(self.part)
            return self.parameter.low[at], self.parameter.high[at], self.parameter.tolerance
        most = math.pi / 2 if self.part == "pitch" else math.pi
        return -most, most, TURN_TOLERANCE

    def number(self, value: Any) -> float:
        place = value or self.parameter.sample
        if self.part in AXES:
            return float(place[AXES.index(self.part)])
        return turns.angles_of(place[self._kind.size :])[self.part]

    def with_number(self, value: Any, number: float) -> Any:
        place = list(value or self.parameter.sample)
        size = self._kind.size
        low, high, _ = self.scale
        if self.part in AXES:
            place[AXES.index(self.part)] = number
        else:
            angle = min(max(number, low), high) if self.part == "pitch" else short_way(number, math.tau)
            angles = turns.angles_of(place[size:]) | {self.part: angle}
            place[size:] = turns.orientation_of(angles, self._kind.orientation)
        return self._kind.held(tuple(place))

    def describe(self, number: float) -> str:
        if self.part not in AXES:
            return f"{round(math.degrees(number))}°"
        decimals = max(math.ceil(-math.log10(self.parameter.tolerance / 10) - 1e-9), 0)
        return f"{in_full(round(number, decimals) + 0.0)} {self._kind.unit}"


def place_dials(action: Action, parameter: Parameter) -> list[PlaceDial]:
    """A stick moves a place as the view from above shows it, and the second stick lifts it."""
    axes = {"x": LEFT, "y": UP, "z": SECOND_UP, "yaw": SECOND_LEFT}
    angles = turns.ANGLES if parameter.orientation == QUATERNION else ("yaw",) * bool(parameter.orientation)
    free = [axis for axis, low, high in zip(AXES, parameter.low, parameter.high, strict=False) if low < high]
    return [
        PlaceDial(action, parameter, axes.get(part), part == "yaw", part=part)
        for part in (*(free or "x"), *angles)
    ]


class Picker(Dial):
    """A dial with a few options."""

    @abstractmethod
    def options(self, lists: Lists) -> list[tuple[Any, str]]:
        """Return each value that it can have, with its words."""

    def index(self, value: Any, lists: Lists) -> int | None:
        agree = self.parameter.agrees
        options = enumerate(self.options(lists))
        return next((at for at, (one, _) in options if value is not None and agree(one, value)), None)

    def set(self, value: Any, text: str, lists: Lists) -> Any:
        options = self.options(lists)
        if not (text.isascii() and text.isdecimal() and int(text) < len(options)):
            raise InputError(f"{self.title}: there is no option {text!r:.20}")
        return options[int(text)][0]

    def nudged(self, value: Any, right: int, lists: Lists) -> Any:
        if not (options := self.options(lists)):
            return None
        at = self.index(value, lists)
        return options[min(right, 0) if at is None else (at + right) % len(options)][0]

    def row(self, value: Any, lists: Lists) -> dict[str, Any]:
        words = [text for _, text in self.options(lists)]
        at = self.index(value, lists)
        text = words[at] if at is not None else _UNSET if words else "there is none"
        return {"text": text, "value": at, "options": words}


class CategoryDial(Picker):
    def options(self, lists: Lists) -> list[tuple[Any, str]]:
        one = self.parameter
        return [(one.kind.chosen(category), one.describe(category)) for category in one.categories or ()]


class ObjectDial(Picker):
    def options(self, lists: Lists) -> list[tuple[Any, str]]:
        objects = cast(Member, self.parameter.kind).objects
        rows = lists.get(str(self.parameter.of), ())
        return [(row, object_name(objects, row, at)) for at, row in enumerate(rows)]

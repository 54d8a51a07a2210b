"""A base's primitives as speeds. The ROS driver, its simulator and the previews all read them here."""

import cmath
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from cba_core.errors import InputError, about, unknown
from cba_core.scene import arc
from cba_core.task.action import Action
from cba_core.task.description import Task


class Speeds(NamedTuple):
    linear: float = 0.0  # m/s, ahead
    angular: float = 0.0  # rad/s, to the left
    sideways: float = 0.0  # m/s, to the left

    @property
    def travel(self) -> complex:
        return complex(self.linear, self.sideways)


LIMITS = Speeds(0.3, 1.5, 0.3)  # unless the options have max_linear, and so on


@dataclass(frozen=True)
class Move:
    action: Action
    axes: tuple[
        float | str, ...
    ]  # as in Speeds: each a number, or the name of one of the action's parameters
    seconds: float
    limits: Speeds
    whole: bool = False  # no other may cut it short

    def speeds(self, values: Mapping[str, Any]) -> Speeds:
        """Held to the parameters' ranges and to the base's limits. A value that is not finite is refused."""
        held = self.action.values(values, hold=True)
        wanted = (held[axis] if isinstance(axis, str) else axis for axis in self.axes)
        return Speeds(*(min(max(x, -limit), limit) for x, limit in zip(wanted, self.limits, strict=True)))

    @property
    def tops(self) -> Speeds:
        """The most that it may ask for on each axis, either way."""
        reach = {one.name: max(-one.low, one.high) for one in self.action.parameters}
        return Speeds(*(reach[axis] if isinstance(axis, str) else abs(axis) for axis in self.axes))

    def preview(self, values: Mapping[str, Any]) -> tuple[float, float, float]:
        """Where it ends: metres ahead and to the left, and the turn."""
        speeds = self.speeds(values)
        ahead, left, turn = arc(abs(speeds.travel), speeds.angular, self.seconds)
        end = complex(ahead, left) * cmath.rect(1, cmath.phase(speeds.travel))
        return end.real, end.imag, turn


def moves_of(task: Task, options: Mapping[str, Any]) -> dict[str, Move]:
    """Return the primitives in a driver's options that are speeds, and not skills."""
    limits = Speeds(*(options.get(f"max_{axis}", usual) for axis, usual in LIMITS._asdict().items()))
    moves = {}
    for name, given in options.get("primitives", {}).items():
        if name in task.actions and "type" not in given:
            axes = tuple(given.get(axis, 0) for axis in Speeds._fields)
            with about(f"primitives.{name}"):
                check_used(task.action(name), [axis for axis in axes if isinstance(axis, str)])
            for axis, speed, limit in zip(Speeds._fields, axes, limits, strict=True):
                if not isinstance(speed, str) and abs(speed) > limit:
                    raise InputError(f"primitives.{name}.{axis}: {speed} is past max_{axis} ({limit})")
            moves[name] = Move(task.action(name), axes, given["seconds"], limits, bool(given.get("whole")))
    return moves


def fixed_previews(moves: Mapping[str, Move]) -> dict[str, tuple[float, float, float]]:
    """Return where each move ends, if it goes anywhere and has no values to choose."""
    return {
        name: move.preview({})
        for name, move in moves.items()
        if any(move.axes) and not move.action.parameters
    }


def check_used(action: Action, used: Iterable[str]) -> None:
    """A value that went nowhere would be taught in vain."""
    used, names = list(used), [one.name for one in action.parameters]
    if strangers := [name for name in used if name not in names]:
        raise InputError(
            unknown("parameter", strangers[0], names) if names else f"expected a number, got {strangers[0]!r}"
        )
    if idle := [name for name in names if name not in used]:
        raise InputError(f"the parameter {idle[0]!r} is not used; write its name in the place of a number")

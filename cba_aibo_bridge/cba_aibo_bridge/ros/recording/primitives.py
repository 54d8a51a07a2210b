"""The primitive, with its values, that a recorded `cmd_vel` stands for."""

import math
from collections.abc import Mapping
from typing import Any

from cba_core.errors import InputError
from cba_core.task import Task
from cba_core.task.moves import Move, Speeds, moves_of

# A command fits a primitive within this distance, on axes scaled to the primitives' top speeds.
_TOLERANCE = 0.5
_STILL = 0.05


class Primitives:
    def __init__(self, task: Task, options: Mapping[str, Any]) -> None:
        # Of two that fit equally, the plain one is meant.
        self._moves = sorted(moves_of(task, options).values(), key=lambda move: len(move.action.parameters))
        if not any(any(move.axes) for move in self._moves):
            raise InputError("no primitive has a speed, so no cmd_vel can become one")
        tops = map(max, zip(*(move.tops for move in self._moves), strict=True))
        self._scale = [top or limit for top, limit in zip(tops, self._moves[0].limits, strict=True)]

    def _gap(self, one: Speeds, other: Speeds) -> float:
        return math.hypot(*((a - b) / scale for a, b, scale in zip(one, other, self._scale, strict=True)))

    def stands(self, command: Speeds) -> bool:
        return self._gap(command, Speeds()) < _STILL

    def nearest(self, command: Speeds) -> str | None:
        gaps = dict(filter(None, (self._fit(move, command) for move in self._moves)))
        return min(
            (choice for choice in gaps if gaps[choice] <= _TOLERANCE), key=gaps.__getitem__, default=None
        )

    def _fit(self, move: Move, command: Speeds) -> tuple[str, float] | None:
        """A parameter takes the recorded speed, which must be in its range to within its tolerance."""
        true = {axis: speed for axis, speed in zip(move.axes, command, strict=True) if isinstance(axis, str)}
        if not all(
            p.low - p.tolerance <= true[p.name] <= p.high + p.tolerance for p in move.action.parameters
        ):
            return None
        held = move.action.values(true, hold=True)
        own = Speeds(*(held[axis] if isinstance(axis, str) else axis for axis in move.axes))
        # However slow a primitive is, standing must not teach it.
        if self.stands(command) and any(
            speed and speed != sent for speed, sent in zip(own, command, strict=True)
        ):
            return None
        return move.action.choice(held), round(self._gap(own, command), 6)

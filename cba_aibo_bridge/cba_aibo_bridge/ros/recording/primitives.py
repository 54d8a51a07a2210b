"""The primitive that a recorded `cmd_vel` stands for."""

import math
from collections.abc import Mapping
from typing import Any

from cba_core.errors import InputError

# A command fits a primitive within this distance, on axes scaled to the primitives' top speeds.
_TOLERANCE = 0.5
_STILL = 0.05


class Primitives:
    def __init__(self, options: Mapping[str, Any]) -> None:
        moves = {a: move for a, move in options["primitives"].items() if "type" not in move}
        speeds = {a: (move.get("linear", 0), move.get("angular", 0)) for a, move in moves.items()}
        if not any(map(any, speeds.values())):
            raise InputError("no primitive has a speed, so no cmd_vel can become one")
        tops = (max(map(abs, axis)) for axis in zip(*speeds.values(), strict=True))
        self._scale = [
            top or options[f"max_{axis}"] for top, axis in zip(tops, ("linear", "angular"), strict=True)
        ]
        self._points = {action: self._scaled(*speed) for action, speed in speeds.items()}

    def _scaled(self, linear: float, angular: float) -> tuple[float, float]:
        return linear / self._scale[0], angular / self._scale[1]

    def stands(self, linear: float, angular: float) -> bool:
        return math.hypot(*self._scaled(linear, angular)) < _STILL

    def nearest(self, linear: float, angular: float) -> str | None:
        # However slow a primitive is, standing must not teach it.
        point, still = self._scaled(linear, angular), self.stands(linear, angular)
        gaps = {a: math.dist(point, own) for a, own in self._points.items() if not (still and any(own))}
        return min((a for a in gaps if gaps[a] <= _TOLERANCE), key=gaps.__getitem__, default=None)

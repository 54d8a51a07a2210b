"""Marks the robots in an environment's own picture, in which they may all look alike."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cba_core.errors import InputError, about
from cba_core.kinds.number import finite
from cba_core.kinds.values import is_list
from cba_core.scene import Scene, Shape
from cba_core.task.expressions import Expression

_RING = 1 / 14  # of the picture's mean side


@dataclass(frozen=True)
class Marking:
    """The option `picture`.

    Args:
        bounds: What the picture shows: its left, bottom, right and top, with y upwards.
        robot: An expression for an agent's `[x, y]`, or `[x, y, heading]`, in the same units.
    """

    bounds: Sequence[float]
    robot: str

    def __post_init__(self) -> None:
        with about("bounds"):
            edges = list(map(finite, self.bounds)) if is_list(self.bounds) else []
            if len(edges) != 4 or edges[0] >= edges[2] or edges[1] >= edges[3]:
                raise InputError("expected [left, bottom, right, top], with left < right and bottom < top")

    @cached_property
    def _expression(self) -> Expression:
        return Expression(self.robot)

    def check(self, names: Collection[str]) -> None:
        with about("robot"):
            self._expression.check(names)

    def pose(self, names: Mapping[str, Any]) -> list[float]:
        with about("options.picture.robot"):
            pose = self._expression(names)
            if not is_list(pose) or len(pose) not in (2, 3):
                raise InputError(f"expected [x, y] or [x, y, heading], got {pose!r:.60}")
            return list(map(finite, pose))

    def marked(self, scene: Scene, poses: Mapping[str, Sequence[float]]) -> Scene:
        """Return a picture's scene with an unpainted robot at each pose, which a front end rings and names."""
        left, bottom, right, top = self.bounds
        size = _RING * math.sqrt((right - left) * (top - bottom))
        shapes = [
            Shape(robot, "robot", x, y, size, size, math.fsum(heading), opacity=0, robot=robot)
            for robot, (x, y, *heading) in poses.items()
        ]
        has_headings = all(len(pose) == 3 for pose in poses.values())
        return replace(scene, bounds=self.bounds, shapes=shapes, marks="poses" if has_headings else "places")

"""How a base's sensors are mounted, from TF."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np


def turn(x: float, y: float, z: float, w: float) -> np.ndarray:
    """The matrix of a quaternion. Importing scipy for this would add half a second to a robot's start."""
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * (w * cross + cross @ cross) / (x * x + y * y + z * z + w * w)


def yawed(degrees: float) -> np.ndarray:
    return turn(0, 0, math.sin(math.radians(degrees) / 2), math.cos(math.radians(degrees) / 2))


class Frames:
    """The newest transform to each frame. tf2_ros has no wheel, and a mounting needs none of its history."""

    def __init__(self) -> None:
        self._to: dict[str, Any] = {}

    def hear(self, message: Any) -> None:
        self._to |= {stamped.child_frame_id.lstrip("/"): stamped for stamped in message.transforms}

    def rotation(self, frame: str, bases: Collection[str]) -> np.ndarray | None:
        """Of a frame, in the first of these above it. A robot's prefix, as in `tb1/base_link`, is allowed for."""
        rotation, frame = np.eye(3), frame.lstrip("/")
        for _ in range(len(self._to) + 1):
            if frame in bases or frame.rpartition("/")[2] in bases:
                return rotation
            if frame not in self._to:
                break
            q = self._to[frame].transform.rotation
            if not 0 < math.hypot(q.x, q.y, q.z, q.w) < math.inf:
                break
            rotation = turn(q.x, q.y, q.z, q.w) @ rotation
            frame = self._to[frame].header.frame_id.lstrip("/")
        return None

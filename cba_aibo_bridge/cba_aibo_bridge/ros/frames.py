"""Where a robot's sensors and its targets are, from TF."""

import math
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import numpy as np


def turn(x: float, y: float, z: float, w: float) -> np.ndarray:
    """The matrix of a quaternion. Importing scipy for this would add half a second to a robot's start."""
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * (w * cross + cross @ cross) / (x * x + y * y + z * z + w * w)


def yawed(degrees: float) -> np.ndarray:
    return turn(0, 0, math.sin(math.radians(degrees) / 2), math.cos(math.radians(degrees) / 2))


class Frames:
    """The newest transform to each frame. tf2_ros has no wheel, and nothing here needs its history."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._to: dict[str, tuple[str, Any, float]] = {}  # the parent, the transform, and when it was heard

    @property
    def heard(self) -> float:
        """When something last moved."""
        return max((heard for _, _, heard in self._to.values() if heard < math.inf), default=0.0)

    def knows(self, frame: str) -> bool:
        return frame.lstrip("/") in {*self._to, *(parent for parent, _, _ in self._to.values())}

    def hear(self, message: Any, static: bool = False, age: Callable[[Any], float] = lambda _: 0.0) -> None:
        """`age` is by a transform's stamp: some detectors go on repeating the last that they saw."""
        for stamped in message.transforms:
            heard = math.inf if static else self._clock() - max(age(stamped), 0)
            link = stamped.header.frame_id.lstrip("/"), stamped.transform, heard
            self._to[stamped.child_frame_id.lstrip("/")] = link

    def _ancestors(self, frame: str, max_age: float) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        """The frame's rotation and position in itself, and in each frame above it by fresh transforms."""
        frame, rotation, at = frame.lstrip("/"), np.eye(3), np.zeros(3)
        for _ in range(len(self._to) + 1):
            yield frame, rotation, at
            if frame not in self._to:
                return
            frame, transform, heard = self._to[frame]
            q, shift = transform.rotation, transform.translation
            if self._clock() - heard > max_age or not 0 < math.hypot(q.x, q.y, q.z, q.w) < math.inf:
                return
            step = turn(q.x, q.y, q.z, q.w)
            rotation, at = step @ rotation, step @ at + (shift.x, shift.y, shift.z)

    def rotation(self, frame: str, bases: Collection[str]) -> np.ndarray | None:
        """Of a frame, in the first of these above it. A robot's prefix, as in `tb1/base_link`, is allowed for."""
        above = self._ancestors(frame, math.inf)
        return next((r for name, r, _ in above if name in bases or name.rpartition("/")[2] in bases), None)

    def locate(self, frame: str, bases: Sequence[str], max_age: float) -> np.ndarray | None:
        """Where a frame is in the first of these that fresh transforms join it to."""
        places = {name: at for name, _, at in self._ancestors(frame, max_age)}
        for base in bases:
            for name, rotation, at in self._ancestors(base, max_age):
                if name in places:
                    return rotation.T @ (places[name] - at)
        return None

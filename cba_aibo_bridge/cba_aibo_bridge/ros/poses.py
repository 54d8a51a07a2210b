"""Where a thing is and how it is turned, and the forms that this has in ROS messages and in a state."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cba_aibo_bridge.ros.interfaces import fields_of
from cba_core.errors import InputError

# The fields in which ROS's stamped messages wrap a pose or a point.
WRAPPERS = ("pose", "point", "transform")
# The names that ROS gives to the two halves of a pose.
HALVES = (("position", "orientation"), ("translation", "rotation"))


def turn(x: float, y: float, z: float, w: float) -> np.ndarray:
    """The matrix of a quaternion. Importing scipy for this would add half a second to a robot's start."""
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * (w * cross + cross @ cross) / (x * x + y * y + z * z + w * w)


def yawed(degrees: float) -> np.ndarray:
    return turn(0, 0, math.sin(math.radians(degrees) / 2), math.cos(math.radians(degrees) / 2))


@dataclass(frozen=True, eq=False)
class Pose:
    """A point in space. Its `rotation` is a matrix, or None if nothing says how it is turned."""

    at: np.ndarray
    rotation: np.ndarray | None = None

    @classmethod
    def of_value(cls, value: Sequence[float], dimensions: int) -> Pose:
        """Read the value of a point or a place: its coordinates, and then a yaw or a quaternion if it has one."""
        at = np.array([*value[:dimensions], 0.0][:3])
        rest = value[dimensions:]
        if len(rest) == 1:
            return cls(at, yawed(math.degrees(rest[0])))
        return cls(at, turn(*rest) if rest else None)

    @classmethod
    def of_message(cls, message: Any) -> Pose:
        """Read a point, a pose or a transform, or a message that wraps one, such as `Odometry`."""
        fields = fields_of(message)
        if "x" in fields and "y" in fields:
            at = np.array([message.x, message.y, getattr(message, "z", 0.0)], float)
            return cls(at, yawed(math.degrees(message.theta)) if "theta" in fields else None)
        for position, orientation in HALVES:
            if position in fields and orientation in fields:
                q = getattr(message, orientation)
                is_valid = 0 < math.hypot(q.x, q.y, q.z, q.w) < math.inf
                at = cls.of_message(getattr(message, position)).at
                return cls(at, turn(q.x, q.y, q.z, q.w) if is_valid else None)
        if wrapper := next((name for name in WRAPPERS if name in fields), None):
            return cls.of_message(getattr(message, wrapper))
        raise InputError(f"expected a point or a pose, got {type(message).__name__}")

    def value(self, dimensions: int, orientation: str | None) -> tuple[float, ...]:
        """Return it as the value of a point feature."""
        rest = () if orientation is None else (self.yaw,) if orientation == "yaw" else self.quaternion
        return (*map(float, self.at[:dimensions]), *rest)

    def carrying(self, inner: Pose) -> Pose:
        """Return where something is that has the pose `inner` in a frame with this pose."""
        rotation = None if inner.rotation is None else self._matrix @ inner.rotation
        return Pose(self.at + self._matrix @ inner.at, rotation)

    def inverse(self) -> Pose:
        return Pose(-self._matrix.T @ self.at, self._matrix.T)

    @property
    def _matrix(self) -> np.ndarray:
        if self.rotation is None:
            raise InputError("it has no orientation")
        return self.rotation

    @property
    def yaw(self) -> float:
        return math.atan2(self._matrix[1, 0], self._matrix[0, 0])

    @property
    def quaternion(self) -> tuple[float, ...]:
        """Its x, y, z and w, with a w that is not negative."""
        (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = self._matrix
        # Each row is a multiple of the quaternion, and the longest has the least rounding error.
        rows = np.array(
            [
                [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
                [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
                [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
                [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
            ]
        )
        row = rows[rows.diagonal().argmax()]
        return tuple(map(float, row / math.copysign(np.linalg.norm(row), row[3])))

    def angle_to(self, other: Pose) -> float:
        """Return the angle between two orientations, or 0 if either is unknown."""
        if self.rotation is None or other.rotation is None:
            return 0.0
        return math.acos(np.clip((np.trace(self.rotation.T @ other.rotation) - 1) / 2, -1, 1))


ORIGIN = Pose(np.zeros(3), np.eye(3))

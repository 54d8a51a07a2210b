"""What a base's odometry says."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from cba_core.task.moves import Speeds

_STILL = Speeds(0.02, 0.1, 0.02)  # below which odometry shows only noise
_PROGRESS = 0.02  # metres or radians


def yaw_of(q: Any) -> float:
    return math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y * q.y + q.z * q.z))


ODOMETRY: dict[str, Callable[[Any], float]] = {
    "x": lambda odometry: odometry.pose.pose.position.x,
    "y": lambda odometry: odometry.pose.pose.position.y,
    "yaw": lambda odometry: yaw_of(odometry.pose.pose.orientation),
    "speed": lambda odometry: odometry.twist.twist.linear.x,
    "turn_rate": lambda odometry: odometry.twist.twist.angular.z,
    "sideways": lambda odometry: odometry.twist.twist.linear.y,
}


def moves(velocity: Iterable[float]) -> bool:
    return not all(abs(speed) <= still for speed, still in zip(velocity, _STILL, strict=True))


class Odometer:
    def __init__(self) -> None:
        self.rolling = False
        self.speeds = Speeds()
        self.heard = self.progressed = -math.inf
        self._pose: tuple[float, ...] = ()  # where it last made progress

    def hear(self, odometry: Any, now: float) -> None:
        x, y, yaw, *twist = (value(odometry) for value in ODOMETRY.values())
        self.speeds = Speeds(*twist)
        self.rolling = moves(twist)
        self.heard = now
        self._pose = self._pose or (x, y, yaw)
        if self.rolling or math.dist((x, y, yaw), self._pose) > _PROGRESS:
            self._pose, self.progressed = (x, y, yaw), now

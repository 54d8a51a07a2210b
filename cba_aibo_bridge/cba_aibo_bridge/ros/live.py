"""Supplies a robot's messages from its topics."""

import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image
from tf2_msgs.msg import TFMessage

from cba_aibo_bridge.clocks import RobotClock
from cba_aibo_bridge.ros.subscription import subscribe_as_offered
from cba_aibo_bridge.watchdog import NEWEST

STATIC = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_MOVING_FRAMES = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
_DISCOVERY_SECONDS = (
    1.5  # from the robot's first message until a topic that was not found is taken to be absent
)


class Live:
    def __init__(self, resolve: Callable[[str], str], clock: RobotClock | None = None) -> None:
        self._clock = clock or RobotClock()
        self.resolve, self.now = resolve, self._clock.now
        self._first_heard = math.inf

    def attach(self, node: Node, topics: Mapping[str, type], hear: Callable[[str, Any], None]) -> None:
        self._node = node

        def on_message(name: str, message: Any) -> None:
            self._first_heard = min(self._first_heard, time.monotonic())
            hear(name, message)

        for name, kind in topics.items():
            subscription = kind, name, partial(on_message, name)
            if kind in (Image, CompressedImage):
                subscribe_as_offered(node, *subscription)
            elif kind is TFMessage:
                node.create_subscription(
                    *subscription, STATIC if name.endswith("_static") else _MOVING_FRAMES
                )
            else:
                node.create_subscription(*subscription, NEWEST)

    def ros_time(self) -> float:
        if simulated := self._clock.simulated:
            return simulated.stamp
        return float(self._node.get_clock().now().nanoseconds / 1e9)

    def published(self, name: str) -> bool | None:
        if self._node.count_publishers(name):
            return True
        return False if time.monotonic() - self._first_heard > _DISCOVERY_SECONDS else None

"""Hears /clock. Gazebo sends it 1,000 times a second, which would keep a Python executor busy with nothing else."""

import uuid
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock

from cba_core.robot.simulated_time import SimulatedTime

_NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


class ClockFollower:
    """Takes only the newest message, and only when it is polled."""

    def __init__(self, beside: Node, time: SimulatedTime) -> None:
        node = Node(
            f"_cba_clock_{uuid.uuid4().hex[:8]}",
            context=beside.context,
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
        )
        self._time = time
        node.create_subscription(Clock, "/clock", self._hear, _NEWEST)
        self._executor = SingleThreadedExecutor(context=beside.context)
        self._executor.add_node(node)

    def _hear(self, message: Any) -> None:
        self._time.hear(message.clock.sec + message.clock.nanosec / 1e9)

    def poll(self) -> None:
        self._executor.spin_once(timeout_sec=0)

"""A subscription for large messages."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from cba_core.nodes.running import every


def subscribe_as_offered(node: Node, kind: type, topic: str, hear: Callable[[Any], None]) -> None:
    """Reliably while every publisher allows it. At best effort, one lost fragment loses a whole picture."""
    current: dict[Any, Any] = {}

    def match() -> None:
        offered = {info.qos_profile.reliability for info in node.get_publishers_info_by_topic(topic)}
        wanted = (
            ReliabilityPolicy.BEST_EFFORT
            if offered - {ReliabilityPolicy.RELIABLE}
            else ReliabilityPolicy.RELIABLE
        )
        if wanted not in current:
            for old in current.values():
                node.destroy_subscription(old)
            current.clear()
            current[wanted] = node.create_subscription(
                kind, topic, hear, QoSProfile(depth=1, reliability=wanted)
            )

    match()
    every(node, 0.5, match)

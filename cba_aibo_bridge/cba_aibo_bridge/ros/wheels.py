"""The topic that a base's wheels hear, behind a twist_mux.

A lock of twist_mux drops all commands, stops too, and sends none itself. A base with no time-out then rolls on.
"""

from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node
from rclpy.qos import QoSProfile

from cba_aibo_bridge.ros.command_graph import TWIST_STAMPED, CommandGraph
from cba_core.nodes.running import every

_LOOK_SECONDS = 1.0
_LOOKS = 3  # once something takes our commands, since discovery takes a while


class Wheels:
    """Takes nothing but a stop round the nodes that stand before the wheels."""

    def __init__(self, node: Node, topic: str) -> None:
        self._node = node
        self._topic = topic
        self._publisher: Any = None
        self._looks = 0
        self._timer = every(node, _LOOK_SECONDS, self._look)

    def _look(self) -> None:
        if not self._node.count_subscribers(self._topic):
            return
        graph = CommandGraph(self._node)
        if (wheels := graph.downstream(self._topic)) != self._topic:
            kind = TwistStamped if graph.readers[wheels][0].topic_type == TWIST_STAMPED else Twist
            self._publisher = self._node.create_publisher(kind, wheels, QoSProfile(depth=1))
        self._looks += 1
        if self._publisher or self._looks == _LOOKS:
            self._timer.cancel()

    def stop(self) -> None:
        if self._publisher:
            self._publisher.publish(self._publisher.msg_type())

"""The topic on which front ends say where a teacher holds the stick."""

from collections.abc import Callable

from rclpy.node import Node
from std_msgs.msg import String

from cba_core.errors import InputError
from cba_core.nodes.qos import FLEETING
from cba_core.robot.stick import Steering

_TOPIC = "teacher/steering"


def steering_publisher(node: Node) -> Callable[[Steering], None]:
    publisher = node.create_publisher(String, _TOPIC, FLEETING)
    return lambda steering: publisher.publish(String(data=steering.to_json()))


def hear_steering(node: Node, hear: Callable[[Steering], None]) -> None:
    def on_message(message: String) -> None:
        try:
            hear(Steering.from_json(message.data))
        except InputError as error:
            node.get_logger().error(f"ignoring a stick: {error}", throttle_duration_sec=5)

    node.create_subscription(String, _TOPIC, on_message, FLEETING)

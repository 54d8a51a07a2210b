"""A node that stays cheap to spin when it has topics for many robots."""

from importlib import import_module
from typing import Any

from rcl_interfaces.msg import ParameterEvent
from rclpy.node import Node

from cba_core.nodes.distribution import events_module

_events = import_module(events_module())


class FleetNode(Node):
    """rclpy watches every topic for QoS mismatches, at each spin. Between cba's own nodes there are none."""

    def create_publisher(self, msg_type: Any, *arguments: Any, **options: Any) -> Any:
        if _ours(msg_type):
            options["event_callbacks"] = _events.PublisherEventCallbacks(use_default_callbacks=False)
        return super().create_publisher(msg_type, *arguments, **options)

    def create_subscription(self, msg_type: Any, *arguments: Any, **options: Any) -> Any:
        if _ours(msg_type):
            options["event_callbacks"] = _events.SubscriptionEventCallbacks(use_default_callbacks=False)
        return super().create_subscription(msg_type, *arguments, **options)


def _ours(message_type: type) -> bool:
    """Every node also has a publisher of parameter events, whose QoS is rclpy's own."""
    return message_type is ParameterEvent or message_type.__module__.startswith("cba_msgs.")

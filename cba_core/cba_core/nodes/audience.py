"""Tells the teacher node whether anybody is watching the robots."""

import json
from contextlib import suppress

from rclpy.node import Node
from std_msgs.msg import String

from cba_core.nodes.qos import STREAM
from cba_core.robot.liveness import HEARTBEAT, Watchlist

SEATS_TOPIC = "teacher/seats"
SILENCE_SECONDS = 3 * HEARTBEAT  # after which a window that said it was watched no longer counts


class Audience:
    def __init__(self, node: Node) -> None:
        self._watching = Watchlist(timeout=SILENCE_SECONDS)
        node.create_subscription(String, SEATS_TOPIC, self._hear, STREAM)

    def _hear(self, message: String) -> None:
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            if json.loads(message.data)["watching"] is True:
                self._watching.heard("anybody")

    def is_watching(self) -> bool:
        self._watching.expire()
        return "anybody" in self._watching

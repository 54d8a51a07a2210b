"""One robot has one master, whatever its sessions are called and whichever computers they run on."""

import json
import socket
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import String

from cba_aibo_bridge.driver import Driver
from cba_aibo_bridge.fleet import controls, hold
from cba_core.config.session import Session
from cba_core.errors import Failure
from cba_core.nodes.running import every

_TOPIC = "/cba_masters"
_QOS = QoSProfile(depth=50, reliability=ReliabilityPolicy.BEST_EFFORT)
_PERIOD = 0.2
_LISTENING_SECONDS = 2.0


class ControlLock:
    """Bridges on a network tell each other what they drive. Of two that drive one robot, the younger ends."""

    def __init__(
        self, node: Node, session: Session, drivers: list[Driver], start: Callable[[], None]
    ) -> None:
        self._node = node
        self._claims = hold(drivers)
        self._start = start
        # On another computer, a loopback address is another robot.
        self._names = {
            name for name in controls(drivers) if not name.startswith(("127.", "localhost", "[::1"))
        }
        self._networked = bool(self._names) and (session.network != "localhost" or bool(session.peers))
        self._id = uuid.uuid4().hex
        self._born = time.monotonic()
        self._started = False
        self._who = f"the session {session.name!r} on {socket.gethostname()}"

    def watch(self) -> None:
        """Call `start` as soon as no elder can be expected to turn up."""
        if not self._networked:
            self._start()
            return
        self._publisher = self._node.create_publisher(String, _TOPIC, _QOS)
        self._born = time.monotonic()
        self._node.create_subscription(String, _TOPIC, self._hear, _QOS)
        every(self._node, _PERIOD, self._tell)

    def _tell(self) -> None:
        age = time.monotonic() - self._born
        news = {"id": self._id, "age": age, "who": self._who, "names": sorted(self._names)}
        self._publisher.publish(String(data=json.dumps(news)))
        if age > _LISTENING_SECONDS and not self._started:
            self._started = True
            self._start()

    def _hear(self, message: Any) -> None:
        with suppress(ValueError, KeyError, TypeError):
            other = json.loads(message.data)
            both = self._names.intersection(other["names"])
            lead = other["age"] - (time.monotonic() - self._born)
            # Ages are equal within the time that a message takes.
            if both and (lead > 0 if abs(lead) > 2 * _PERIOD else other["id"] < self._id):
                raise Failure(
                    f"{other['who']!s:.100} is driving {min(both)}, and a robot has one master; stop that first"
                )

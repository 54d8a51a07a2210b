"""Tells the other seats who is here and which robot they hold, and hears the same of them."""

import json
import time
from collections.abc import Callable
from contextlib import suppress

from rclpy.node import Node
from std_msgs.msg import String

from cba_core.nodes.audience import SEATS_TOPIC
from cba_core.nodes.qos import STREAM
from cba_core.nodes.running import every
from cba_core.robot.liveness import HEARTBEAT, Watchlist
from cba_core.teacher.seat.view import Presence


class TeacherPresence:
    """Keeps `seats` up to date. One that falls silent is dropped, and its requests go to the others."""

    def __init__(self, node: Node, seats: dict[str, Presence], changed: Callable[[], None]) -> None:
        self._seats = seats
        self._changed = changed
        self._heard = Watchlist()
        self._own: set[str] = set()
        self._watching: dict[str, bool] = {}  # of this process's own seats
        self._publisher = node.create_publisher(String, SEATS_TOPIC, STREAM)
        node.create_subscription(String, SEATS_TOPIC, self._hear, STREAM)
        every(node, HEARTBEAT, self._beat)

    def announce(self, seat: str, teacher: str, robot: str, joy: str, watching: bool) -> None:
        self._watching[seat] = watching
        known = self._seats.get(seat)
        if known is None or (known.teacher, known.robot, known.joy) != (teacher, robot, joy):
            self._own.add(seat)
            self._seats[seat] = Presence(teacher, robot, time.time(), joy)
            self._publish(seat)
            self._changed()

    def leave(self, seat: str) -> None:
        # The seat stays listed as this process's own, so that an echo cannot bring it back.
        self._seats.pop(seat, None)
        self._changed()

    def _publish(self, seat: str) -> None:
        told = {"id": seat, **vars(self._seats[seat]), "watching": self._watching[seat]}
        self._publisher.publish(String(data=json.dumps(told)))

    def _hear(self, message: String) -> None:
        with suppress(ValueError, KeyError, TypeError):
            data = json.loads(message.data)
            seat = str(data["id"])
            presence = Presence(
                str(data["teacher"]), str(data["robot"]), float(data["since"]), str(data["joy"])
            )
            if seat not in self._own:
                self._heard.heard(seat)
                if self._seats.get(seat) != presence:
                    self._seats[seat] = presence
                    self._changed()

    def _beat(self) -> None:
        for seat in self._own & self._seats.keys():
            self._publish(seat)
        for seat in self._heard.expire():
            self.leave(seat)

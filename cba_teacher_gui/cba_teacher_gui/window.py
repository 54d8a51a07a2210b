"""Joins one window of any front end to a seat of its own."""

import math
import os
from collections.abc import Callable

from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Joy

from cba_core import limits
from cba_core.errors import InputError
from cba_core.nodes.running import every
from cba_core.teacher.oversight import ATTENTION_SECONDS
from cba_core.teacher.rate_limit import RateLimit
from cba_core.teacher.seat import gestures
from cba_core.teacher.seat.buttons import operate
from cba_core.teacher.seat.keys import STOP
from cba_core.teacher.seat.pad import joy_layout
from cba_core.teacher.seat.screen import Screen, screen
from cba_core.teacher.seat.seat import Seat
from cba_teacher_gui.client import TeacherClient

TICK_SECONDS = 0.03
# A window also sends these with nobody in front of it, as when it reconnects.
_AUTOMATIC = ("drawn", "leave", "pad", "name", "explain", "search", "draft")


def own_name() -> str:
    """Return the name of whoever teaches from this account."""
    return (os.environ.get("CBA_TEACHER") or os.environ.get("USER") or f"user {os.getuid()}")[
        : gestures.NAME_LENGTH
    ]


class Window:
    """`show` gets the parts of the screen that have changed. Use it only on the node's thread."""

    def __init__(
        self,
        node: Node,
        client: TeacherClient,
        show: Callable[[Screen], None],
        terminal: bool = False,
        name: str | None = None,
    ) -> None:
        self.seat = Seat(client, terminal, name=own_name() if name is None else name)
        self.screen: Screen = {}
        self._node = node
        self._client = client
        self._show = show
        self._rate = RateLimit()
        self._stale = True
        self._used_at = -math.inf
        self._timer = every(node, TICK_SECONDS, self._refresh)
        self._joy = node.create_subscription(Joy, "joy", self._on_joy, qos_profile_sensor_data)
        self.seat.pads.ros_topic = self._joy.topic_name
        client.listeners.append(self._changed)
        client.onlookers += 1

    def close(self) -> None:
        self.seat.close()
        self._client.onlookers -= 1
        self._client.looked_at.pop(self.seat.focus.id, None)
        self._node.destroy_subscription(self._joy)
        self._client.listeners.remove(self._changed)
        self._client.presence.leave(self.seat.focus.id)
        self._node.destroy_timer(self._timer)

    def receive(self, gesture: str | bytes | dict[str, str]) -> None:
        try:
            fields = gesture if isinstance(gesture, dict) else gestures.parse(gesture)
            if fields.get("key") != STOP and not self._rate.admit():
                raise InputError(f"more than {limits.INPUTS_PER_SECOND} gestures in a second")
            if fields.get("gesture") not in _AUTOMATIC:
                self._used_at = self.seat.clock()
            gestures.perform(self.seat, **fields)
        except InputError as error:
            self.seat.messenger.refuse(str(error))
        self.seat.update()
        self._stale = True

    def _on_joy(self, joy: Joy) -> None:
        """A moving stick is reported at up to 1 kHz, so the screen is left to the timer."""
        seat = self.seat
        held = self.seat.pads.ros.held
        publishers = [info.node_name for info in self._node.get_publishers_info_by_topic(seat.pads.ros_topic)]
        try:
            layout = joy_layout(
                os.environ.get("CBA_GAMEPAD", ""), publishers, len(joy.buttons), len(joy.axes)
            )
        except InputError as error:
            if any(joy.buttons):
                seat.messenger.refuse(str(error))
                self._stale = True
            return
        if any(joy.buttons):
            self._used_at = seat.clock()
        operate(seat, seat.sights.drawn, seat.pads.ros, layout, joy.buttons, joy.axes)
        self._stale |= held != seat.pads.ros.held

    def _changed(self, part: str) -> None:
        self._stale |= part != "scene"

    def _refresh(self) -> None:
        seat = self.seat
        watching = seat.clock() - self._used_at < ATTENTION_SECONDS
        self._client.presence.announce(
            seat.focus.id, seat.name, seat.holding, seat.pads.taken_topic, watching
        )
        self._client.looked_at[seat.focus.id] = seat.watched
        if self.seat.update() or self._stale:
            before = self.screen
            self.screen = screen(self.seat)
            self._stale = False
            if changes := {k: v for k, v in self.screen.items() if k not in before or v != before[k]}:
                self._show(changes)

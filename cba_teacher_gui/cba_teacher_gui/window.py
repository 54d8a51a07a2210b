"""Joins one window of any front end to a seat of its own."""

import os
from collections.abc import Callable

from rclpy.node import Node

from cba_core import limits
from cba_core.errors import InputError
from cba_core.nodes.running import every
from cba_core.teacher.rate_limit import RateLimit
from cba_core.teacher.seat import gestures
from cba_core.teacher.seat.keys import STOP
from cba_core.teacher.seat.screen import Screen, screen
from cba_core.teacher.seat.seat import Seat
from cba_teacher_gui.client import TeacherClient

TICK_SECONDS = 0.03


def own_name() -> str:
    """Of whoever teaches from this account."""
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
        self._node, self._client, self._show = node, client, show
        self._rate = RateLimit()
        self._stale = True
        self._timer = every(node, TICK_SECONDS, self._refresh)
        client.listeners.append(self._changed)

    def close(self) -> None:
        self._client.listeners.remove(self._changed)
        self._client.company.leave(self.seat.focus.id)
        self._node.destroy_timer(self._timer)

    def receive(self, gesture: str | bytes | dict[str, str]) -> None:
        try:
            fields = gesture if isinstance(gesture, dict) else gestures.parse(gesture)
            if fields.get("key") != STOP and not self._rate.admit():
                raise InputError(f"more than {limits.INPUTS_PER_SECOND} gestures in a second")
            gestures.perform(self.seat, **fields)
        except InputError as error:
            self.seat.refuse(str(error))
        self.seat.update()
        self._stale = True

    def _changed(self, part: str) -> None:
        self._stale |= part != "scene"

    def _refresh(self) -> None:
        self._client.company.announce(self.seat.focus.id, self.seat.name, self.seat.holding)
        if self.seat.update() or self._stale:
            before, self.screen, self._stale = self.screen, screen(self.seat), False
            if changes := {k: v for k, v in self.screen.items() if k not in before or v != before[k]}:
                self._show(changes)

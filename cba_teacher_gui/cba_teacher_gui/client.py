"""The link to the teacher node that every front end shares."""

import json
import math
import time
import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import Trigger

from cba_core.nodes.calls import RETRY_SECONDS, Calls
from cba_core.nodes.convert import to_record
from cba_core.nodes.qos import LATCHED
from cba_core.nodes.running import every
from cba_core.records import Control, Fleet, QueueItem, Receipt, Step
from cba_core.robot.liveness import SILENCE
from cba_core.task import Task
from cba_core.teacher.seat.view import Past, View
from cba_core.teacher.seat.wording import NO_REPLY, NOT_CONNECTED
from cba_core.teacher.stop_state import COMMANDS
from cba_msgs import msg, srv

SERVICES = {
    **dict.fromkeys(("demonstrate", "correct", "undo", "relabel"), srv.Input),
    **dict.fromkeys(COMMANDS, srv.Command),
    "configure": srv.Configure,
    "history": srv.History,
}
# A command that arrived later than this would move a robot when its teacher no longer expects it.
PATIENCE_SECONDS = 3.0


class TeacherClient:
    """Keeps `view` up to date, and tells its `listeners` the name of each part that changes."""

    def __init__(self, node: Node) -> None:
        self.view = View()
        self.calls = Calls(node)
        self.listeners: list[Callable[[str], None]] = []
        self._heard = -math.inf
        self._scene_is_old = False
        self._braked: set[str] = set()
        for verb, kind in SERVICES.items():
            self.calls.connect(kind, f"teacher/{verb}")
        node.create_subscription(String, "teacher/session", self._on_session, LATCHED)
        node.create_subscription(msg.Queue, "teacher/queue", self._on_queue, LATCHED)
        node.create_subscription(msg.Fleet, "teacher/fleet", self._on_fleet, LATCHED)
        node.create_subscription(
            msg.Control, "teacher/control", lambda m: self._set("control", to_record(m, Control)), LATCHED
        )
        node.create_subscription(String, "scene", self._on_scene, LATCHED)
        every(node, 0.1, self._watch)

    def send(self, verb: str, reply: Callable[[Receipt], None], **fields: Any) -> None:
        """Call the teacher node's service `verb`."""
        if verb != "stop_all" and not self.view.connected:
            return reply(NOT_CONNECTED)
        request = SERVICES[verb].Request(input_id=uuid.uuid4().hex, **fields)
        return self._call(verb, request, lambda r: reply(to_record(r, Receipt) if r else NO_REPLY))

    def history(self, robot: str, reply: Callable[[list[Past] | None], None]) -> None:
        """The robot's recent decisions, newest first; None if the teacher node did not reply."""
        self._call("history", srv.History.Request(robot=robot), lambda r: reply(_pasts(r) if r else None))

    def changed(self, part: str) -> None:
        for listener in self.listeners:
            listener(part)

    def _call(self, verb: str, request: Any, reply: Callable[[Any], None]) -> None:
        def on_response(response: Any) -> None:
            reply(response)
            self.changed("reply")

        # A stop is never given up: it must hold even if the teacher node comes back much later.
        patience = math.inf if verb == "stop_all" else PATIENCE_SECONDS
        self.calls.call(f"teacher/{verb}", request, on_response, patience)

    def _set(self, part: str, value: Any) -> None:
        setattr(self.view, part, value)
        self.changed(part)

    def _on_session(self, message: String) -> None:
        session = json.loads(message.data)
        self.view.tasks = {policy: Task.from_dict(task) for policy, task in session["tasks"].items()}
        if self.view.session.get("id", session["id"]) != session["id"] and self._scene_is_old:
            self._set("scene", "")  # the next session may have none
        self._set("session", session)

    def _on_scene(self, message: String) -> None:
        self._scene_is_old = False
        self._set("scene", message.data)

    def _on_queue(self, message: msg.Queue) -> None:
        self.view.order = message.order
        self._set("queue", tuple(to_record(item, QueueItem) for item in message.items))

    def _on_fleet(self, message: msg.Fleet) -> None:
        self._heard = time.monotonic()
        self.view.connected = bool(self.view.session and self.view.control.session)
        self._set("fleet", to_record(message, Fleet))

    def _watch(self) -> None:
        if self.view.connected and time.monotonic() - self._heard > SILENCE:
            self._scene_is_old = True
            self._set("connected", False)
        waited = self.calls.waited("teacher/stop_all")
        if waited is not None and (waited > RETRY_SECONDS or not self.view.connected):
            self._stop_bodies()
        else:
            self._braked.clear()

    def _stop_bodies(self) -> None:
        """Robots keep acting without their teacher node, so a stop that it does not confirm goes to them."""

        def on_response(name: str, response: Any) -> None:
            if response is None:
                self._braked.discard(name)

        for name in {robot.name for robot in self.view.fleet.robots} - self._braked:
            self._braked.add(name)
            self.calls.connect(Trigger, f"{name}/stop")
            self.calls.call(f"{name}/stop", Trigger.Request(), partial(on_response, name), PATIENCE_SECONDS)


def _pasts(history: Any) -> list[Past]:
    rows = zip(history.decisions, history.ages, history.scenes, history.corrections, strict=True)
    return [Past(to_record(step, Step), age, scene, corrected) for step, age, scene, corrected in rows]

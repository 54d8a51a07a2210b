"""The link to the teacher node that the Python front ends share."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import Trigger

from cba_core.nodes.convert import to_record
from cba_core.nodes.qos import LATCHED
from cba_core.nodes.running import every
from cba_core.records import Control, Fleet, QueueItem, Receipt, Step
from cba_core.robot.liveness import SILENCE
from cba_core.task import Task
from cba_msgs import msg
from cba_teacher_gui.calls import RETRY_SECONDS, Calls
from cba_teacher_gui.view import Past, View

NOT_CONNECTED = Receipt(False, "Not sent: there is no connection to the teacher node.")
NO_REPLY = Receipt(False, "The teacher node did not reply.")


class TeacherClient:
    """Keeps `view` up to date, and calls `on_change` with the name of each part that changes."""

    def __init__(self, node: Node, on_change: Callable[[str], None] = lambda part: None) -> None:
        self.view = View()
        self.calls = Calls(node)
        self._node = node
        self._on_change = on_change
        self._heard = float("-inf")
        self._scene_is_old = False
        self._brakes: dict[str, Any] = {}  # each body's own stop service
        self._braked: set[str] = set()
        node.create_subscription(String, "teacher/session", self._on_session, LATCHED)
        node.create_subscription(msg.Queue, "teacher/queue", self._on_queue, LATCHED)
        node.create_subscription(msg.Fleet, "teacher/fleet", self._on_fleet, LATCHED)
        node.create_subscription(
            msg.Control, "teacher/control", lambda m: self._set("control", to_record(m, Control)), LATCHED
        )
        node.create_subscription(String, "scene", self._on_scene, LATCHED)
        every(node, 0.1, self._watch)

    def send(self, verb: str, **fields: Any) -> Future[Receipt]:
        """Call the teacher node's service `verb`, from any thread."""
        if verb != "stop_all" and not self.view.connected:
            refusal: Future[Receipt] = Future()
            refusal.set_result(NOT_CONNECTED)
            return refusal
        return _then(self.calls.start(verb, **fields), lambda r: to_record(r, Receipt) if r else NO_REPLY)

    def history(self, robot: str) -> Future[list[Past] | None]:
        """The robot's recent decisions, newest first; None if the teacher node did not reply."""
        return _then(self.calls.start("history", robot=robot), lambda r: _pasts(r) if r else None)

    def _set(self, part: str, value: Any) -> None:
        setattr(self.view, part, value)
        self._on_change(part)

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
        self._set("fleet", to_record(message, Fleet))
        if not self.view.connected and self.view.session and self.view.control.session:
            self._set("connected", True)

    def _watch(self) -> None:
        now = time.monotonic()
        if self.view.connected and now - self._heard > SILENCE:
            self._scene_is_old = True
            self._set("connected", False)
        self.calls.retry()
        waited = self.calls.oldest_stop()
        if waited is not None and (waited > RETRY_SECONDS or not self.view.connected):
            self._stop_bodies()
        else:
            self._braked.clear()

    def _stop_bodies(self) -> None:
        """Robots keep acting without their teacher node, so a stop that it does not confirm goes to them."""
        for name in {robot.name for robot in self.view.fleet.robots} - self._braked:
            if name not in self._brakes:
                self._brakes[name] = self._node.create_client(Trigger, f"{name}/stop")
            if self._brakes[name].service_is_ready():
                reply = self._brakes[name].call_async(Trigger.Request())
                reply.add_done_callback(lambda _, name=name: self._braked.add(name))


def _then(future: Future[Any], convert: Callable[[Any], Any]) -> Future[Any]:
    converted: Future[Any] = Future()
    converted.set_running_or_notify_cancel()
    future.add_done_callback(lambda done: converted.set_result(convert(done.result())))
    return converted


def _pasts(history: Any) -> list[Past]:
    rows = zip(history.decisions, history.ages, history.scenes, history.corrections, strict=True)
    return [Past(to_record(step, Step), age, scene, corrected) for step, age, scene, corrected in rows]

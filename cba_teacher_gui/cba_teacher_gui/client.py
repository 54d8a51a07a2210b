"""The link to the teacher node that every front end shares."""

import json
import math
import time
import uuid
from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import Trigger

from cba_core.enums import StopCommand
from cba_core.kinds.values import state_to_plain
from cba_core.nodes.calls import RETRY_SECONDS, Calls
from cba_core.nodes.convert import to_record
from cba_core.nodes.log_follower import LogFollower
from cba_core.nodes.qos import LATCHED
from cba_core.nodes.running import every
from cba_core.nodes.scenes import SceneFollower
from cba_core.nodes.steering import steering_publisher
from cba_core.records import Control, Fleet, Receipt, Request, Robot, Step
from cba_core.robot.liveness import SILENCE
from cba_core.robot.stick import Steering
from cba_core.storage.entries.entry import Entry
from cba_core.storage.entries.lessons import Label
from cba_core.storage.log import Log
from cba_core.task import Task
from cba_core.teacher.queue import QueueItem
from cba_core.teacher.scenes import WORLD
from cba_core.teacher.seat.view import Past, View
from cba_core.teacher.seat.wording import NO_REPLY, NOT_CONNECTED
from cba_msgs import msg, srv
from cba_teacher_gui.bodies import BodyFollower
from cba_teacher_gui.explainer import Explainer, Told
from cba_teacher_gui.inbox import Inbox
from cba_teacher_gui.teacher_presence import TeacherPresence

SERVICES = {
    **dict.fromkeys(("demonstrate", "correct", "undo", "relabel"), srv.Input),
    **dict.fromkeys(StopCommand, srv.Command),
    "configure": srv.Configure,
    "history": srv.History,
    "scene": srv.Scene,
}
# A command that arrived later than this would move a robot when its teacher no longer expects it.
PATIENCE_SECONDS = 3.0
WATCH_SECONDS = 0.1
OLD_SCENE_SECONDS = 1.5  # a real robot's comes five times a second


class TeacherClient:
    """Keeps `view` up to date, and tells its `listeners` the name of each part that changes."""

    def __init__(self, node: Node) -> None:
        self.view = View()
        self.calls = Calls(node)
        self._steer = steering_publisher(node)
        self.listeners: list[Callable[[str], None]] = []
        self.onlookers = 0  # scenes are drawn only while there are some
        self.looked_at: dict[str, str] = {}  # by seat, the robot whose every reading it needs
        self._bodies = BodyFollower(node, self.view.observations, partial(self.changed, "observations"))
        self._heard = -math.inf
        self._scenes = SceneFollower(node, self._on_scene)
        self._scene_heard = dict[str, float]()
        self._explainer = Explainer()
        self.later = Inbox(node).later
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
        node.create_subscription(String, "teacher/readiness", self._on_readiness, LATCHED)
        self._unanswered: dict[str, tuple[Callable[[Receipt], None], float]] = {}  # by input id
        self._logged = ""
        self._current = False
        self._follower = LogFollower(self.calls, lambda: self.view.log.revision, self._take)
        node.create_subscription(msg.Revision, "teacher/revision", self._on_revision, LATCHED)
        self.presence = TeacherPresence(node, self.view.seats, partial(self.changed, "seats"))
        every(node, WATCH_SECONDS, self._watch)

    def send(self, verb: str, reply: Callable[[Receipt], None], **fields: Any) -> None:
        """Call the teacher node's service `verb`. After no reply, `reply` also hears what became of the input."""
        if verb != StopCommand.STOP_ALL and not self.view.connected:
            return reply(NOT_CONNECTED)
        request = SERVICES[verb].Request(**{"input_id": uuid.uuid4().hex, **fields})

        def on_response(response: Any) -> None:
            if response is None and verb not in tuple(StopCommand):
                self._unanswered[request.input_id] = reply, 0.0
            reply(to_record(response, Receipt) if response else NO_REPLY)

        return self._call(verb, request, on_response)

    def history(self, robot: str, reply: Callable[[list[Past] | None], None]) -> None:
        """The robot's recent decisions, newest first; None if the teacher node did not reply."""
        self._call("history", srv.History.Request(robot=robot), lambda r: reply(_pasts(r) if r else None))

    def scene(self, id: str, reply: Callable[[str], None]) -> None:
        """The scene of a request, a decision or a lesson; empty if none was kept."""
        self._call(
            "scene", srv.Scene.Request(id=id), lambda response: reply(response.scene if response else "")
        )

    def explain(
        self, asker: Hashable, question: str, about: Step | Request | Robot | Label, detail: Any, told: Told
    ) -> None:
        """Ask about a state, of the policy that met it. That takes the session's folder, on this computer."""
        session = self.view.session
        log = self.view.log
        if not Path(session.get("folder") or "/none").is_dir():
            return told({"problem": "The session's folder is on another computer."})

        def reply(answer: dict[str, Any]) -> None:
            told(answer)
            self.changed("reply")

        revision = (isinstance(about, Step) and about.revision) or max(
            log.changed.get(about.policy, 0), log.restated
        )
        subject = session["folder"], session["frozen"], about.policy, revision, state_to_plain(about.state)
        return self._explainer.ask((asker, question), self.later(reply), question, *subject, detail)

    def steer(self, steering: Steering) -> None:
        self._steer(steering)

    def stop_body(self, robot: str, reply: Callable[[Any], None] = lambda _: None) -> None:
        self.calls.connect(Trigger, f"{robot}/stop")
        self.calls.call(f"{robot}/stop", Trigger.Request(), reply, PATIENCE_SECONDS)

    def changed(self, part: str) -> None:
        for listener in self.listeners:
            listener(part)

    def _call(self, verb: str, request: Any, reply: Callable[[Any], None]) -> None:
        def on_response(response: Any) -> None:
            reply(response)
            self.changed("reply")

        # A stop is never given up: it must hold even if the teacher node comes back much later.
        patience = math.inf if verb == StopCommand.STOP_ALL else PATIENCE_SECONDS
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

    def _on_revision(self, message: msg.Revision) -> None:
        if message.session != self._logged or message.revision < self.view.log.revision:
            self._logged = message.session
            self.view.log = Log()
        self._follower.hear(message)

    def _take(self, entries: list[Entry], newest: int) -> None:
        if [entry for entry in entries if self.view.log.append(entry)]:
            self.changed("log")
        self._current = self.view.log.revision >= newest

    def _settle(self) -> None:
        """Say what became of inputs that got no reply. One that a slow node stores even later is told again."""
        for input_id, (reply, waited) in list(self._unanswered.items()):
            if entry := self.view.log.by_input.get(input_id):
                del self._unanswered[input_id]
                told = entry.describe(self.view.log)
                reply(
                    Receipt(
                        entry.accepted,
                        f"Stored after all: {told}" if entry.accepted else told,
                        entry.revision,
                    )
                )
            elif self.view.connected and self._current:
                self._unanswered[input_id] = reply, waited + WATCH_SECONDS
                if waited < PATIENCE_SECONDS <= waited + WATCH_SECONDS:
                    reply(Receipt(False, "The input that got no reply was not stored. Give it again."))

    def _on_readiness(self, message: String) -> None:
        self._set("readiness", json.loads(message.data))

    def _on_scene(self, robot: str, scene: str) -> None:
        if robot != WORLD:
            self.view.own_scenes[robot], self._scene_heard[robot] = scene, time.monotonic()
            return self.changed("scene")
        self._scene_is_old = False
        # A world that waits for its teacher is still published now and then.
        return None if scene == self.view.scene else self._set("scene", scene)

    def _watch_scenes(self) -> None:
        real = [name for name, body in self.view.session.get("bodies", {}).items() if body["real"]]
        self._scenes.follow([WORLD, *real] if self.onlookers else ())
        old = {robot for robot, at in self._scene_heard.items() if time.monotonic() - at > OLD_SCENE_SECONDS}
        if old != self.view.old_scenes:
            self._set("old_scenes", old)

    def _on_queue(self, message: msg.Queue) -> None:
        self.view.order = message.order
        self._set("queue", tuple(to_record(item, QueueItem) for item in message.items))

    def _on_fleet(self, message: msg.Fleet) -> None:
        self._heard = time.monotonic()
        self.view.connected = bool(self.view.session and self.view.control.session)
        self._set("fleet", to_record(message, Fleet))

    def _watch(self) -> None:
        if self.view.connected and time.monotonic() - self._heard > SILENCE:
            self._scene_is_old = self.view.lost = True
            self._set("connected", False)
        self._settle()
        self._watch_scenes()
        self._bodies.follow(set(self.looked_at.values()) - {""})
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
            self.stop_body(name, partial(on_response, name))


def _pasts(history: Any) -> list[Past]:
    rows = zip(history.decisions, history.ages, history.scenes, strict=True)
    return [Past(to_record(step, Step), age, scene) for step, age, scene in rows]

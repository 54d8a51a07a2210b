"""A learner host's side of the teacher node: joining, the control state, and catching up with the log."""

import json
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from cba_core import records
from cba_core.errors import Failure, InputError
from cba_core.nodes.calls import Calls
from cba_core.nodes.convert import to_record
from cba_core.nodes.log_follower import LogFollower
from cba_core.nodes.qos import LATCHED
from cba_core.nodes.session_node import SessionNode
from cba_core.robot.group import RobotGroup
from cba_core.robot.liveness import SILENCE
from cba_core.storage.entries.entry import Entry
from cba_core.storage.meaning import meaning_on
from cba_msgs import msg, srv


class TeacherLink:
    def __init__(self, node: SessionNode, group: RobotGroup, changed: Callable[[], None]) -> None:
        self._node = node
        self._group = group
        self._changed = changed
        self._session = self._teacher = ""
        self._heard = time.monotonic()
        self._unjoined: list[str] = []
        self._calls = Calls(node)
        self._calls.connect(srv.Join, "teacher/join")
        self._follower = LogFollower(self._calls, lambda: group.log.revision, self._take)
        node.create_subscription(msg.Control, "teacher/control", self._on_control, LATCHED)
        node.create_subscription(msg.Revision, "teacher/revision", self._on_revision, LATCHED)

    def poll(self) -> None:
        """Ask for the next robot that is waiting to be admitted, and for all that have its task."""
        if self._unjoined and self._calls.waited("teacher/join") is None:
            robot = self._unjoined[0]
            session = self._node.session
            alike = [other for other in self._unjoined if session.tasks[other] is session.tasks[robot]]
            skills = {name: skill.digest for name, skill in session.skills.items()}
            about = {
                "others": {other: session.policy_of(other) for other in alike[1:]},
                "task": session.tasks[robot].to_dict(),
                "recipe": session.recipe | {"meaning": meaning_on(session.robot(robot)), "skills": skills},
                "boot_id": self._node.boot_id,
            }
            request = srv.Join.Request(robot=robot, policy=session.policy_of(robot), task=json.dumps(about))
            self._calls.call("teacher/join", request, partial(self._on_joined, alike))

    def _ours(self, session: str) -> bool:
        """The first session heard is the only one obeyed."""
        self._session = self._session or session
        if session != self._session:
            self._node.get_logger().error(
                "ignoring the teacher node of another session; restart this node to join it",
                throttle_duration_sec=10,
            )
        return session == self._session

    def _on_control(self, message: Any) -> None:
        if self._ours(message.session):
            self._group.hear_control(to_record(message, records.Control))
            self._changed()

    def _on_revision(self, message: Any) -> None:
        if not self._ours(message.session):
            return
        silence = time.monotonic() - self._heard
        self._heard = time.monotonic()
        # An answer that was held up by a crash or a partition must not set a robot off long after it was given.
        if silence > SILENCE and not self._node.session.repeatable:
            for executive in self._group.executives.values():
                executive.withdraw()
        if message.boot_id != self._teacher:
            if message.revision < self._group.log.revision:
                raise Failure("the teacher node has an older copy of this session; restart the learners")
            self._teacher, self._unjoined = message.boot_id, list(self._group.executives)
        self._follower.hear(message)

    def _take(self, entries: list[Entry], newest: int) -> None:
        self._group.hear_entries(entries, newest)
        self._changed()
        self.poll()

    def _on_joined(self, robots: list[str], reply: Any) -> None:
        if reply.try_again:
            self._node.get_logger().warning(reply.message, throttle_duration_sec=10)
            return
        if not reply.accepted:
            raise InputError(f"the teacher node refused to admit {robots[0]}: {reply.message}")
        self._unjoined = [other for other in self._unjoined if other not in robots]
        for robot in robots:
            self._group.executives[robot].admitted = True
        self._changed()
        self.poll()

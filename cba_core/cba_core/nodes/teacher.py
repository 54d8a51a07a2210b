"""The teacher node: the topics and parameters of the teaching state."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor, SetParametersResult
from rclpy.parameter import Parameter
from rclpy.wait_for_message import wait_for_message
from std_msgs.msg import String

from cba_core import records
from cba_core.enums import SettingKey
from cba_core.errors import Failure, InputError
from cba_core.nodes.audience import Audience
from cba_core.nodes.convert import to_message, to_record
from cba_core.nodes.diagnostics import diagnose
from cba_core.nodes.digest import hear_decisions, hear_statuses
from cba_core.nodes.qos import LATCHED, STREAM
from cba_core.nodes.readiness import ReadinessPublisher
from cba_core.nodes.running import every, once_soon, run_fleet_node
from cba_core.nodes.scenes import SceneFollower
from cba_core.nodes.session_clock import SessionClock
from cba_core.nodes.session_node import SessionNode
from cba_core.nodes.steering import hear_steering
from cba_core.nodes.teacher_services import TeacherServices
from cba_core.robot.liveness import HEARTBEAT, Watchlist
from cba_core.storage.entries.entry import Entry
from cba_core.storage.import_export import start_from
from cba_core.storage.store import Store
from cba_core.teacher.driving import StickLessons
from cba_core.teacher.inputs.recorder import InputRecorder
from cba_core.teacher.scenes import WORLD
from cba_core.teacher.state import TeachingState
from cba_core.teacher.views import Views
from cba_msgs import msg

NEWEST_ENTRIES = 4
QUEUE_PERIOD = 0.04
# How long to listen for a teacher node of the same name on another host.
LISTEN_SECONDS = 3.0
_PARAMETER_SETTINGS = (SettingKey.AUTONOMY, SettingKey.ARBITRATION)


class TeacherNode(SessionNode):
    def __init__(self) -> None:
        super().__init__("teacher")
        out = self.fixed("out", "", "Folder of the session's record. One that exists is resumed.")
        if not out:
            raise InputError("teacher: set the parameter 'out' to the session's folder")
        self._refuse_namesake()
        self._store = Store.write(Path(out).absolute())
        start_from(self._store, self.session)
        self._teaching = teaching = TeachingState(self.session, self._store)
        self._recorder = InputRecorder(teaching)
        self._views = Views(teaching)
        if self.session.teacher != "scripted":
            teaching.watched = Audience(self).is_watching
        self._learners = Watchlist()
        self._followed: set[str] = set()
        self._shown_queue = -1
        self._unsaved = ""
        self._control = self.create_publisher(msg.Control, "teacher/control", LATCHED)
        self._revision = self.create_publisher(msg.Revision, "teacher/revision", LATCHED)
        self._queue = self.create_publisher(msg.Queue, "teacher/queue", LATCHED)
        self._fleet = self.create_publisher(msg.Fleet, "teacher/fleet", LATCHED)
        self._about = self.create_publisher(String, "teacher/session", LATCHED)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", STREAM)
        self._declare_settings()
        self._session_clock = clock = SessionClock(self, teaching, self._recorder)
        self._poll_clock = once_soon(self, clock.poll)
        self._describe_soon = once_soon(self, self._describe_session)
        self._readiness = ReadinessPublisher(self, teaching, self._recorder, clock.examiner)
        TeacherServices(self, teaching, self._recorder, self._follow)
        teaching.stop_state.listeners.insert(0, self._publish_control)
        self._recorder.listeners.insert(0, self._on_entry)
        teaching.referee.listeners.append(lambda _: self._describe_soon())
        self._scenes = SceneFollower(self, teaching.scenes.live.__setitem__)
        self._drawn = [WORLD, *self.session.hardware]
        hear_steering(self, StickLessons(teaching, self._recorder).hear)
        hear_statuses(self, partial(self._hear, records.Status, self._on_status))
        hear_decisions(self, partial(self._hear, records.Step, teaching.hear_step))
        self._publish_control(teaching.control)
        self._describe_session()
        self._beat()
        every(self, HEARTBEAT, self._beat)
        every(self, QUEUE_PERIOD * (10 if self.session.repeatable else 1), self._publish_changed_queue)
        every(self, 1.0, self._publish_diagnostics)

    def _refuse_namesake(self) -> None:
        if self.session.network == "localhost" and not self.session.peers:
            return
        if wait_for_message(msg.Revision, self, "teacher/revision", time_to_wait=LISTEN_SECONDS)[0]:
            raise Failure(
                f"a session named {self.session.name!r} is running on this network; use another --name"
            )

    def _declare_settings(self) -> None:
        share = [FloatingPointRange(from_value=0.0, to_value=1.0)]
        descriptors = {
            SettingKey.AUTONOMY: ParameterDescriptor(
                description="For every robot: 0 asks readily, 1 hardly ever.", floating_point_range=share
            ),
            SettingKey.ARBITRATION: ParameterDescriptor(description="The order of the queue, by name."),
        }
        for key in _PARAMETER_SETTINGS:
            self.declare_parameter(
                key.value, self._teaching.log.setting(key), descriptors[key], ignore_override=True
            )
        self.add_on_set_parameters_callback(self._on_parameters)

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        """The log holds the settings. Parameters are one more way to write and read them."""
        for parameter in parameters:
            is_setting = parameter.name in _PARAMETER_SETTINGS
            if is_setting and parameter.value != self._teaching.log.setting(SettingKey(parameter.name)):
                receipt = self._recorder.configure("", "", parameter.name, str(parameter.value))
                if not receipt.accepted:
                    return SetParametersResult(successful=False, reason=receipt.message)
        return SetParametersResult(successful=True)

    def _mirror_settings(self) -> None:
        for key in _PARAMETER_SETTINGS:
            if (value := self._teaching.log.setting(key)) != self.get_parameter(key.value).value:
                self.set_parameters([Parameter(key.value, value=value)])

    def _follow(self, robot: str) -> None:
        """Discovery costs less once the robot's topics are known, so this waits until it joins."""
        if robot not in self._followed:
            self._followed.add(robot)
            hear = partial(self._hear, records.Request, self._teaching.hear_request)
            self.create_subscription(msg.Request, f"{robot}/demonstration_request", hear, LATCHED)
            self._describe_soon()

    def _describe_session(self) -> None:
        self._about.publish(String(data=json.dumps(self._views.session())))

    def _hear(self, record: type, hear: Callable[[Any], None], message: Any) -> None:
        heard: Any = to_record(message, record)
        if problem := self._teaching.fault_in(heard):
            self.get_logger().error(
                f"ignoring a message of {heard.robot}: {problem}", throttle_duration_sec=5
            )
            return
        hear(heard)
        self._poll_clock()

    def _on_status(self, status: records.Status) -> None:
        self._learners.heard(status.robot)
        self._teaching.hear_status(status)

    def _on_entry(self, _: Entry) -> None:
        self._publish_revision()
        self._teaching.queue.version += 1

    def _publish_control(self, control: records.Control) -> None:
        self._control.publish(to_message(control, msg.Control))

    def _publish_revision(self) -> None:
        log = self._teaching.log
        newest = [to_message(entry, msg.Entry) for entry in log.entries[-NEWEST_ENTRIES:]]
        self._revision.publish(
            msg.Revision(
                session=self._teaching.control.session,
                boot_id=self.boot_id,
                revision=log.revision,
                newest=newest,
            )
        )

    def _publish_changed_queue(self) -> None:
        if self._shown_queue != self._teaching.queue.version:
            self._shown_queue = self._teaching.queue.version
            items = [to_message(item, msg.QueueItem) for item in self._views.queue()]
            self._queue.publish(msg.Queue(items=items, order=self._teaching.log.arbitration))

    def _beat(self) -> None:
        for robot in self._learners.expire():
            self.get_logger().warning(f"{robot} is offline")
            self._teaching.lose(robot)
        self._teaching.end_standstill()
        self._recorder.end_lapsed_holds()
        self._scenes.follow(self._drawn if self._scenes.others_look else ())
        self._save_events()
        self._mirror_settings()
        self._shown_queue = -1
        self._publish_revision()
        self._publish_changed_queue()
        problem = self._recorder.problem or self._unsaved or self._session_clock.notice
        self._fleet.publish(to_message(self._views.fleet(problem), msg.Fleet))

    def _publish_diagnostics(self) -> None:
        report = diagnose(self._teaching, self._recorder.problem or self._unsaved)
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)

    def _save_events(self) -> None:
        try:
            self._teaching.timeline.save()
            self._unsaved = ""
        except Failure as error:
            self._unsaved = str(error)
            self.get_logger().error(self._unsaved, throttle_duration_sec=10)

    def destroy_node(self) -> None:
        self._readiness.close()
        for robot in self._teaching.members:
            self._teaching.lose(robot)
        self._save_events()
        self._store.close()
        super().destroy_node()


def main() -> None:
    run_fleet_node(TeacherNode)


if __name__ == "__main__":
    main()

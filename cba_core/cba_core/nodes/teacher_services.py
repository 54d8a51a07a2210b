"""The teacher node's services."""

import json
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node

from cba_core import limits
from cba_core.enums import SettingKey, StopCommand
from cba_core.errors import Failure, InputError
from cba_core.nodes.convert import to_message
from cba_core.records import Receipt
from cba_core.task import Task
from cba_core.teacher.inputs.recorder import InputRecorder
from cba_core.teacher.rate_limit import RateLimit
from cba_core.teacher.state import TeachingState
from cba_msgs import msg, srv

PAGE = 200
HEAVY_PAGE = 20
HISTORY = 30


class TeacherServices:
    def __init__(
        self,
        node: Node,
        teaching: TeachingState,
        recorder: InputRecorder,
        joined: Callable[[str], None],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._node = node
        self._teaching = teaching
        self._joined = joined
        self._rate = RateLimit(clock)
        self._serve(
            srv.Input, "demonstrate", lambda r: recorder.demonstrate(r.input_id, r.id, r.action, r.teacher)
        )
        self._serve(srv.Input, "correct", lambda r: recorder.correct(r.input_id, r.id, r.action, r.teacher))
        self._serve(srv.Input, "relabel", lambda r: recorder.relabel(r.input_id, r.id, r.action, r.teacher))
        self._serve(srv.Input, "undo", lambda r: recorder.undo(r.input_id, r.id, r.teacher))
        self._serve(
            srv.Configure,
            "configure",
            lambda r: recorder.configure(r.input_id, r.robot, r.key, r.value, r.teacher),
        )
        for name in StopCommand:
            self._serve(srv.Command, name, partial(self._command, name), limited=not name.halts)
        node.create_service(srv.Join, "teacher/join", self._on_join)
        node.create_service(srv.LogSince, "teacher/log_since", self._log_since)
        node.create_service(srv.History, "teacher/history", self._history)
        node.create_service(srv.Scene, "teacher/scene", self._scene)

    def _serve(self, kind: Any, name: str, handle: Callable[[Any], Receipt], limited: bool = True) -> None:
        def respond(request: Any, _: Any) -> Any:
            refusal = self._past_limit(request) if limited else ""
            return to_message(Receipt(False, refusal) if refusal else handle(request), kind.Response)

        self._node.create_service(kind, f"teacher/{name}", respond)

    def _past_limit(self, request: Any) -> str:
        for key in request.get_fields_and_field_types():
            worded = key == "action" or (key == "value" and request.key == SettingKey.SAY)
            if len(str(getattr(request, key))) > (
                most := limits.TEXT_LENGTH if worded else limits.NAME_LENGTH
            ):
                return f"{key}: longer than {most} characters"
        # A repeat must get its first result, however busy the node is.
        if request.input_id in self._teaching.log.by_input or self._rate.admit():
            return ""
        return f"more than {limits.INPUTS_PER_SECOND} inputs in a second"

    def _command(self, name: StopCommand, request: Any) -> Receipt:
        return self._teaching.command(name, request.input_id[: limits.NAME_LENGTH], request.epoch)

    def _on_join(self, request: Any, response: Any) -> Any:
        try:
            self._join(request)
            response.accepted = True
        except (InputError, Failure) as error:
            response.message = str(error)
            response.try_again = isinstance(error, Failure)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            response.message = f"task: not a task description ({error!r})"
        return response

    def _join(self, request: Any) -> None:
        about = json.loads(request.task)
        task = Task.from_dict(about["task"])
        for robot, policy in {request.robot: request.policy, **about.get("others", {})}.items():
            limits.check_ros_name(robot)
            member = self._teaching.members.get(robot)
            if member and member.online and member.boot_id != about["boot_id"]:
                raise Failure(f"another learner is running {robot}")
            self._teaching.join(robot, policy, task, about["recipe"])
            self._joined(robot)

    def _log_since(self, request: Any, response: Any) -> Any:
        log = self._teaching.log
        response.session = self._teaching.control.session
        response.revision = log.revision
        page = HEAVY_PAGE if any(task.heavy for task in self._teaching.tasks.values()) else PAGE
        response.entries = [
            to_message(e, msg.Entry) for e in log.entries[request.revision : request.revision + page]
        ]
        return response

    def _scene(self, request: Any, response: Any) -> Any:
        response.scene = self._teaching.scenes.of(request.id)
        return response

    def _history(self, request: Any, response: Any) -> Any:
        teaching = self._teaching
        member = self._teaching.members.get(request.robot)
        recent = list(reversed(member.recent.values()))[:HISTORY] if member else []
        labels = [teaching.log.label(seen.step.ref) for seen in recent]
        response.decisions = [to_message(seen.step, msg.Decision) for seen in recent]
        response.ages = [float(teaching.timeline.time - seen.time) for seen in recent]
        response.scenes = [teaching.scenes.of(seen.step.id) for seen in recent]
        response.corrections = [
            label.action
            if label and not teaching.tasks[label.policy].agree(label.action, seen.step.action)
            else ""
            for label, seen in zip(labels, recent, strict=True)
        ]
        return response

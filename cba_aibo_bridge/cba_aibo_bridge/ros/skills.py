"""Primitives that are the robot's own: a ROS action, a service call or a message."""

import asyncio
import hashlib
import os
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

from action_msgs.msg import GoalInfo, GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from rclpy.node import Node
from unique_identifier_msgs.msg import UUID

from cba_aibo_bridge import watchdog
from cba_aibo_bridge.driver import Failed
from cba_aibo_bridge.option_schemas import POSITIVE, TEXT, record
from cba_aibo_bridge.ros.interfaces import check_topic, fill, interface
from cba_aibo_bridge.ros.motors import COMMANDS, STOPS
from cba_aibo_bridge.ros.results import Judge
from cba_core.config.yaml_file import check
from cba_core.errors import InputError, about
from cba_core.nodes.qos import LATCHED
from cba_core.task import action as actions
from cba_core.task.moves import check_used

_POLL, _REPEAT, _ACCEPT_SECONDS = 0.02, 0.25, 3.0
_ACTIVE = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING, GoalStatus.STATUS_CANCELING)
_SECONDS = POSITIVE | {"maximum": 3600}
_BOOT = os.urandom(4)


class Skill(ABC):
    """Lives on the driver's loop."""

    keys: ClassVar[tuple[str, str, str]]  # of its name, of what it sends, and of its time
    folder, part, reply, seconds = "", "", "", 0.0
    feedback = ""  # in words

    def __init__(
        self, options: Mapping[str, Any], resolve: Callable[[str], str], robot: str, action: actions.Action
    ) -> None:
        name, payload, seconds = self.keys
        keys = {name: TEXT, "type": TEXT, payload: {}, seconds: _SECONDS, "stop": {"type": "object"}}
        check(
            options,
            record("type", **keys, **{"success": {"type": ["string", "boolean"]}} if self.reply else {}),
        )
        with about(name):
            self.name = resolve(check_topic(options[name]))
        with about("type"):
            self._kind = interface(options["type"], self.folder)
        self._fill = partial(fill, getattr(self._kind, self.part, self._kind), options.get(payload, {}))
        with about(payload):
            self._check_payload(action)
        if self.reply:
            self._judge = Judge(self.name, getattr(self._kind, self.reply), options.get("success"))
        with about("stop"):
            self._stop = _make_stop(options["stop"], resolve) if "stop" in options else None
        self.seconds = options.get(seconds, self.seconds)
        self._robot = robot
        self._work: asyncio.Task[Any] | None = None  # outlasts a `run` that is cancelled
        self._under_way = False  # as far as is known

    def _check_payload(self, action: actions.Action) -> None:
        """Check the message at both ends of each parameter's range, which its field must be able to hold."""
        used: list[str] = []

        def number_named(ends: Mapping[str, float], name: str) -> Any:
            used.append(name)
            return ends.get(name, name)

        for end in ("low", "high"):
            self._fill(partial(number_named, {one.name: getattr(one, end) for one in action.parameters}))
        check_used(action, used)

    @property
    def busy(self) -> bool:
        return self._work is not None and not self._work.done()

    def attach(self, node: Node, on_loop: Callable[..., None]) -> None:
        self._attach(node, on_loop)
        if self._stop:
            self._stop.attach(node, on_loop)

    @abstractmethod
    def _attach(self, node: Node, on_loop: Callable[..., None]) -> None: ...

    @abstractmethod
    def is_available(self) -> bool: ...

    def complaint(self) -> str:
        if not self.is_available():
            return f"a skill is not available (nothing takes {self._kind.__name__} on {self.name})"
        return self._stop.complaint() if self._stop else ""

    def advice(self) -> str:
        return (
            "" if self._stop else f"no stop can call back {self.name} once it has been sent; give it a 'stop'"
        )

    @abstractmethod
    async def run(self, values: Mapping[str, float]) -> None: ...

    def halt(self) -> None:
        if self._under_way and self._stop:
            self._stop.send({})
        self._under_way = False


class Message(Skill):
    keys, folder = ("topic", "message", "seconds"), "msg"
    qos = COMMANDS

    def _attach(self, node: Node, on_loop: Callable[..., None]) -> None:
        self._publisher = node.create_publisher(self._kind, self.name, self.qos)

    def is_available(self) -> bool:
        return self._publisher.get_subscription_count() > 0

    def send(self, values: Mapping[str, float]) -> None:
        self._publisher.publish(self._fill(values.get))

    async def run(self, values: Mapping[str, float]) -> None:
        self.send(values)
        self._work, self._under_way = asyncio.create_task(asyncio.sleep(self.seconds)), True
        await asyncio.shield(self._work)
        self._under_way = False


class Service(Skill):
    keys, folder, part, reply, seconds = ("service", "request", "timeout"), "srv", "Request", "Response", 10.0

    def _attach(self, node: Node, on_loop: Callable[..., None]) -> None:
        self._client = node.create_client(self._kind, self.name)

    def is_available(self) -> bool:
        return self._client.service_is_ready()

    def send(self, values: Mapping[str, float]) -> "asyncio.Task[Any]":
        self._work = asyncio.create_task(
            _reply(self._client, self._client.call_async(self._fill(values.get)), self.seconds)
        )
        return self._work

    async def run(self, values: Mapping[str, float]) -> None:
        self._under_way = True
        # It is never called again, since it may have acted and only its reply be lost.
        if (reply := await asyncio.shield(self.send(values))) is None:
            raise Failed(f"{self.name} did not answer in {self.seconds:g} s")
        self._under_way = False
        self._judge(reply)


def _make_stop(options: Mapping[str, Any], resolve: Callable[[str], str]) -> Message | Service:
    """What else stops a skill. Whether that worked shows in the skill's own end, so its reply is not judged."""
    if "stop" in options or not options.keys() & {"service", "topic"}:
        raise InputError("expected a 'service' or a 'topic', with its 'type'")
    if "service" in options:
        return Service({**options, "success": True}, resolve, "", actions.Action("stop"))
    message = Message(options, resolve, "", actions.Action("stop"))
    message.qos = STOPS
    return message


class Action(Skill):
    """Speaks the action's own services. ActionClient cannot cancel a goal whose acceptance it has not heard."""

    keys, folder, part, reply, seconds = ("action", "goal", "timeout"), "action", "Goal", "Result", 60.0

    def _attach(self, node: Node, on_loop: Callable[..., None]) -> None:
        parts, name = self._kind.Impl, f"{self.name}/_action"
        self._send, self._result, self._cancel = (
            node.create_client(kind, f"{name}/{service}")
            for kind, service in (
                (parts.SendGoalService, "send_goal"),
                (parts.GetResultService, "get_result"),
                (CancelGoal, "cancel_goal"),
            )
        )
        node.create_subscription(
            parts.FeedbackMessage, f"{name}/feedback", partial(on_loop, self._hear_feedback), watchdog.NEWEST
        )
        self._servers = partial(node.count_publishers, f"{name}/status")
        node.create_subscription(
            GoalStatusArray, f"{name}/status", partial(on_loop, self._hear_status), LATCHED
        )
        self._lease = node.create_publisher(UUID, self.name + watchdog.GOAL, watchdog.NEWEST)
        self._wanted = b""  # the goal that `run` waits for
        self._sent: deque[bytes] = deque(maxlen=16)
        self._open: set[bytes] = set()  # goals that are not known to have ended
        self._active: set[bytes] = set()  # anyone's, as the server last said
        # Its goals' ids begin with this, so that it knows one that a killed bridge of its robot left behind.
        self._mark = hashlib.sha256(f"cba {self._robot}".encode()).digest()[:6]
        self._in_charge = False  # `cba doctor` never is

    def is_available(self) -> bool:
        clients = self._send, self._result, self._cancel
        return all(client.service_is_ready() for client in clients) and self._servers() > 0

    def advice(self) -> str:
        watched = self._lease.get_subscription_count()
        return (
            "" if watched else f"{self.name} goes on if the link or the bridge dies; name it to the watchdog"
        )

    async def run(self, values: Mapping[str, float]) -> None:
        self._wanted = goal = self._mark + _BOOT + os.urandom(6)
        self._sent.append(goal)
        self._open.add(goal)
        self.feedback, lease = "", asyncio.create_task(self._renew_lease(goal))
        try:
            answer = await _ask(self._send, _ACCEPT_SECONDS, goal_id=_id(goal), goal=self._fill(values.get))
            if answer and not answer.accepted:
                self._open.discard(goal)
            if answer is None or not answer.accepted:
                raise Failed(f"{self.name} {'rejected the goal' if answer else 'did not answer'}")
            if (reply := await self._ending(goal, self.seconds)) is None:
                raise Failed(f"{self.name} did not end in {self.seconds:g} s")
        finally:
            self._wanted = b""
            lease.cancel()
        self._judge(reply.result, reply.status == GoalStatus.STATUS_SUCCEEDED)

    async def _renew_lease(self, goal: bytes) -> None:
        while True:
            self._lease.publish(_id(goal))
            await asyncio.sleep(2 * watchdog.PERIOD)

    async def _ending(self, goal: bytes, seconds: float) -> Any:
        if reply := await _ask(self._result, seconds, goal_id=_id(goal)):
            self._open.discard(goal)
            self._lease.publish(UUID())
        return reply

    def _hear_feedback(self, message: Any) -> None:
        if bytes(message.goal_id.uuid) == self._wanted:
            values = {
                name: getattr(message.feedback, name)
                for name in message.feedback.get_fields_and_field_types()
            }
            plain = {name: value for name, value in values.items() if isinstance(value, float | int | str)}
            words = (f"{n} {x:.3g}" if isinstance(x, float) else f"{n} {x!s:.40}" for n, x in plain.items())
            self.feedback = ", ".join(words)[:160]

    def _hear_status(self, message: Any) -> None:
        self._active = {
            bytes(goal.goal_info.goal_id.uuid) for goal in message.status_list if goal.status in _ACTIVE
        }
        if self._in_charge and self._adopt_strays():
            self.halt()

    def _adopt_strays(self) -> bool:
        """A goal that was held up on its way may begin after it has been given up."""
        left = {goal for goal in self._active if goal.startswith(self._mark) and goal[6:10] != _BOOT}
        strays = (left | self._active.intersection(self._sent)) - {self._wanted} - self._open
        self._open |= strays
        return bool(strays)

    def halt(self) -> None:
        if not self._in_charge:
            self._adopt_strays()
        self._wanted, self._in_charge = b"", True
        if self._open and not super().busy:
            self._work = asyncio.create_task(self._cancel_until_ended())

    @property
    def busy(self) -> bool:
        return bool(self._open)

    async def _cancel_until_ended(self) -> None:
        """A server may accept a cancel and go on, so only the goal's result ends this."""
        while self._open:
            if self._stop:
                self._stop.send({})
            for goal in list(self._open):
                await _ask(self._cancel, _REPEAT, goal_info=GoalInfo(goal_id=_id(goal)))
            await asyncio.gather(*(self._ending(goal, 2 * _REPEAT) for goal in list(self._open)))


def _id(goal: bytes) -> Any:
    return UUID(uuid=list(goal))


def make_skill(
    options: Mapping[str, Any], resolve: Callable[[str], str], robot: str, action: actions.Action
) -> Skill | None:
    kinds: tuple[Any, ...] = (Action, Service, Message)
    skill = next((kind(options, resolve, robot, action) for kind in kinds if kind.keys[0] in options), None)
    if skill is None and "type" in options:
        raise InputError("a skill needs one of the keys action, service, topic")
    return skill


async def _ask(client: Any, seconds: float, **fields: Any) -> Any:
    return await _reply(client, client.call_async(client.srv_type.Request(**fields)), seconds)


async def _reply(client: Any, future: Any, seconds: float) -> Any:
    """Return a service's reply, or None if it is late."""
    deadline = time.monotonic() + seconds
    try:
        while not future.done() and time.monotonic() < deadline:
            await asyncio.sleep(_POLL)
        return future.result()
    finally:
        client.remove_pending_request(future)

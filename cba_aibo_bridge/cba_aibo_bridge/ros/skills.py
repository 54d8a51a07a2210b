"""Primitives that are the robot's own: a ROS action, a service call or a message."""

import asyncio
import hashlib
import os
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar, cast

from action_msgs.msg import GoalInfo, GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from rclpy.node import Node
from unique_identifier_msgs.msg import UUID

from cba_aibo_bridge import watchdog
from cba_aibo_bridge.clocks import RobotClock
from cba_aibo_bridge.driver import Failed
from cba_aibo_bridge.option_schemas import NUMBER, POSITIVE, TEXT, record
from cba_aibo_bridge.ros.interfaces import check_topic, interface
from cba_aibo_bridge.ros.motors import COMMANDS, STOPS
from cba_aibo_bridge.ros.payload import Payload
from cba_aibo_bridge.ros.reach import STALL_SECONDS, Reach
from cba_aibo_bridge.ros.results import Judge
from cba_core.config.yaml_file import check
from cba_core.errors import InputError, about
from cba_core.nodes.qos import LATCHED

_POLL, _REPEAT, _ACCEPT_SECONDS = 0.02, 0.25, 3.0
_ACTIVE = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING, GoalStatus.STATUS_CANCELING)
_SECONDS = POSITIVE | {"maximum": 3600}
_ARRIVAL_SECONDS = 60.0
_HERE = "here"
_REACHING = {
    "stop": {"type": ["object", "string"]},
    "frame": TEXT,
    "stall": NUMBER | {"minimum": 0, "maximum": 3600},
    "timeout": _SECONDS,
}
_BOOT = os.urandom(4)
_Now = Callable[[], float]


class Skill(ABC):
    """Lives on the driver's loop."""

    keys: ClassVar[tuple[str, str, str]]  # of its name, of what it sends, and of its time
    folder, part, reply, seconds = "", "", "", 0.0
    feedback = ""  # in words

    def __init__(
        self,
        options: Mapping[str, Any],
        resolve: Callable[[str], str],
        robot: str,
        frame: str,
        clock: RobotClock,
    ) -> None:
        name, payload, seconds = self.keys
        keys = {name: TEXT, "type": TEXT, payload: {}, seconds: _SECONDS, **_REACHING}
        check(
            options,
            record("type", **keys, **{"success": {"type": ["string", "boolean"]}} if self.reply else {}),
        )
        with about(name):
            self.name = resolve(check_topic(options[name]))
        with about("type"):
            self._kind = interface(options["type"], self.folder)
        kind = getattr(self._kind, self.part, self._kind)
        self.payload = Payload(kind, options.get(payload, {}), options.get("frame", frame))
        if self.reply:
            self._judge = Judge(self.name, getattr(self._kind, self.reply), options.get("success"))
        self.stops_here = options.get("stop") == _HERE
        with about("stop"):
            has_stop = "stop" in options and not self.stops_here
            self._stop = _make_stop(options["stop"], resolve) if has_stop else None
        self.seconds = options.get(seconds, self.seconds)
        self.stall: float = options.get("stall", STALL_SECONDS)  # 0 if nobody is to watch its reach
        self.arrival_seconds: float = options.get("timeout", _ARRIVAL_SECONDS)
        self._robot = robot
        self._clock = clock
        self._work: asyncio.Task[Any] | None = None  # outlasts a `run` that is cancelled
        self._under_way = False  # as far as is known

    @property
    def can_be_stopped(self) -> bool:
        return bool(self._stop or self.stops_here)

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
        warning = f"no stop can call back {self.name} once it has been sent; give it a 'stop'"
        return "" if self.can_be_stopped else warning

    @abstractmethod
    async def run(self, message: Any, reach: Reach | None = None) -> None:
        """Send a message of its `payload`, and return when the skill has succeeded and any reach has ended."""

    async def _await_arrival(self, reach: Reach | None) -> None:
        if reach:
            self._under_way = True
            await reach.arrival(self.arrival_seconds)
        self._under_way = False

    def halt(self) -> None:
        if self._under_way:
            self._send_stop()
        self._under_way = False

    def _send_stop(self) -> None:
        if self._stop:
            self._stop.send(self._stop.payload.message({}))


class Message(Skill):
    keys, folder = ("topic", "message", "seconds"), "msg"
    qos = COMMANDS

    def _attach(self, node: Node, on_loop: Callable[..., None]) -> None:
        self._publisher = node.create_publisher(self._kind, self.name, self.qos)

    def is_available(self) -> bool:
        return self._publisher.get_subscription_count() > 0

    def send(self, message: Any) -> None:
        self._publisher.publish(message)

    async def run(self, message: Any, reach: Reach | None = None) -> None:
        self.send(message)
        self._work, self._under_way = asyncio.create_task(self._clock.sleep(self.seconds)), True
        await _watching(self._work, reach)
        await self._await_arrival(reach)


class Service(Skill):
    keys, folder, part, reply, seconds = ("service", "request", "timeout"), "srv", "Request", "Response", 10.0

    def _attach(self, node: Node, on_loop: Callable[..., None]) -> None:
        self._client = node.create_client(self._kind, self.name)

    def is_available(self) -> bool:
        return self._client.service_is_ready()

    def send(self, message: Any) -> "asyncio.Task[Any]":
        call = self._client.call_async(message)
        self._work = asyncio.create_task(reply_of(self._client, call, self.seconds, self._clock.now))
        return self._work

    async def run(self, message: Any, reach: Reach | None = None) -> None:
        self._under_way = True
        # It is never called again, since it may have acted and only its reply be lost.
        if (reply := await _watching(self.send(message), reach)) is None:
            raise Failed(f"{self.name} did not answer in {self.seconds:g} s")
        self._under_way = False
        self._judge(reply)
        await self._await_arrival(reach)


def _make_stop(options: Any, resolve: Callable[[str], str]) -> Message | Service:
    """What else stops a skill. Whether that worked shows in the skill's own end, so its reply is not judged."""
    if not isinstance(options, Mapping) or "stop" in options or not options.keys() & {"service", "topic"}:
        raise InputError(f"expected a 'service' or a 'topic', with its 'type', or else {_HERE!r}")
    stop: Message | Service
    if "service" in options:
        stop = Service({**options, "success": True}, resolve, "", "", RobotClock())
    else:
        stop = Message(options, resolve, "", "", RobotClock())
        stop.qos = STOPS
    with about(stop.keys[1]):
        stop.payload.message({})
    return stop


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

    @property
    def can_be_stopped(self) -> bool:
        return True

    def advice(self) -> str:
        watched = self._lease.get_subscription_count()
        return (
            "" if watched else f"{self.name} goes on if the link or the bridge dies; name it to the watchdog"
        )

    async def run(self, message: Any, reach: Reach | None = None) -> None:
        self._wanted = goal = self._mark + _BOOT + os.urandom(6)
        self._sent.append(goal)
        self._open.add(goal)
        self.feedback = ""
        tasks: list[asyncio.Task[Any]] = [asyncio.create_task(self._renew_lease(goal))]
        try:
            answer = await _ask(self._send, _ACCEPT_SECONDS, goal_id=_id(goal), goal=message)
            if answer and not answer.accepted:
                self._open.discard(goal)
            if answer is None or not answer.accepted:
                raise Failed(f"{self.name} {'rejected the goal' if answer else 'did not answer'}")
            tasks.append(asyncio.create_task(self._ending(goal, self.seconds, self._clock.now)))
            if (reply := await _watching(tasks[-1], reach)) is None:
                raise Failed(f"{self.name} did not end in {self.seconds:g} s")
        finally:
            self._wanted = b""
            for task in tasks:
                task.cancel()
        self._judge(reply.result, reply.status == GoalStatus.STATUS_SUCCEEDED)
        if reach:
            await reach.confirmation()

    async def _renew_lease(self, goal: bytes) -> None:
        while True:
            self._lease.publish(_id(goal))
            await asyncio.sleep(2 * watchdog.PERIOD)

    async def _ending(self, goal: bytes, seconds: float, now: _Now = time.monotonic) -> Any:
        if reply := await _ask(self._result, seconds, now, goal_id=_id(goal)):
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
            self._send_stop()
            for goal in list(self._open):
                await _ask(self._cancel, _REPEAT, goal_info=GoalInfo(goal_id=_id(goal)))
            await asyncio.gather(*(self._ending(goal, 2 * _REPEAT) for goal in list(self._open)))


def _id(goal: bytes) -> Any:
    return UUID(uuid=list(goal))


def make_skill(
    options: Mapping[str, Any],
    resolve: Callable[[str], str],
    robot: str,
    frame: str = "",
    clock: RobotClock | None = None,
) -> Skill:
    """Return the skill that some options describe. Its poses are sent in `frame`, unless they name another."""
    kinds: tuple[Any, ...] = (Action, Service, Message)
    if (kind := next((kind for kind in kinds if kind.keys[0] in options), None)) is None:
        raise InputError("a skill needs one of the keys action, service, topic")
    return cast(Skill, kind(options, resolve, robot, frame, clock or RobotClock()))


def is_skill(primitive: Mapping[str, Any]) -> bool:
    return bool(primitive.keys() & {"type", "action", "service", "topic"})


async def _watching(work: "asyncio.Task[Any]", reach: Reach | None) -> Any:
    """Return the result of some work, unless the reach stalls first. The work is never cancelled."""
    while not work.done():
        await asyncio.wait([work], timeout=_POLL if reach else None)
        if reach and not work.done():
            reach.check()
    return work.result()


async def _ask(client: Any, seconds: float, now: _Now = time.monotonic, **fields: Any) -> Any:
    return await reply_of(client, client.call_async(client.srv_type.Request(**fields)), seconds, now)


async def reply_of(client: Any, future: Any, seconds: float, now: _Now = time.monotonic) -> Any:
    """Return a service's reply, or None if it is late."""
    deadline = now() + seconds
    try:
        while not future.done() and now() < deadline:
            await asyncio.sleep(_POLL)
        return future.result()
    finally:
        client.remove_pending_request(future)

"""Primitives that are the robot's own: a ROS action, a service call or a message."""

import asyncio
import time
import uuid
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

from action_msgs.msg import GoalInfo, GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from rclpy.node import Node
from std_msgs.msg import Bool
from unique_identifier_msgs.msg import UUID

from cba_aibo_bridge import watchdog
from cba_aibo_bridge.driver import Failed
from cba_aibo_bridge.option_schemas import POSITIVE, TEXT, record
from cba_aibo_bridge.ros.features import check_topic
from cba_aibo_bridge.ros.interfaces import fill, interface
from cba_aibo_bridge.ros.motors import COMMANDS
from cba_core.config.yaml_file import check
from cba_core.errors import InputError, about
from cba_core.nodes.qos import LATCHED

_POLL, _REPEAT, _ACCEPT_SECONDS = 0.02, 0.25, 3.0
_ACTIVE = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING, GoalStatus.STATUS_CANCELING)
_SECONDS = POSITIVE | {"maximum": 3600}


class Skill(ABC):
    """Lives on the driver's loop."""

    keys: ClassVar[tuple[str, str, str]]  # of its name, of what it sends, and of its time
    folder, part, seconds = "", "", 0.0
    feedback = ""  # in words

    def __init__(self, options: Mapping[str, Any], resolve: Callable[[str], str]) -> None:
        name, payload, seconds = self.keys
        check(options, record("type", **{name: TEXT, "type": TEXT, payload: {}, seconds: _SECONDS}))
        with about(name):
            self.name = resolve(check_topic(options[name]))
        with about("type"):
            self._kind = interface(options["type"], self.folder)
        with about(payload):
            self._payload = fill(getattr(self._kind, self.part, self._kind), options.get(payload, {}))
        self.seconds = options.get(seconds, self.seconds)
        self._work: asyncio.Task[Any] | None = None  # outlasts a `run` that is cancelled

    @property
    def busy(self) -> bool:
        return self._work is not None and not self._work.done()

    @abstractmethod
    def attach(self, node: Node, on_loop: Callable[..., None]) -> None: ...

    @abstractmethod
    def ready(self) -> bool: ...

    def complaint(self) -> str:
        return "" if self.ready() else f"nothing takes {self._kind.__name__} on {self.name}"

    def advice(self) -> str:
        return f"no stop can call back {self.name} once it has been sent"

    @abstractmethod
    async def run(self) -> None: ...

    def halt(self) -> None:  # noqa: B027
        """Only an action can be called back."""


class Message(Skill):
    keys, folder = ("topic", "message", "seconds"), "msg"

    def attach(self, node: Node, on_loop: Callable[..., None]) -> None:
        self._publisher = node.create_publisher(self._kind, self.name, COMMANDS)

    def ready(self) -> bool:
        return self._publisher.get_subscription_count() > 0

    async def run(self) -> None:
        self._publisher.publish(self._payload)
        self._work = asyncio.create_task(asyncio.sleep(self.seconds))
        await asyncio.shield(self._work)


class Service(Skill):
    keys, folder, part, seconds = ("service", "request", "timeout"), "srv", "Request", 10.0

    def attach(self, node: Node, on_loop: Callable[..., None]) -> None:
        self._client = node.create_client(self._kind, self.name)

    def ready(self) -> bool:
        return self._client.service_is_ready()

    async def run(self) -> None:
        # It is never called again, since it may have acted and only its reply be lost.
        self._work = asyncio.create_task(
            _reply(self._client, self._client.call_async(self._payload), self.seconds)
        )
        reply = await asyncio.shield(self._work)
        if reply is None:
            raise Failed(f"{self.name} did not answer in {self.seconds:g} s")
        _judge(self.name, reply)


class Action(Skill):
    """Speaks the action's own services. ActionClient cannot cancel a goal whose acceptance it has not heard."""

    keys, folder, part, seconds = ("action", "goal", "timeout"), "action", "Goal", 60.0

    def attach(self, node: Node, on_loop: Callable[..., None]) -> None:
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
        self._goals = node.create_subscription(
            GoalStatusArray, f"{name}/status", partial(on_loop, self._hear_status), LATCHED
        )
        self._lease = node.create_publisher(Bool, self.name + watchdog.RUNNING, watchdog.NEWEST)
        self._wanted = b""  # the goal that `run` waits for
        self._sent: deque[bytes] = deque(maxlen=16)
        self._open: set[bytes] = set()  # goals that are not known to have ended
        self._active: set[bytes] = set()  # anyone's, as the server last said
        self._swept = False

    def ready(self) -> bool:
        return all(client.service_is_ready() for client in (self._send, self._result, self._cancel))

    def advice(self) -> str:
        watched = self._lease.get_subscription_count()
        return (
            "" if watched else f"{self.name} goes on if the link or the bridge dies; name it to the watchdog"
        )

    async def run(self) -> None:
        self._wanted = goal = uuid.uuid4().bytes
        self._sent.append(goal)
        self._open.add(goal)
        self.feedback, lease = "", asyncio.create_task(self._renew_lease())
        try:
            answer = await _ask(self._send, _ACCEPT_SECONDS, goal_id=_id(goal), goal=self._payload)
            if answer is None or not answer.accepted:
                raise Failed(f"{self.name} {'rejected the goal' if answer else 'did not answer'}")
            if (reply := await self._ending(goal, self.seconds)) is None:
                raise Failed(f"{self.name} did not end in {self.seconds:g} s")
        finally:
            self._wanted = b""
            lease.cancel()
        _judge(self.name, reply.result, reply.status == GoalStatus.STATUS_SUCCEEDED)

    async def _renew_lease(self) -> None:
        while True:
            self._lease.publish(Bool(data=True))
            await asyncio.sleep(2 * watchdog.PERIOD)

    async def _ending(self, goal: bytes, seconds: float) -> Any:
        if reply := await _ask(self._result, seconds, goal_id=_id(goal)):
            self._open.discard(goal)
            self._lease.publish(Bool(data=False))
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
        # A goal that was held up on its way may begin after it has been given up.
        if strays := self._active.intersection(self._sent) - {self._wanted} - self._open:
            self._open |= strays
            self.halt()

    def halt(self) -> None:
        """The first halt cancels anyone's goals, since a bridge that was killed may have left one behind."""
        self._wanted = b""
        if (self._open or not self._swept) and not self.busy:
            self._work = asyncio.create_task(self._cancel_until_ended())

    async def _cancel_until_ended(self) -> None:
        while not self._swept:
            discovered = self._goals.get_publisher_count() > 0
            if reply := await _ask(self._cancel, _REPEAT):
                # A refusal names no goal, so the server's own list must have time to arrive.
                await asyncio.sleep(_REPEAT)
                self._open |= self._active | {bytes(goal.goal_id.uuid) for goal in reply.goals_canceling}
                self._swept = discovered
        while self._open:
            for goal in list(self._open):
                await _ask(self._cancel, _REPEAT, goal_info=GoalInfo(goal_id=_id(goal)))
            await asyncio.gather(*(self._ending(goal, 2 * _REPEAT) for goal in list(self._open)))


def _id(goal: bytes) -> Any:
    return UUID(uuid=list(goal))


def make_skill(options: Mapping[str, Any], resolve: Callable[[str], str]) -> Skill | None:
    kinds: tuple[Any, ...] = (Action, Service, Message)
    skill = next((kind(options, resolve) for kind in kinds if kind.keys[0] in options), None)
    if skill is None and "type" in options:
        raise InputError("a skill needs one of the keys action, service, topic")
    return skill


async def _ask(client: Any, seconds: float, **fields: Any) -> Any:
    return await _reply(client, client.call_async(client.srv_type.Request(**fields)), seconds)


async def _reply(client: Any, future: Any, seconds: float) -> Any:
    """Of a service, or None if it is late."""
    deadline = time.monotonic() + seconds
    try:
        while not future.done() and time.monotonic() < deadline:
            await asyncio.sleep(_POLL)
        return future.result()
    finally:
        client.remove_pending_request(future)


def _judge(name: str, reply: Any, succeeded: bool = True) -> None:
    if not (succeeded and getattr(reply, "success", True)):
        words = next(filter(None, (getattr(reply, field, "") for field in ("message", "error_msg"))), "")
        raise Failed(f"{name} failed: {words!s:.120}" if words else f"{name} failed")

"""Primitives that are the robot's own: a ROS action, a service call or a message."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

from action_msgs.msg import GoalStatus
from action_msgs.srv import CancelGoal
from rclpy.action import ActionClient
from rclpy.node import Node

from cba_aibo_bridge.driver import Failed
from cba_aibo_bridge.drivers.options import POSITIVE, TEXT, record
from cba_aibo_bridge.ros.features import check_topic
from cba_aibo_bridge.ros.interfaces import fill, interface
from cba_core.config.yaml_file import check
from cba_core.errors import about

_POLL, _REPEAT, _ACCEPT_SECONDS, _PROGRESS_SECONDS = 0.02, 0.25, 3.0, 2.0
_SECONDS = POSITIVE | {"maximum": 3600}


class Skill(ABC):
    """Lives on the driver's loop."""

    keys: ClassVar[tuple[str, str, str]]  # of its name, of what it sends, and of its time
    folder, part, seconds = "", "", 0.0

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
    def attach(self, node: Node) -> None: ...

    @abstractmethod
    def ready(self) -> bool: ...

    def complaint(self) -> str:
        return "" if self.ready() else f"nothing takes {self._kind.__name__} on {self.name}"

    @abstractmethod
    async def run(self) -> None: ...

    def halt(self) -> None:  # noqa: B027
        """Only an action can be called back."""


class Message(Skill):
    keys, folder = ("topic", "message", "seconds"), "msg"

    def attach(self, node: Node) -> None:
        self._publisher = node.create_publisher(self._kind, self.name, 1)

    def ready(self) -> bool:
        return self._publisher.get_subscription_count() > 0

    async def run(self) -> None:
        self._publisher.publish(self._payload)
        self._work = asyncio.create_task(asyncio.sleep(self.seconds))
        await asyncio.shield(self._work)


class Service(Skill):
    keys, folder, part, seconds = ("service", "request", "timeout"), "srv", "Request", 10.0

    def attach(self, node: Node) -> None:
        self._client = node.create_client(self._kind, self.name)

    def ready(self) -> bool:
        return self._client.service_is_ready()

    async def run(self) -> None:
        # It is never called again, since it may have acted and only its reply be lost.
        self._work = asyncio.create_task(_reply(self._client.call_async(self._payload), self.seconds))
        reply = await asyncio.shield(self._work)
        if reply is None:
            raise Failed(f"{self.name} did not answer in {self.seconds:g} s")
        _judge(self.name, reply)


class Action(Skill):
    keys, folder, part, seconds = ("action", "goal", "timeout"), "action", "Goal", 60.0
    _handle: Any = None  # of a goal that is not known to have ended
    _sending: Any = None

    def attach(self, node: Node) -> None:
        self._node, self._client = node, ActionClient(node, self._kind, self.name)
        # ActionClient cancels only goals that it knows, and a bridge that was killed has left one behind.
        self._cancel_all = node.create_client(CancelGoal, f"{self.name}/_action/cancel_goal")

    def ready(self) -> bool:
        return self._client.server_is_ready()

    def _on_executor(self, call: Callable[[], Any]) -> Any:
        """ActionClient loses a reply that comes while another thread is still sending."""
        assert self._node.executor
        return self._node.executor.create_task(call)

    async def run(self) -> None:
        send = partial(self._client.send_goal_async, self._payload, self._show_progress)
        self._sending = asyncio.create_task(self._send(self._on_executor(send)))
        if problem := await asyncio.shield(self._sending):
            raise Failed(f"{self.name} {problem}")
        reply = await self._result(self.seconds)
        if reply is None:
            raise Failed(f"{self.name} did not end in {self.seconds:g} s")
        _judge(self.name, reply.result, reply.status == GoalStatus.STATUS_SUCCEEDED)

    async def _send(self, sent: Any) -> str:
        handle = await _reply(await _reply(sent, _ACCEPT_SECONDS), _ACCEPT_SECONDS)
        self._handle = handle if handle and handle.accepted else None
        return "" if self._handle else "rejected the goal" if handle else "did not answer"

    async def _result(self, seconds: float) -> Any:
        asked = await _reply(self._on_executor(self._handle.get_result_async), seconds)
        if reply := await _reply(asked, seconds):
            self._handle = None
        return reply

    def _show_progress(self, message: Any) -> None:
        fields = message.feedback.get_fields_and_field_types()
        values = {name: getattr(message.feedback, name) for name in fields}
        plain = (
            f"{name} {value!s:.40}" for name, value in values.items() if isinstance(value, float | int | str)
        )
        self._node.get_logger().info(
            f"{self.name}: {', '.join(plain)}", throttle_duration_sec=_PROGRESS_SECONDS
        )

    def halt(self) -> None:
        if self._work:
            self._work.cancel()
        # The first goes out now, in case the bridge is about to exit.
        self._work = asyncio.create_task(self._cancel(self._cancel_all.call_async(CancelGoal.Request())))

    async def _cancel(self, call: Any) -> None:
        """Repeated until the server has heard it after any goal of ours, and that goal has ended."""
        late = self._sending and not self._sending.done()
        while True:
            try:
                heard = await _reply(call, _REPEAT)
            finally:
                self._cancel_all.remove_pending_request(call)
            if self._handle:
                await self._result(_REPEAT)
            if heard and not late and not self._handle:
                return
            late = self._sending and not self._sending.done()
            call = self._cancel_all.call_async(CancelGoal.Request())


def make_skill(options: Mapping[str, Any], resolve: Callable[[str], str]) -> Skill | None:
    kinds: tuple[Any, ...] = (Action, Service, Message)
    return next((kind(options, resolve) for kind in kinds if kind.keys[0] in options), None)


async def _reply(future: Any, seconds: float) -> Any:
    """The result of one of rclpy's futures, or None if it is late."""
    deadline = time.monotonic() + seconds
    while future and not future.done() and time.monotonic() < deadline:
        await asyncio.sleep(_POLL)
    return future.result() if future and future.done() else None


def _judge(name: str, reply: Any, succeeded: bool = True) -> None:
    if not (succeeded and getattr(reply, "success", True)):
        words = next(filter(None, (getattr(reply, field, "") for field in ("message", "error_msg"))), "")
        raise Failed(f"{name} failed: {words!s:.120}" if words else f"{name} failed")

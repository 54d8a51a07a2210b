"""The clock by which a robot acts and senses. Watchdogs and heartbeats always use the steady clock."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

from cba_aibo_bridge.timeouts import timeout, timeout_on_demand
from cba_core.robot.simulated_time import SimulatedTime

if TYPE_CHECKING:
    from rclpy.node import Node

_POLL_SECONDS = 0.005


class Alarm(Protocol):
    def cancel(self) -> Any: ...


class RobotClock:
    """The steady clock, which a real robot lives by. Only `now` may be used off the driver's loop."""

    simulated: SimulatedTime | None = None

    def attach(self, node: Node, loop: asyncio.AbstractEventLoop) -> None:
        """Begin to follow the time."""

    def now(self) -> float:
        return time.monotonic()

    @property
    def paused(self) -> bool:
        return self.simulated is not None and self.simulated.paused

    def call_later(self, seconds: float, callback: Callable[[], Any]) -> Alarm:
        return asyncio.get_running_loop().call_later(seconds, callback)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    def timeout(self, seconds: float) -> AbstractAsyncContextManager[Any]:
        return timeout(seconds)


class SimulatorClock(RobotClock):
    """Follows /clock. The robots of one process share it."""

    simulated: SimulatedTime

    def __init__(self) -> None:
        self.simulated = SimulatedTime()
        self._waiting: dict[asyncio.Future[None], float] = {}  # and until when
        self._attached = False

    def attach(self, node: Node, loop: asyncio.AbstractEventLoop) -> None:
        from cba_core.nodes.clock_follower import ClockFollower  # which loads ROS

        if not self._attached:
            self._attached = True
            loop.call_soon_threadsafe(self._follow, ClockFollower(node, self.simulated).poll)

    def _follow(self, poll: Callable[[], None]) -> None:
        poll()
        for future, due in list(self._waiting.items()):
            if due <= self.now() and not future.done():
                future.set_result(None)
            if future.done():
                del self._waiting[future]
        asyncio.get_running_loop().call_later(_POLL_SECONDS, self._follow, poll)

    def now(self) -> float:
        return self.simulated.elapsed

    def _after(self, seconds: float) -> asyncio.Future[None]:
        future = asyncio.get_running_loop().create_future()
        self._waiting[future] = self.now() + seconds
        return future

    def call_later(self, seconds: float, callback: Callable[[], Any]) -> Alarm:
        return _SimulatedAlarm(self._after(seconds), callback)

    async def sleep(self, seconds: float) -> None:
        await self._after(seconds)

    @asynccontextmanager
    async def timeout(self, seconds: float) -> AsyncIterator[None]:
        async with timeout_on_demand() as expire:
            alarm = self.call_later(seconds, expire)
            try:
                yield
            finally:
                alarm.cancel()


class _SimulatedAlarm:
    """A cancel also holds once the time has come, until the callback has run."""

    def __init__(self, due: asyncio.Future[None], callback: Callable[[], Any]) -> None:
        self._due = due
        self._cancelled = False
        due.add_done_callback(partial(self._ring, callback))

    def _ring(self, callback: Callable[[], Any], _: object) -> None:
        if not self._cancelled:
            callback()

    def cancel(self) -> None:
        self._cancelled = True
        self._due.cancel()

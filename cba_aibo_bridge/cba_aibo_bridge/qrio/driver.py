"""A QRIO, or any robot with named primitives and features, behind qrio_server.py."""

import asyncio
import itertools
from collections.abc import Mapping
from typing import Any

from cba_aibo_bridge import qrio_server
from cba_aibo_bridge.driver import Blocked, Failed, LinkError, Setup
from cba_aibo_bridge.qrio import protocol as qrio
from cba_aibo_bridge.transport.tcp import TcpDriver
from cba_core.errors import InputError

_POLL = 0.03


class Qrio(TcpDriver):
    emulator = "cba_aibo_bridge.qrio.emulator:QrioEmulator"
    sensor = "features"
    port = qrio_server.PORT

    def __init__(self, setup: Setup, patience: float = 0.3) -> None:
        super().__init__(setup, patience)
        self._numbers = itertools.count(1)
        self._robot_time = 0

    async def connect(self) -> None:
        await self.open("robot", qrio.parse_reply, self._hear)
        hello, task = await self._ask("hello"), self.setup.task
        if hello.get("version") != qrio_server.VERSION:
            raise LinkError(f"expected protocol version {qrio_server.VERSION}, got {hello.get('version')!r}")
        if task.parameters:
            raise InputError("this protocol carries no values, so its actions can have no parameters")
        for key, needed in (("features", [f.name for f in task.sensed]), ("primitives", task.actions)):
            if missing := [name for name in needed if name not in qrio.field(hello, key, list)]:
                raise LinkError(f"the robot's {key} lack {', '.join(missing)}")

    def _hear(self, reply: dict[str, Any]) -> None:
        self._robot_time = reply["time"]
        self.inbox.put(reply["id"], reply)

    def _tell(self, op: str, **fields: Any) -> int:
        number = next(self._numbers)
        self.send("robot", qrio.request(number, op, **fields))
        return number

    async def _ask(self, op: str, **fields: Any) -> dict[str, Any]:
        reply: dict[str, Any] = await self.inbox.next(self._tell(op, **fields))
        return reply

    async def sample(self) -> None:
        await self.sense(False)

    async def sense(self, may_move: bool) -> Mapping[str, float]:
        features: dict[str, float] = qrio.field(await self._ask("sense"), "features", dict)
        return features

    async def perform(self, action: str) -> None:
        not_after = self._robot_time + round(1000 * (self.patience + 0.1))
        reply = await self._ask("do", primitive=action, not_after=not_after)
        if "error" in reply:
            raise Failed(f"the robot refused: {str(reply['error'])[:120]!r}")
        while qrio.field(status := await self._ask("status"), "busy", bool):
            await asyncio.sleep(_POLL)
        if status.get("cut_short"):
            raise Blocked("the robot stopped by itself")

    def halt(self) -> None:
        self._tell("stop")

    def signal(self, asking: bool) -> None:
        self._tell("signal", asking=asking)

    async def battery(self) -> float | None:
        charge = (await self._ask("status")).get("battery")
        return float(charge) if isinstance(charge, int | float) and 0 <= charge <= 1 else None

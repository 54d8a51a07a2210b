"""The robot's side of the cba robot protocol, which is our own: Sony never published one for QRIO.

Copy this file to the robot, or to the computer that controls it. It needs only Python 3.11. Implement
`Robot`, then call `asyncio.run(serve(MyRobot(), "ADDRESS TO LISTEN ON"))`. The protocol is in
docs/protocols.md. It has no authentication, so keep it on a network of its own.
"""

import asyncio
import json
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

VERSION = 1
PORT = 54100
LEASE = 0.4  # seconds without a request after which the robot stops by itself
LONGEST_PRIMITIVE = 30.0
MOST_LINE_BYTES = 16384


class Robot(Protocol):
    """No method may block, since the lease is watched on the same thread."""

    features: Sequence[str]
    primitives: Sequence[str]

    def sense(self) -> Mapping[str, float]:
        """Every feature, as it is now."""

    def start(self, primitive: str) -> None: ...
    def busy(self) -> bool: ...
    def stop(self) -> None: ...
    def signal(self, asking: bool) -> None: ...

    def battery(self) -> float | None:
        """The charge, from 0 to 1."""


class Server:
    """Serves one robot. Anyone may read; the connection that began a primitive must keep it alive."""

    def __init__(self, robot: Robot, clock: Callable[[], float] = time.monotonic) -> None:
        self._robot, self._clock = robot, clock
        self._owner: object = None
        self._heard = self._deadline = 0.0
        self._cut_short = False

    async def handle(self, reader: asyncio.StreamReader, writer: Any) -> None:
        try:
            while line := await reader.readline():
                writer.write(self.answer(line, writer))
                await writer.drain()
        except (ValueError, OSError):
            pass  # a peer that speaks something else, or has gone
        finally:
            if self._owner is writer:
                self.stop()
            writer.close()

    async def watch(self) -> None:
        try:
            while True:
                self.expire()
                await asyncio.sleep(0.02)
        finally:
            self.stop()

    def expire(self) -> None:
        if self._owner and self._clock() > min(self._heard + LEASE, self._deadline):
            self.stop()

    def stop(self) -> None:
        self._cut_short |= self._robot.busy()
        self._robot.stop()
        self._owner = None

    def answer(self, line: bytes, peer: object) -> bytes:
        """Raises ValueError for a line that is no request."""
        try:
            request = json.loads(line.decode()) if len(line) <= MOST_LINE_BYTES else None
        except RecursionError:
            request = None
        if not isinstance(request, dict) or type(request.get("id")) is not int:
            raise ValueError("not a request")
        self.expire()
        if peer is self._owner:
            self._heard = self._clock()
        reply = self._carry_out(request, peer) | {"id": request["id"], "time": round(1000 * self._clock())}
        return json.dumps(reply).encode() + b"\n"

    def _carry_out(self, request: dict[str, Any], peer: object) -> dict[str, Any]:
        robot = self._robot
        match request:
            case {"op": "hello"}:
                names = {"features": list(robot.features), "primitives": list(robot.primitives)}
                return {"version": VERSION, **names}
            case {"op": "status"}:
                return {"busy": robot.busy(), "cut_short": self._cut_short, "battery": robot.battery()}
            case {"op": "sense"}:
                return {"features": {name: float(value) for name, value in robot.sense().items()}}
            case {"op": "do", "primitive": str(primitive), "not_after": int(not_after)}:
                return self._start(primitive, not_after, peer)
            case {"op": "stop"}:
                self.stop()
                return {}
            case {"op": "signal", "asking": bool(asking)}:
                robot.signal(asking)
                return {}
        return {"error": "unknown or malformed request"}

    def _start(self, primitive: str, not_after: int, peer: object) -> dict[str, Any]:
        if primitive not in self._robot.primitives:
            return {"error": "unknown primitive"}
        if 1000 * self._clock() > not_after:
            return {"error": "the command came too late"}
        if self._robot.busy():
            return {"error": "busy"}
        self._owner, self._cut_short = peer, False
        self._heard, self._deadline = self._clock(), self._clock() + LONGEST_PRIMITIVE
        self._robot.start(primitive)
        return {}


async def serve(robot: Robot, host: str, port: int = PORT) -> None:
    server = Server(robot)
    async with await asyncio.start_server(server.handle, host, port, limit=MOST_LINE_BYTES):
        await server.watch()

"""An emulator's end of a TCP connection, with the faults of a bad network."""

import asyncio
import random
from collections import deque
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, cast

from cba_aibo_bridge.emulators.emulator import DELAY, Emulator, SharedWorld
from cba_aibo_bridge.transport.tcp import LOOPBACK

if TYPE_CHECKING:
    from rclpy.node import Node

Handler = Callable[[asyncio.StreamReader, "Wire"], Awaitable[None]]
_MOST_UNSENT_BYTES, _MOST_LINE_BYTES = 1_000_000, 16384
_SPLIT_GAP = 0.002


class Wire(asyncio.Protocol):
    """To its handler, it is the writer of a stream."""

    def __init__(self, host: "TcpEmulator", service: str, handler: Handler) -> None:
        self.service, self._host, self._handler = service, host, handler
        self._reader = asyncio.StreamReader(limit=_MOST_LINE_BYTES)
        self._loop = asyncio.get_running_loop()
        self._inward: deque[Callable[[], None]] = deque()
        self._outward: deque[Callable[[], None]] = deque()
        self._due = {id(self._inward): 0.0, id(self._outward): 0.0}
        self.cut = host.fault == "half_open"  # nothing gets through any more, not even a close

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        if not self._host.accepts(self.service):
            self._transport.abort()
            return
        self._host.wires.add(self)
        self._task = self._loop.create_task(self._serve())

    async def _serve(self) -> None:
        try:
            await self._handler(self._reader, self)
        except (asyncio.IncompleteReadError, asyncio.LimitOverrunError, ValueError):
            pass  # the peer has gone, or speaks something else
        finally:
            self._host.wires.discard(self)
            self._transport.close()

    def data_received(self, data: bytes) -> None:
        self._carry(self._inward, self._reader.feed_data, data)

    def connection_lost(self, exc: Exception | None) -> None:
        if not self.cut:
            self._queue(self._inward, self._reader.feed_eof, DELAY if self._host.fault == "delay" else 0)

    def write(self, data: bytes) -> None:
        if self._host.fault == "garbage":
            data = self._host.random.randbytes(len(data) + 64) + b"\n"
        self._carry(self._outward, self._send, data)

    def _send(self, data: bytes) -> None:
        if not self._transport.is_closing() and self._transport.get_write_buffer_size() < _MOST_UNSENT_BYTES:
            self._transport.write(data)

    def _carry(self, lane: deque[Callable[[], None]], deliver: Callable[[bytes], None], data: bytes) -> None:
        if self.cut:
            return
        if self._host.fault != "split":
            self._queue(lane, lambda: deliver(data), DELAY if self._host.fault == "delay" else 0)
            return
        at = self._host.random.randint(1, len(data))
        self._queue(lane, lambda: deliver(data[:at]), 0)
        self._queue(lane, lambda: deliver(data[at:]), _SPLIT_GAP)

    def _queue(self, lane: deque[Callable[[], None]], step: Callable[[], None], delay: float) -> None:
        if not lane and not delay:
            step()
            return
        lane.append(step)
        due = self._due[id(lane)] = max(self._due[id(lane)], self._loop.time() + delay)
        self._loop.call_at(due, lambda: lane.popleft()())

    async def drain(self) -> None:
        pass

    def close(self) -> None:
        self._host.wires.discard(self)
        self._transport.close()
        self._task.cancel()


class TcpEmulator(Emulator):
    """Listens on loopback only, on ports that are free."""

    def __init__(self, driver: Any, shared: SharedWorld, on_motion: Callable[[bool], None]) -> None:
        super().__init__(driver, shared, on_motion)
        self.wires: set[Wire] = set()
        self.random = random.Random(f"{driver.setup.seed} {self.robot}")
        self.port = 0
        self._announce: Callable[[int], None] = lambda _: None
        self._servers: list[asyncio.Server] = []

    def attach(self, node: "Node", on_loop: Callable[..., None]) -> None:
        from std_msgs.msg import UInt16

        from cba_core.nodes.qos import LATCHED

        publisher = node.create_publisher(UInt16, f"{self.robot}/emulator/port", LATCHED)
        self._announce = lambda port: publisher.publish(UInt16(data=port))

    def services(self) -> dict[str, tuple[int, Handler]]:
        """Each service's distance from the first one's port, and its handler."""
        raise NotImplementedError

    async def live(self) -> None:
        """What the robot does of its own accord."""
        raise NotImplementedError

    def boot(self) -> None:
        """Lose everything that a power cut would."""

    def accepts(self, service: str) -> bool:
        return self.fault != "reboot"

    def hang_up(self, service: str | None = None) -> None:
        for wire in [wire for wire in self.wires if service in (None, wire.service)]:
            wire.close()

    def inflict(self, fault: str) -> None:
        super().inflict(fault)
        if fault == "half_open":
            for wire in self.wires:
                wire.cut = True
        if fault == "reboot":
            self.hang_up()
            self.boot()

    async def run(self) -> None:
        try:
            while not self.port:
                self.port = await self._listen()
            self._announce(self.port)
            await self.live()
        finally:
            self._close_servers()
            self.hang_up()

    async def _listen(self) -> int:
        loop, first = asyncio.get_running_loop(), 0
        for name, (offset, handler) in self.services().items():
            try:
                factory = lambda name=name, handler=handler: Wire(self, name, handler)  # noqa: E731
                self._servers.append(await loop.create_server(factory, LOOPBACK, first and first + offset))
            except (OSError, OverflowError):
                self._close_servers()
                if not first:
                    raise
                return 0
            first = first or self._servers[0].sockets[0].getsockname()[1]
        return first

    def _close_servers(self) -> None:
        while self._servers:
            self._servers.pop().close()

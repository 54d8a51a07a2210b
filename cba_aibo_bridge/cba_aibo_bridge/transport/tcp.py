"""What the drivers that speak TCP have in common: an address, and channels that fail together."""

import asyncio
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from cba_aibo_bridge.driver import Driver, LinkError, Setup
from cba_aibo_bridge.transport.channel import Channel
from cba_aibo_bridge.transport.framing import Parser
from cba_aibo_bridge.transport.inbox import Inbox
from cba_core.errors import InputError

if TYPE_CHECKING:
    from rclpy.node import Node

LOOPBACK = "127.0.0.1"
_ADDRESS = re.compile(r"(?P<host>[\w-]{1,63}(\.[\w-]{1,63})*)(:(?P<port>[0-9]{1,5}))?", re.ASCII)
_PORTS = range(100, 65500)  # leaves room for the ports that a protocol uses beside its first


class TcpDriver(Driver):
    port = 0  # the protocol's usual one, until the address or the emulator names another

    def __init__(self, setup: Setup, patience: float = 0.3) -> None:
        super().__init__(setup, patience)
        self.inbox = Inbox()
        self._channels: dict[str, Channel] = {}
        if setup.emulated:
            self.host, self.port = LOOPBACK, 0
            return
        match = _ADDRESS.fullmatch(setup.address)
        if not match or int(match["port"] or self.port) not in _PORTS:
            problem = f"got {setup.address!r}" if setup.address else "give it with --address or 'addresses'"
            raise InputError(f"address: expected HOST or HOST:PORT; {problem}")
        self.host, self.port = match["host"].lower(), int(match["port"] or self.port)

    @property
    def target(self) -> str:
        return f"the emulator of {self.setup.robot}" if self.setup.emulated else f"{self.host}:{self.port}"

    def attach(self, node: "Node", loop: asyncio.AbstractEventLoop) -> None:
        if self.setup.emulated:
            from std_msgs.msg import UInt16

            from cba_core.nodes.qos import LATCHED

            topic = f"{self.setup.robot}/emulator/port"
            node.create_subscription(UInt16, topic, self._hear_port, LATCHED)

    def _hear_port(self, message: Any) -> None:
        self.port = message.data

    async def open(self, name: str, parse: Parser, deliver: Callable[[Any], None], offset: int = 0) -> None:
        while not self.port:
            await asyncio.sleep(0.05)
        channel = Channel(parse, deliver, self.inbox.fail)
        try:
            await asyncio.get_running_loop().create_connection(lambda: channel, self.host, self.port + offset)
        except ConnectionRefusedError:
            raise LinkError(f"nothing listens on port {self.port + offset}") from None
        self._channels[name] = channel

    def is_open(self, name: str) -> bool:
        return name in self._channels

    def send(self, name: str, data: bytes) -> None:
        if name in self._channels:
            self._channels[name].send(data)

    def close(self, flush: bool) -> None:
        for channel in self._channels.values():
            channel.close(flush)
        self._channels, self.inbox = {}, Inbox()

"""One TCP connection to a robot."""

import asyncio
import socket
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from cba_aibo_bridge.transport.framing import Framer, Parser, ProtocolError

_RESET_ON_CLOSE = struct.pack("ii", 1, 0)


class Channel(asyncio.Protocol):
    def __init__(self, parse: Parser, deliver: Callable[[Any], None], fail: Callable[[str], None]) -> None:
        self._framer, self._deliver, self._fail = Framer(parse), deliver, fail
        self._transport: asyncio.Transport | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        try:
            for message in self._framer.feed(data):
                self._deliver(message)
        except ProtocolError as error:
            self._fail(str(error))
            if self._transport:
                self._transport.pause_reading()

    def connection_lost(self, exc: Exception | None) -> None:
        self._transport = None
        self._fail("the robot closed the connection")

    def send(self, data: bytes) -> None:
        if self._transport and not self._transport.is_closing():
            self._transport.write(data)

    def close(self, flush: bool) -> None:
        if self._transport is None:
            return
        if flush:
            self._transport.close()
            return
        # After a plain close, the kernel would deliver old commands whenever the network came back.
        with suppress(OSError):
            raw = self._transport.get_extra_info("socket")
            raw.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
        self._transport.abort()

"""Cuts a stream of bytes into messages, however it was split on the way."""

import struct
from collections.abc import Callable, Iterator
from typing import Any

from cba_aibo_bridge.driver import LinkError


class ProtocolError(LinkError):
    """The bytes are not what the protocol allows."""


class _Incomplete(Exception):
    pass


class Cursor:
    """Reads one message from the start of a buffer. Every read has a limit, so a buffer stays small."""

    def __init__(self, buffer: bytearray) -> None:
        self._buffer = buffer
        self.position = 0

    def take(self, size: int, limit: int, what: str) -> bytes:
        if size > limit:
            raise ProtocolError(f"{what} of {size} bytes is past the limit of {limit}")
        if self.position + size > len(self._buffer):
            raise _Incomplete
        self.position += size
        return bytes(self._buffer[self.position - size : self.position])

    def unpack(self, layout: str) -> tuple[Any, ...]:
        size = struct.calcsize(layout)
        return struct.unpack(layout, self.take(size, size, "a record"))

    def until(self, end: bytes, limit: int, what: str) -> bytes:
        found = self._buffer.find(end, self.position, self.position + limit + 1)
        if found >= 0:
            return self.take(found + 1 - self.position, limit + 1, what)[:-1]
        if len(self._buffer) - self.position > limit:
            raise ProtocolError(f"{what} is longer than {limit} bytes")
        raise _Incomplete


Parser = Callable[[Cursor], Any]


class Framer:
    def __init__(self, parse: Parser) -> None:
        self._parse = parse
        self.buffer = bytearray()

    def feed(self, data: bytes) -> Iterator[Any]:
        self.buffer += data
        while self.buffer:
            cursor = Cursor(self.buffer)
            try:
                message = self._parse(cursor)
            except _Incomplete:
                return
            del self.buffer[: cursor.position]
            yield message

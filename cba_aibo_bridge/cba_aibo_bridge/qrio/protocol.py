"""The bridge's side of the cba robot protocol. qrio_server.py is the robot's side."""

import json
from typing import Any

from cba_aibo_bridge.qrio_server import MOST_LINE_BYTES
from cba_aibo_bridge.transport.framing import Cursor, ProtocolError


def request(number: int, op: str, **fields: Any) -> bytes:
    return json.dumps({"id": number, "op": op, **fields}).encode() + b"\n"


def parse_reply(cursor: Cursor) -> dict[str, Any]:
    line = cursor.until(b"\n", MOST_LINE_BYTES, "a line")
    try:
        reply = json.loads(line.decode())
    except (ValueError, RecursionError):
        reply = None
    if not isinstance(reply, dict) or any(type(reply.get(key)) is not int for key in ("id", "time")):
        raise ProtocolError(f"expected a JSON object with whole numbers 'id' and 'time', got {line[:40]!r}")
    return reply


def field(reply: dict[str, Any], key: str, kind: type) -> Any:
    if not isinstance(reply.get(key), kind):
        raise ProtocolError(f"the robot's reply has no {key!r} of the right type: {str(reply)[:120]}")
    return reply[key]

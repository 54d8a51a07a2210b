"""Service calls that never block, and are repeated until they are answered: a reply can be lost."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rclpy.node import Node

from cba_core.nodes.running import every

RETRY_SECONDS = 0.5
_POLL_SECONDS = 0.1


@dataclass(eq=False)
class _Call:
    service: str
    request: Any
    reply: Callable[[Any], None]
    patience: float
    began: float = field(default_factory=time.monotonic)
    sent: float = -math.inf
    attempts: list[Any] = field(default_factory=list)


class Calls:
    """Calls services, and calls again if no reply comes. Use it only for services that are safe to repeat."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._clients: dict[str, Any] = {}
        self._open: list[_Call] = []
        every(node, _POLL_SECONDS, self._retry)

    def connect(self, kind: Any, service: str) -> None:
        """Discovery takes a moment, so do this well before the first call."""
        if service not in self._clients:
            self._clients[service] = self._node.create_client(kind, service)

    def call(
        self, service: str, request: Any, reply: Callable[[Any], None], patience: float = math.inf
    ) -> None:
        """`reply` gets the response, or None once `patience` seconds have passed without one."""
        self._open.append(call := _Call(service, request, reply, patience))
        self._send(call)

    def waited(self, service: str | None = None) -> float | None:
        """Return how long the oldest open call, to this service or to any, has waited."""
        began = (call.began for call in self._open if service in (None, call.service))
        return next((time.monotonic() - moment for moment in began), None)

    def _retry(self) -> None:
        now = time.monotonic()
        for call in list(self._open):
            if now - call.began > call.patience:
                self._finish(call, None)
            elif now - call.sent > RETRY_SECONDS:
                self._send(call)

    def _send(self, call: _Call) -> None:
        client = self._clients[call.service]
        if client.service_is_ready():
            call.sent = time.monotonic()
            call.attempts.append(attempt := client.call_async(call.request))
            attempt.add_done_callback(lambda done: self._finish(call, done.result()))

    def _finish(self, call: _Call, response: Any) -> None:
        if call in self._open:
            self._open.remove(call)
            for attempt in call.attempts:
                self._clients[call.service].remove_pending_request(attempt)
            call.reply(response)

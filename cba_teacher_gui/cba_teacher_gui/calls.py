"""Commands to the teacher node, repeated under one input id until they are answered or too old."""

from __future__ import annotations

import time
import uuid
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from rclpy.node import Node

from cba_msgs.srv import Command, Configure, History, Input, LogSince

SERVICES = {
    **dict.fromkeys(("demonstrate", "correct", "undo", "relabel"), Input),
    **dict.fromkeys(("stop_all", "release", "pause", "resume", "new_episode"), Command),
    "configure": Configure,
    "history": History,
    "log_since": LogSince,
}
RETRY_SECONDS = 0.5
# A command that arrived later than this would move a robot when its teacher no longer expects it.
PATIENCE_SECONDS = 3.0


@dataclass
class _Call:
    verb: str
    request: Any
    reply: Future[Any]
    began: float = field(default_factory=time.monotonic)
    sent: float = float("-inf")
    attempts: list[Any] = field(default_factory=list)


class Calls:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._clients = {verb: node.create_client(kind, f"teacher/{verb}") for verb, kind in SERVICES.items()}
        self._open: list[_Call] = []

    def start(self, verb: str, **fields: Any) -> Future[Any]:
        """Call from any thread. The result is the service's response, or None if none came in time."""
        request = SERVICES[verb].Request(**fields)
        if hasattr(request, "input_id"):
            request.input_id = uuid.uuid4().hex
        call = _Call(verb, request, Future())
        call.reply.set_running_or_notify_cancel()  # a page that closes cannot take its command back
        assert self._node.executor, "the node is not spinning"
        self._node.executor.create_task(self._begin, call)
        return call.reply

    def oldest_stop(self) -> float | None:
        """How many seconds the oldest unconfirmed stop has waited."""
        return next((time.monotonic() - call.began for call in self._open if call.verb == "stop_all"), None)

    def retry(self) -> None:
        now = time.monotonic()
        for call in list(self._open):
            # A stop is never given up: it must hold even if the teacher node comes back much later.
            if now - call.began > PATIENCE_SECONDS and call.verb != "stop_all":
                self._finish(call, None)
            elif now - call.sent > RETRY_SECONDS:
                self._send(call)

    def _begin(self, call: _Call) -> None:
        self._open.append(call)
        self._send(call)

    def _send(self, call: _Call) -> None:
        client = self._clients[call.verb]
        if client.service_is_ready():
            call.sent = time.monotonic()
            attempt = client.call_async(call.request)
            call.attempts.append(attempt)
            attempt.add_done_callback(lambda done: self._finish(call, done.result()))

    def _finish(self, call: _Call, response: Any) -> None:
        if call.reply.done():
            return
        self._open.remove(call)
        for attempt in call.attempts:
            self._clients[call.verb].remove_pending_request(attempt)
        call.reply.set_result(response)

"""Service calls that never block and that survive a lost reply."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node


class Caller:
    """One call at a time to a service that is safe to call again."""

    def __init__(self, node: Node, service_type: Any, name: str, patience: float = 1.0) -> None:
        self.client = node.create_client(service_type, name)
        self._patience = patience
        self._future: Any = None
        self._sent = 0.0

    @property
    def overdue(self) -> bool:
        return time.monotonic() - self._sent > self._patience

    @property
    def free(self) -> bool:
        waiting = self._future is not None and not self._future.done() and not self.overdue
        return not waiting and self.client.service_is_ready()

    def call(self, request: Any, reply: Callable[[Any], None] | None = None) -> None:
        """Give up on the previous call, if it is still open, and make this one."""
        if self._future is not None and not self._future.done():
            self.client.remove_pending_request(self._future)
        self._future, self._sent = self.client.call_async(request), time.monotonic()
        if reply:
            self._future.add_done_callback(lambda future: reply(future.result()))

"""Hands work from another thread to a node's own."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from rclpy.exceptions import InvalidHandle
from rclpy.node import Node


class Inbox:
    """Keeps the order of the jobs, which the executor's own `create_task` does not."""

    def __init__(self, node: Node) -> None:
        self._jobs: deque[Callable[[], None]] = deque()
        self._guard = node.create_guard_condition(self._run)

    def later(self, function: Callable[..., None]) -> Callable[..., None]:
        """Return a function that any thread may call, and that has the node's thread call this one."""

        def put(*arguments: object) -> None:
            self._jobs.append(partial(function, *arguments))
            with suppress(InvalidHandle):  # the node has ended before the thread
                self._guard.trigger()

        return put

    def _run(self) -> None:
        while self._jobs:
            self._jobs.popleft()()

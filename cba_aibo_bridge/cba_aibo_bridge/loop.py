"""An asyncio loop beside a ROS executor."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent import futures
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any

from rclpy.node import Node


class LoopThread:
    """Sockets live on the loop's thread. An error there is raised on the executor's, which ends the node."""

    def __init__(self, node: Node) -> None:
        self.loop = asyncio.new_event_loop()
        self.loop.set_exception_handler(self._on_error)
        self._tasks: list[asyncio.Task[None]] = []
        self._calls: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._wake = node.create_guard_condition(self._drain)
        self._thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self._thread.start()

    def on_loop(self, function: Callable[..., Any], *arguments: Any) -> None:
        self.loop.call_soon_threadsafe(function, *arguments)

    def on_executor(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Calls keep their order, which the executor's own tasks do not."""
        self._calls.put(partial(function, *arguments))
        self._wake.trigger()

    def _drain(self) -> None:
        while not self._calls.empty():
            self._calls.get()()

    def start(self, coroutine: Coroutine[Any, Any, None]) -> None:
        def create() -> None:
            self._tasks.append(self.loop.create_task(coroutine))
            self._tasks[-1].add_done_callback(lambda task: task.cancelled() or task.result())

        self.on_loop(create)

    def _on_error(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        def fail(error: BaseException) -> None:
            raise error

        # A lost connection is its driver's business, even if a cancelled task was the last to hear of it.
        error = context.get("exception")
        if error and ("handle" in context or not isinstance(error, OSError)):
            self.on_executor(fail, error)

    def close(self) -> None:
        """Cancel what was started, and wait for its last words."""

        async def finish() -> None:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

        with suppress(futures.TimeoutError):
            asyncio.run_coroutine_threadsafe(finish(), self.loop).result(timeout=3)
        self.on_loop(self.loop.stop)
        self._thread.join(timeout=3)

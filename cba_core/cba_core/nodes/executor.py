"""Chooses the executor of a process. A session of ordinary size uses only rclpy's public interfaces."""

import inspect
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.executors import Executor, SingleThreadedExecutor
from rclpy.node import Node

from cba_core.nodes.distribution import rclpy_version

ORDINARY_ROBOTS = 20
# The fast executor has been tested with these. Jazzy's wheel 7.1.6 calls itself 7.1.5.
TESTED_RCLPY = ((7, 1, 5), (9, 1, 2))


class OrderedExecutor(SingleThreadedExecutor):
    """Runs plain tasks in the order in which they were made. Some versions of rclpy run the newest first."""

    def __init__(self) -> None:
        super().__init__()
        self._in_order: deque[Callable[[], Any]] = deque()

    def create_task(self, callback: Any, *arguments: Any, **options: Any) -> Any:
        if inspect.iscoroutinefunction(callback) or inspect.iscoroutine(callback):
            return super().create_task(callback, *arguments, **options)
        self._in_order.append(partial(callback, *arguments, **options))
        return super().create_task(self._run_oldest)

    def _run_oldest(self) -> None:
        self._in_order.popleft()()


def executor_for(node: Node, robots: int) -> Executor:
    """`robots` is how many the process has topics for."""
    if robots <= ORDINARY_ROBOTS:
        return OrderedExecutor()
    if rclpy_version() not in TESTED_RCLPY:
        version = ".".join(map(str, rclpy_version()))
        node.get_logger().warning(f"with rclpy {version}, {robots} robots may run slower than real time")
        return OrderedExecutor()
    from cba_core.nodes.fleet_executor import FleetExecutor

    return FleetExecutor()

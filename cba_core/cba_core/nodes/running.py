"""Runs the nodes of one process until it is told to stop."""

import os
import signal
import sys
from collections.abc import Callable, Sequence
from typing import Any

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.experimental.events_executor import EventsExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from cba_core.errors import Failure, InputError
from cba_core.nodes.network import ros_environment

SIGNAL_POLL = 0.05


class Finished(Exception):
    """Raised in a callback to end the process with status 0."""


def every(node: Node, seconds: float, callback: Callable[[], Any]) -> Any:
    """A timer on the steady clock, which runs whatever /clock does."""
    return node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def run_node(make_nodes: Callable[[], Node | Sequence[Node]]) -> None:
    """Spin the nodes. However the process ends, each node's `destroy_node` runs while ROS is still up."""
    stop_signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: stop_signals.append(received))
    for variable, value in ros_environment().items():
        os.environ.setdefault(variable, value)
    # rclpy's own handlers would shut the context down before a last stop command could go out.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)

    def check_signals() -> None:
        if stop_signals:
            raise Finished

    nodes: Sequence[Node] = ()
    # Unlike the wait-set executors, its cost does not grow with the number of robots in the process.
    executor = EventsExecutor()
    status = 0
    try:
        made = make_nodes()
        nodes = [made] if isinstance(made, Node) else made
        every(nodes[0], SIGNAL_POLL, check_signals)
        for node in nodes:
            executor.add_node(node)
        executor.spin()
    except Finished:
        pass
    except (InputError, Failure) as error:
        print(f"cba: {error}", file=sys.stderr)
        status = 2 if isinstance(error, InputError) else 1
    finally:
        executor.shutdown()
        for node in nodes:
            node.destroy_node()
        rclpy.try_shutdown()
    sys.exit(status)

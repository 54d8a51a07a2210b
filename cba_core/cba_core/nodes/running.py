"""Runs the nodes of one process until it is told to stop."""

import gc
import os
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np
import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import Executor
from rclpy.node import Node
from rclpy.service import Service
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import get_rmw_implementation_identifier

from cba_core.errors import USERS_FAULTS, Failure, InputError
from cba_core.nodes.executor import executor_for
from cba_core.nodes.guardian import guard
from cba_core.nodes.network import (
    CONFINED,
    IGNORE_OWN_TOPICS,
    can_be_confined,
    confine,
)
from cba_core.nodes.programs import SUPERVISOR
from cba_core.nodes.reach import environment_for
from cba_core.tuning import collect_seldom

if TYPE_CHECKING:  # It brings in the learning methods, which most nodes never use.
    from cba_core.robot.policy import Worker

SIGNAL_POLL = 0.1  # unless the first node has a `signal_poll`

MakeNodes = Callable[[], Node | Sequence[Node]]


class Finished(Exception):
    """Raised in a callback to end the process with status 0."""


@runtime_checkable
class WindsUp(Protocol):
    """A node that has something to finish after a signal, while its process still spins."""

    def wind_up(self) -> bool:
        """Return whether the process may end now. It is called until it may."""


def every(node: Node, seconds: float, callback: Callable[[], Any]) -> Any:
    """Return a timer on the steady clock, which runs whatever /clock does."""
    return node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def align_timers(nodes: Sequence[Node]) -> None:
    """Start all timers at one moment, so that they share wake-ups. One costs rclpy more than most callbacks do."""
    for node in nodes:
        for timer in node.timers:
            if not timer.is_canceled():
                timer.reset()


def once_soon(node: Node, callback: Callable[[], Any]) -> Callable[[], None]:
    """Return a function that has the callback run after the messages in hand, and once however many ask for it."""
    due = False

    def run() -> None:
        nonlocal due
        due = False
        callback()

    def ask() -> None:
        nonlocal due
        if not due and node.executor:
            due = True
            node.executor.create_task(run)

    return ask


def background(node: Node) -> "Worker":
    """Run jobs one at a time off the executor's thread, and hand their results back on it."""
    jobs: SimpleQueue[tuple[Callable[[], Any], Callable[[Any], None]]] = SimpleQueue()

    def fail(error: BaseException) -> None:
        raise error

    def work() -> None:
        while True:
            job, done = jobs.get()
            try:
                outcome = partial(done, job())
            except USERS_FAULTS as error:
                outcome = partial(fail, error)
            if executor := node.executor:
                executor.create_task(outcome)

    threading.Thread(target=work, daemon=True).start()
    return lambda job, done: jobs.put((job, done))


def _spin_for_ever(executor: Executor, node: Node) -> None:
    while True:
        try:
            executor.spin()
            return
        except RuntimeError as error:
            # rclpy raises when a client dies before its reply is sent. A live client calls again.
            calls = (frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__))
            if Service.send_response.__code__ not in calls:
                raise
            node.get_logger().warning("a caller left before its reply", throttle_duration_sec=10)


@contextmanager
def confinement(context: Any = None) -> Iterator[None]:
    """Make a process's nodes in here. The first opens DDS's sockets, which are seen to before any other exists."""
    if not os.environ.get(CONFINED):
        yield
        return
    if not can_be_confined(rmw := get_rmw_implementation_identifier()):
        raise Failure(f"{rmw} cannot be kept to this computer; unset RMW_IMPLEMENTATION, or open the session")
    quiet: dict[str, Any] = dict.fromkeys(
        ("use_global_arguments", "enable_rosout", "start_parameter_services"), False
    )
    first = Node(f"_cba_{os.getpid()}", context=context, **quiet)
    try:
        confine()
        yield
    finally:
        first.destroy_node()


def run_node(make_nodes: MakeNodes) -> None:
    """The whole of a node's `main`."""
    sys.exit(spin(make_nodes))


def run_fleet_node(make_nodes: MakeNodes) -> None:
    """The same for a process with topics for every robot. It does not hear what it publishes itself."""
    # Each such process may run a user's simulator, which may hang.
    guard(int(os.environ.get(SUPERVISOR, 0)))
    # Or Fast DDS would compare each of its writers with each of its readers.
    os.environ[IGNORE_OWN_TOPICS] = "true"
    sys.exit(spin(make_nodes, for_fleet=True))


def run_front_end(make_nodes: MakeNodes) -> None:
    """The same for a node that joins a session, and needs no session file."""
    sys.exit(spin(make_nodes, front_end=True))


def spin(make_nodes: MakeNodes, for_fleet: bool = False, front_end: bool = False) -> int:
    """Spin, and return an exit status. However that ends, `destroy_node` runs while ROS is still up."""
    stop_signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: stop_signals.append(received))
    try:
        os.environ.update(environment_for(sys.argv, front_end))
    except InputError as error:
        print(f"cba: {error}", file=sys.stderr)
        return 2
    # ROS needs a home for its logs, and a system service is given none.
    os.environ.setdefault("HOME", str(Path.home()))
    # A refit on another thread holds the interpreter for this long each time a callback lets go of it.
    sys.setswitchinterval(0.0005)
    collect_seldom()
    # rclpy formats each goal's id four times for logs that are off. Unaligned, that takes half as long.
    np.set_printoptions(formatter={"int": str})
    # rclpy's own handlers would shut the context down before a last stop command could go out.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)

    def check_signals() -> None:
        if not (stop_signals or os.environ.get(SUPERVISOR, str(os.getppid())) != str(os.getppid())):
            return
        may_end = [node.wind_up() for node in nodes if isinstance(node, WindsUp)]
        if all(may_end):
            raise Finished

    nodes: Sequence[Node] = ()
    executor: Executor | None = None
    status = 0
    try:
        with confinement():
            made = make_nodes()
        nodes = [made] if isinstance(made, Node) else made
        first: Any = nodes[0]
        executor = executor_for(first, len(first.session.robots) if for_fleet else 0)
        every(first, getattr(first, "signal_poll", SIGNAL_POLL), check_signals)
        for node in nodes:
            executor.add_node(node)
        gc.freeze()  # or each full collection would look through every robot's entities
        align_timers(nodes)
        _spin_for_ever(executor, nodes[0])
    except Finished:
        pass
    except (InputError, Failure) as error:
        print(f"cba: {error}", file=sys.stderr)
        status = 2 if isinstance(error, InputError) else 1
    finally:
        # A goal that has only just ended has its reply queued, and rclpy has no public way to drop that.
        warnings.filterwarnings("ignore", "coroutine 'ActionServer._execute_goal' was never awaited")
        if executor:
            executor.shutdown()
        for node in nodes:
            node.destroy_node()
        rclpy.try_shutdown()
    return status

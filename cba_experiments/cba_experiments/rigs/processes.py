"""Real sessions: processes on a ROS domain of their own, and a node to watch them with."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import rclpy
from rclpy.action import ActionServer
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from cba_core.nodes.distribution import has_static_peers
from cba_core.nodes.qos import LATCHED
from cba_core.storage.log import Log
from cba_core.storage.store import Store

CBA = shutil.which("cba", path=Path(sys.executable).parent) or "cba"
EXAMPLES = Path(__file__).parents[3] / "examples"  # of a checkout
PATIENCE = float(os.environ.get("CBA_TEST_PATIENCE", 60))  # seconds


def awaits_release(observation: Any) -> bool:
    """A body ignores a release that was given before it had heard the teacher node, though it may sense by then."""
    return bool(observation.names and observation.held) and "release" in observation.hold


def until(condition: Callable[[], Any], pause: Callable[[], Any] = lambda: time.sleep(0.03)) -> Any:
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        pause()
    return result


@contextmanager
def own_domain() -> Iterator[int]:
    """Yield a ROS domain that no other test is using."""
    for domain in range(50, 90):
        with socket.socket(socket.AF_UNIX) as claim:
            try:
                claim.bind(f"\0cba-tests-{domain}")
            except OSError:
                continue
            yield domain
            return
    raise RuntimeError("no free ROS domain")


def reaching(reach: str = "LOCALHOST") -> dict[str, str]:
    """Return the variables with which a user's own node would be set up. Humble knows no range."""
    older = {} if has_static_peers() else {"ROS_LOCALHOST_ONLY": f"{reach == 'LOCALHOST':d}"}
    return {"ROS_AUTOMATIC_DISCOVERY_RANGE": reach} | older


def environment(domain: int) -> dict[str, str]:
    own = {"ROS_DOMAIN_ID": str(domain)} | reaching()
    return os.environ | own | {"ROS_PYTHON_CHECK_FIELDS": "1", "TERM": "xterm-256color"}


def read_log(folder: Path) -> Log:
    with Store.read(folder) as store:
        return Log(store.entries())


@contextmanager
def started(
    domain: int, *command: object, stop: int = signal.SIGINT, **options: Any
) -> Iterator[subprocess.Popen[str]]:
    process = subprocess.Popen(
        list(map(str, command)), env=environment(domain), stdin=subprocess.DEVNULL, text=True, **options
    )
    try:
        yield process
    finally:
        process.send_signal(stop)
        try:
            process.wait(30)
        finally:
            process.kill()


def run_to_end(domain: int, *arguments: object) -> Any:
    with started(domain, CBA, "run", *arguments, "--json", stdout=subprocess.PIPE) as process:
        output, _ = process.communicate(timeout=230)
    assert process.returncode == 0
    return json.loads(output)


class Probe:
    def __init__(self, node: Any, executor: Any) -> None:
        self.node = node
        self._executor = executor
        self._heard: dict[str, list[Any]] = {}
        self._clients: dict[str, Any] = {}

    def until(self, condition: Callable[[], Any]) -> Any:
        return until(condition, lambda: self._executor.spin_once(0.03))

    def heard(self, kind: Any, topic: str, qos: Any = LATCHED) -> list[Any]:
        """Return every message on a topic so far, in a list that goes on growing."""
        if topic not in self._heard:
            self._heard[topic] = []
            self.node.create_subscription(kind, topic, self._heard[topic].append, qos)
        return self._heard[topic]

    def forget(self, topic: str) -> None:
        """The next to ask subscribes anew, and hears only the nodes that are there by then."""
        self._heard.pop(topic, None)

    def newest(
        self,
        kind: Any,
        topic: str,
        condition: Callable[[Any], Any] = lambda message: True,
        qos: Any = LATCHED,
    ) -> Any:
        heard = self.heard(kind, topic, qos)
        self.until(lambda: heard and condition(heard[-1]))
        return heard[-1]

    def ready(self, kind: Any, name: str) -> bool:
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
        return self._clients[name].service_is_ready()

    def call(self, kind: Any, name: str, **fields: Any) -> Any:
        """Call a service, again if the reply is lost."""
        self.until(lambda: self.ready(kind, name))

        def attempt() -> Any:
            future = self._clients[name].call_async(kind.Request(**fields))
            self._executor.spin_until_future_complete(future, timeout_sec=5)
            return future.result()

        return until(attempt)


@contextmanager
def probe(domain: int, namespace: str = "/cba", reach: str = "LOCALHOST") -> Iterator[Probe]:
    os.environ.update(reaching(reach))
    context = rclpy.Context()
    rclpy.init(context=context, domain_id=domain, signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("probe", namespace=namespace, context=context)
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    try:
        yield Probe(node, executor)
    finally:
        # rclpy leaves these to the garbage collector, and the next test would hear their latched status.
        for server in [one for one in node.waitables if isinstance(one, ActionServer)]:
            server.destroy()
        node.destroy_node()
        context.shutdown()

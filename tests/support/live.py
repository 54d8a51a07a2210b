"""Real sessions for tests: processes on a ROS domain of their own, and a node to watch them with."""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager

import rclpy
from rclpy.action import ActionServer
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from cba_core.nodes.qos import LATCHED
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from support.command import CBA

PATIENCE = float(os.environ.get("CBA_TEST_PATIENCE", 60))  # seconds


def until(condition, pause=lambda: time.sleep(0.03)):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        pause()
    return result


@contextmanager
def own_domain():
    """A ROS domain that no other test is using."""
    for domain in range(50, 90):
        with socket.socket(socket.AF_UNIX) as claim:
            try:
                claim.bind(f"\0cba-tests-{domain}")
            except OSError:
                continue
            yield domain
            return
    raise RuntimeError("no free ROS domain")


def environment(domain):
    own = {"ROS_DOMAIN_ID": str(domain), "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    return os.environ | own | {"ROS_PYTHON_CHECK_FIELDS": "1", "TERM": "xterm-256color"}


def read_log(folder):
    with Store.read(folder) as store:
        return Log(store.entries())


@contextmanager
def started(domain, *command, stop=signal.SIGINT, **options):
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


def run_to_end(domain, *arguments):
    with started(domain, CBA, "run", *arguments, "--json", stdout=subprocess.PIPE) as process:
        output, _ = process.communicate(timeout=230)
    assert process.returncode == 0
    return json.loads(output)


class Probe:
    def __init__(self, node, executor):
        self.node, self._executor, self._heard, self._clients = node, executor, {}, {}

    def until(self, condition):
        return until(condition, lambda: self._executor.spin_once(0.03))

    def heard(self, kind, topic, qos=LATCHED):
        """Every message on a topic so far, in a list that goes on growing."""
        if topic not in self._heard:
            self._heard[topic] = []
            self.node.create_subscription(kind, topic, self._heard[topic].append, qos)
        return self._heard[topic]

    def forget(self, topic):
        """The next to ask subscribes anew, and hears only the nodes that are there by then."""
        self._heard.pop(topic, None)

    def newest(self, kind, topic, condition=lambda message: True, qos=LATCHED):
        heard = self.heard(kind, topic, qos)
        self.until(lambda: heard and condition(heard[-1]))
        return heard[-1]

    def ready(self, kind, name):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
        return self._clients[name].service_is_ready()

    def call(self, kind, name, **fields):
        """Call a service, again if the reply is lost."""
        self.until(lambda: self.ready(kind, name))

        def attempt():
            future = self._clients[name].call_async(kind.Request(**fields))
            self._executor.spin_until_future_complete(future, timeout_sec=5)
            return future.result()

        return until(attempt)


@contextmanager
def probe(domain, namespace="/cba", reach="LOCALHOST"):
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = reach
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

"""What `cba doctor` does on ROS: check the set-up, and host the drivers that it examines."""

import asyncio
import os
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import get_rmw_implementation_identifier

from cba_aibo_bridge.diagnosis import Finding, examine
from cba_aibo_bridge.driver import Driver
from cba_core.config.session import Session
from cba_core.errors import Failure
from cba_core.nodes import distribution
from cba_core.nodes.network import SERVER, discovery_server, is_local, ros_environment
from cba_core.nodes.qos import LATCHED
from cba_core.nodes.running import confinement
from cba_msgs import msg

_ECHO_SECONDS = 5.0


def check_all(session: Session, drivers: Collection[Driver]) -> list[Finding]:
    reach = list(_reach(session))
    os.environ.update(ros_environment(session.network, session.peers))
    try:
        # Two participants, since one hears itself even if discovery is broken.
        with own_node(session.name, session.stamps_by_clock) as node, own_node(session.name) as other:
            return [*reach, *asyncio.run(_check_all(node, other, drivers))]
    except (RuntimeError, Failure) as error:
        return [*reach, Finding("ROS", "start", "failed", str(error))]


@contextmanager
def own_node(namespace: str, use_sim_time: bool = False) -> Iterator[Node]:
    """A node in a context of its own, which reaches as far as the environment says."""
    context, clock = rclpy.Context(), [Parameter("use_sim_time", value=use_sim_time)]
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    try:
        with confinement(context):
            name = f"doctor_{uuid.uuid4().hex[:8]}"
            node = Node(name, context=context, namespace=namespace, parameter_overrides=clock)
        yield node
        node.destroy_node()
    finally:
        context.try_shutdown()


async def _check_all(node: Node, other: Node, drivers: Collection[Driver]) -> list[Finding]:
    for driver in drivers:
        driver.attach(node, asyncio.get_running_loop())
    spinner = asyncio.create_task(_spin(node))
    try:
        parts = await asyncio.gather(_check_echo(node, other), *map(examine, drivers))
    finally:
        spinner.cancel()
    return [finding for part in parts for finding in part]


async def _spin(node: Node) -> None:
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    while True:
        executor.spin_once(timeout_sec=0)
        await asyncio.sleep(0.001)


async def _check_echo(node: Node, other: Node) -> list[Finding]:
    heard: list[object] = []
    publisher = other.create_publisher(msg.Status, f"{node.get_name()}/echo", LATCHED)
    publisher.publish(msg.Status())
    node.create_subscription(msg.Status, "~/echo", heard.append, LATCHED)
    deadline = time.monotonic() + _ECHO_SECONDS
    while not heard and time.monotonic() < deadline:
        await asyncio.sleep(0.05)
    way = f"{get_rmw_implementation_identifier()}, domain {node.context.get_domain_id()}"
    if heard:
        return [
            Finding("ROS", "messages", "ok", f"cba_msgs arrive over {way}, on ROS 2 {distribution.name()}")
        ]
    cause = "; it needs a router: ros2 run rmw_zenoh_cpp rmw_zenohd" * ("zenoh" in way)
    if server := discovery_server():
        cause = f"; the discovery server {server} does not answer. Start it, or unset {SERVER}"
    return [Finding("ROS", "messages", "failed", f"none arrive over {way}{cause}")]


def _reach(session: Session) -> Iterator[Finding]:
    """Say how far the shell's own settings reach, before the session's replace them."""
    server, rmw = discovery_server(), distribution.middleware()
    if is_local(session.network, session.peers):
        reach = "this computer only; a ROS base on another one needs 'network: subnet' or 'peers'"
        own = ros_environment()
        for key in (SERVER, "CYCLONEDDS_URI"):
            if os.environ.get(key) and own.get(key, os.environ[key]) != os.environ[key]:
                why = f"{key} is not used, since the session is local; a robot that needs it is not found"
                yield Finding("ROS", "shell", "warning", why)
    elif server:
        reach = f"through the discovery server {server}, and open to all of its clients"
    elif "zenoh" in rmw:
        reach = "as far as Zenoh's routers reach; 'network' and 'peers' do not limit that"
    elif session.network == "subnet":
        reach = "open to the whole subnet"
    else:
        reach = f"looks for {', '.join(session.peers)}, and is open to any host that names this one"
    yield Finding("ROS", "discovery", "ok", reach)

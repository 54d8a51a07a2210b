"""What `cba doctor` does on ROS: check the set-up, and host the drivers that it examines."""

import asyncio
import os
import time
import uuid
from collections.abc import Collection

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import get_rmw_implementation_identifier

from cba_aibo_bridge.diagnosis import Finding, examine
from cba_aibo_bridge.driver import Driver
from cba_core.config.session import Session
from cba_core.nodes.network import open_addresses, ros_environment
from cba_core.nodes.qos import LATCHED
from cba_msgs import msg

_ECHO_SECONDS = 5.0


def check_all(session: Session, drivers: Collection[Driver]) -> list[Finding]:
    os.environ.update(ros_environment(session.network, session.peers))
    try:
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        clock = [Parameter("use_sim_time", value=session.use_sim_time)]
        node = Node(f"doctor_{uuid.uuid4().hex[:8]}", namespace=session.name, parameter_overrides=clock)
    except RuntimeError as error:
        return [Finding("ROS", "start", "failed", str(error))]
    try:
        return asyncio.run(_check_all(session, node, drivers))
    finally:
        node.destroy_node()
        rclpy.try_shutdown()


async def _check_all(session: Session, node: Node, drivers: Collection[Driver]) -> list[Finding]:
    for driver in drivers:
        driver.attach(node, asyncio.get_running_loop())
    spinner = asyncio.create_task(_spin(node))
    try:
        parts = await asyncio.gather(_check_ros(session, node), *map(examine, drivers))
    finally:
        spinner.cancel()
    return [finding for part in parts for finding in part]


async def _spin(node: Node) -> None:
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while True:
        executor.spin_once(timeout_sec=0)
        await asyncio.sleep(0.001)


async def _check_ros(session: Session, node: Node) -> list[Finding]:
    heard: list[object] = []
    publisher = node.create_publisher(msg.Status, "~/echo", LATCHED)
    publisher.publish(msg.Status())
    node.create_subscription(msg.Status, "~/echo", heard.append, LATCHED)
    deadline = time.monotonic() + _ECHO_SECONDS
    while not heard and time.monotonic() < deadline:
        await asyncio.sleep(0.05)
    middleware = f"{get_rmw_implementation_identifier()}, domain {node.context.get_domain_id()}"
    echo = (
        ("ok", f"cba_msgs arrive over {middleware}")
        if heard
        else ("failed", f"none arrive over {middleware}")
    )
    return [Finding("ROS", "messages", *echo), Finding("ROS", "discovery", *_reach(session))]


def _reach(session: Session) -> tuple[str, str]:
    if session.network == "subnet":
        return "ok", "open to the whole subnet"
    if session.peers:
        return "ok", f"looks for {', '.join(session.peers)}, and is open to any host that names this one"
    if addresses := open_addresses():
        return (
            "warning",
            f"this middleware listens on {', '.join(sorted(addresses))}, so other hosts can reach it",
        )
    return "ok", "this computer only; a ROS base on another one needs 'network: subnet' or 'peers'"

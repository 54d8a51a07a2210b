"""Looks at a running robot, to learn what a session for it must say. It only listens, and reads parameters."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from rcl_interfaces.srv import GetParameters
from rclpy.action import get_action_names_and_types
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import LaserScan
from tf2_msgs.msg import TFMessage

from cba_aibo_bridge import watchdog
from cba_aibo_bridge.ros.frames import yawed
from cba_aibo_bridge.ros.laser import Laser
from cba_aibo_bridge.ros.live import Live
from cba_aibo_bridge.ros.supplier import stamp_of
from cba_aibo_bridge.ros.trees import Trees

_LISTENING_SECONDS, _QUIET_SECONDS = 3.0, 1.0
_TWISTS = ("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped")
_HAZARDS = "irobot_create_msgs/msg/HazardDetectionVector"
_CREATE_TIMEOUT = 0.5  # the Create 3's default for wheels_stop_threshold_sec


@dataclass
class Found:
    """Names are relative to the robot's namespace."""

    cmd_vels: dict[str, bool] = field(default_factory=dict)  # the likeliest first, and whether it is stamped
    timeout: float | None = None
    has_watchdog: bool = False
    lasers: dict[str, dict[str, Any]] = field(default_factory=dict)  # each with `placed` and its `bearings`
    cameras: list[str] = field(default_factory=list)
    odometry: list[str] = field(default_factory=list)
    bumpers: dict[str, str] = field(default_factory=dict)  # and their types
    actions: dict[str, str] = field(default_factory=dict)
    frames: list[str] = field(default_factory=list)
    base_frame: str = ""  # if it has none of the usual names
    simulated_time: bool = False
    elsewhere: list[str] = field(default_factory=list)  # the namespaces of all robots that were seen

    @property
    def stops_itself(self) -> bool:
        return 0.1 <= (self.timeout or 0) <= 0.5


class Survey:
    def __init__(self, node: Node, namespace: str) -> None:
        self._node, self._prefix = node, f"/{namespace.strip('/')}/".replace("//", "/")
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)

    def _wait(self, done: Callable[[], Any], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not done() and time.monotonic() < deadline:
            self._executor.spin_once(0.02)

    def _own(self, listed: list[tuple[str, list[str]]]) -> dict[str, str]:
        """Each name's first type, the shortest names first."""
        names = {
            name.removeprefix(self._prefix): types[0]
            for name, types in listed
            if name.startswith(self._prefix)
        }
        visible = (name for name in names if "/_" not in f"/{name}" and not name.startswith("cba/"))
        return {
            name: names[name] for name in sorted(visible, key=lambda name: (name.count("/"), len(name), name))
        }

    def _await_graph(self, patience: float) -> None:
        """Until something of the robot has turned up, and nothing more for a while."""
        listed = self._node.get_topic_names_and_types
        self._wait(lambda: self._own(listed()).keys() - {"rosout", "parameter_events"}, patience)
        for _ in range(10):
            before = listed()
            self._wait(lambda: False, _QUIET_SECONDS)
            if listed() == before:
                return

    def run(self, patience: float) -> Found:
        self._await_graph(patience)
        everything = self._node.get_topic_names_and_types()
        bases = {name.rpartition("/")[0] or "/" for name, _ in everything if name.endswith("/cmd_vel")}
        found, topics = Found(elsewhere=sorted(bases)), self._own(everything)
        # A base further down with a laser or odometry of its own is another robot.
        others = [name.removesuffix("cmd_vel") for name in topics if name.endswith("/cmd_vel")]
        others = [other for other in others if f"{other}scan" in topics]
        topics = {name: kind for name, kind in topics.items() if not name.startswith(tuple(others))}
        sent = {
            name: kind for name, kind in topics.items() if self._node.count_publishers(self._prefix + name)
        }

        def of_kind(*kinds: str) -> list[str]:
            return [name for name, kind in sent.items() if kind.rpartition("/")[2] in kinds]

        self._find_base(found, topics)
        found.odometry = sorted(of_kind("Odometry"), key=lambda name: name != "odom")
        found.cameras = [n for n in of_kind("Image", "CompressedImage") if "depth" not in n.casefold()]
        found.bumpers = {n: kind for n, kind in sent.items() if kind == _HAZARDS or "bump" in n.casefold()}
        actions = self._own(get_action_names_and_types(self._node))
        found.actions = {name: kind for name, kind in actions.items() if not name.startswith(tuple(others))}
        if found.timeout is None and any(kind.startswith("irobot_create_msgs/") for kind in sent.values()):
            found.timeout = _CREATE_TIMEOUT
        self._listen(found, sorted(of_kind("LaserScan"), key=lambda name: name != "scan"))
        return found

    def _find_base(self, found: Found, topics: dict[str, str]) -> None:
        readers = {
            name: self._node.get_subscriptions_info_by_topic(self._prefix + name)
            for name, kind in topics.items()
            if "cmd_vel" in name and "/watchdog/" not in name and kind in _TWISTS
        }
        readers = {name: infos for name, infos in readers.items() if infos}
        found.cmd_vels = {name: infos[0].topic_type == _TWISTS[1] for name, infos in readers.items()}
        if first := next(iter(readers), ""):
            found.has_watchdog = first + watchdog.BEAT in topics
            # With several readers, there is no telling which of them drives the wheels.
            if len(readers[first]) == 1:
                found.timeout = self._timeout_of(readers[first][0])

    def _timeout_of(self, reader: Any) -> float | None:
        node = f"{reader.node_namespace.rstrip('/')}/{reader.node_name}"
        client = self._node.create_client(GetParameters, f"{node}/get_parameters")
        self._wait(client.service_is_ready, _QUIET_SECONDS)
        for name in ("cmd_vel_timeout", "wheels_stop_threshold_sec") if client.service_is_ready() else ():
            reply = client.call_async(GetParameters.Request(names=[name]))
            self._wait(reply.done, _QUIET_SECONDS)
            if (
                reply.done()
                and (seconds := max((x.double_value for x in reply.result().values), default=0)) > 0
            ):
                return float(seconds)
        return None

    def _listen(self, found: Found, lasers: list[str]) -> None:
        live = Live(lambda topic: topic if topic.startswith("/") else self._prefix + topic)
        options = {"features": {}, "check_stamps": False, "patience": math.inf}
        trees, scans = Trees(self._prefix, options, live), {}

        def hear(name: str, message: Any) -> None:
            for stamped in getattr(message, "transforms", ()):
                trees.hear(name, stamped)
            if name not in trees.topics:
                scans[name.removeprefix(self._prefix)] = message

        kinds = dict.fromkeys(trees.topics, TFMessage) | {self._prefix + name: LaserScan for name in lasers}
        live.attach(self._node, kinds, hear)
        self._wait(lambda: False, _LISTENING_SECONDS)
        found.frames = trees.frames.names
        if not trees.bases:
            found.base_frame = next((name for name in sorted(found.frames, key=len) if "base" in name), "")
        for name in filter(scans.__contains__, lasers):
            frame, laser = scans[name].header.frame_id, Laser()
            mounting = (
                trees.frames.rotation(frame, [found.base_frame])
                if found.base_frame
                else trees.rotation(frame)
            )
            laser.update(scans[name], yawed(0) if mounting is None else mounting)
            covered = [int(x) for x in np.arange(-180, 180, 5) if laser.nearest(x - 2.5, x + 2.5) is not None]
            found.lasers[name] = {"placed": mounting is not None or not found.frames, "bearings": covered}
            found.simulated_time |= 0 < stamp_of(scans[name]) < live.ros_time() / 2
        found.simulated_time &= self._node.count_publishers("/clock") > 0

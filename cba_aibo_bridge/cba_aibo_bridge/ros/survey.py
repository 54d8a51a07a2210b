"""Looks at a running robot, to learn what a session for it must say. It only listens, and reads parameters."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.action import get_action_names_and_types
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from tf2_msgs.msg import TFMessage

from cba_aibo_bridge import watchdog
from cba_aibo_bridge.ros import simulator_survey
from cba_aibo_bridge.ros.command_graph import TWIST, TWIST_STAMPED, CommandGraph, Relay, is_command, node_name
from cba_aibo_bridge.ros.laser import Laser
from cba_aibo_bridge.ros.live import Live
from cba_aibo_bridge.ros.placement import SET_POSE
from cba_aibo_bridge.ros.poses import yawed
from cba_aibo_bridge.ros.supplier import is_simulated, stamp_of
from cba_aibo_bridge.ros.trees import Trees
from cba_core.enums import TextEnum

_LISTENING_SECONDS, _QUIET_SECONDS = 3.0, 1.0
_STARTING_SECONDS = 20.0
_CLOCK_GAP = 5.0  # seconds, within which a stamp is taken to be by /clock
_HAZARDS = "irobot_create_msgs/msg/HazardDetectionVector"
_CREATE_TIMEOUT = 0.5  # the Create 3's default for wheels_stop_threshold_sec


class Kinematics(TextEnum):
    """How a base can move."""

    DIFFERENTIAL = "differential"
    SIDEWAYS = "sideways"  # mecanum or omni wheels
    STEERED = "steered"  # it cannot turn on the spot


# Parameters that only these controllers of ros2_control have.
_KINEMATICS_BY_PARAMETER = {
    **dict.fromkeys(("front_left_wheel_command_joint_name", "wheel_offset"), Kinematics.SIDEWAYS),
    **dict.fromkeys(("steering_joints_names", "front_steering", "steering_joint_name"), Kinematics.STEERED),
}


@dataclass
class Found:
    """Names are relative to the robot's namespace."""

    cmd_vels: dict[str, bool] = field(default_factory=dict)  # the likeliest first, and whether it is stamped
    relays: list[str] = field(default_factory=list)  # the nodes that pass the first of those on, in order
    wheels: str = ""  # the topic on which it then reaches the base
    timeout: float | None = None
    has_watchdog: bool = False
    lasers: dict[str, dict[str, Any]] = field(default_factory=dict)  # each with `placed` and its `bearings`
    cameras: list[str] = field(default_factory=list)
    odometry: list[str] = field(default_factory=list)
    bumpers: dict[str, str] = field(default_factory=dict)  # and their types
    actions: dict[str, str] = field(default_factory=dict)
    frames: list[str] = field(default_factory=list)
    base_frame: str = ""  # if it has none of the usual names
    kinematics: Kinematics = Kinematics.DIFFERENTIAL
    has_clock: bool = False  # something publishes /clock
    stamps_look_simulated: bool = False
    simulated: bool = False  # its messages are stamped by /clock
    placing: str = ""  # the namespace of its simulator's `simulation_interfaces`
    set_pose: str = ""  # Gazebo's own service for that, if it is bridged
    entities: dict[str, list[float]] = field(default_factory=dict)  # of that, each with its x, y and yaw
    resets: dict[str, str] = field(default_factory=dict)  # services, and their types
    elsewhere: list[str] = field(default_factory=list)  # the namespaces of all robots that were seen

    @property
    def why_this_input(self) -> list[str]:
        """Sentences that say why the session does not use the topic that the wheels hear."""
        if not self.relays:
            return []
        return [
            f"Commands go to {next(iter(self.cmd_vels))}, and so through {' and then '.join(self.relays)}.",
            f"The wheels hear {self.wheels}, but commands sent there would go round any lock, joystick and "
            "collision monitor.",
        ]

    @property
    def stops_itself(self) -> bool:
        return 0.1 <= (self.timeout or 0) <= 0.5


class Survey:
    def __init__(self, node: Node, namespace: str) -> None:
        self._node, self._prefix = node, f"/{namespace.strip('/')}/".replace("//", "/")
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._clients: dict[str, Any] = {}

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
        """Until the robot's commands and a sensor have turned up, and nothing more for a while."""
        listed = self._node.get_topic_names_and_types
        self._wait(self._is_in_sight, patience)
        self._wait(lambda: not self._base_is_starting(), _STARTING_SECONDS)
        for _ in range(10):
            before = listed()
            self._wait(lambda: False, _QUIET_SECONDS)
            if listed() == before:
                return

    def _is_in_sight(self) -> bool:
        """A node's subscriptions and its publishers are discovered apart, and at times seconds apart."""
        topics = self._own(self._node.get_topic_names_and_types())
        senses = any(kind.endswith(("LaserScan", "Image")) for kind in topics.values())
        return senses and any(is_command(f"/{name}") for name in topics)

    def _base_is_starting(self) -> bool:
        """Return whether commands are sent that nothing takes yet, as when a watchdog is up before its base."""
        topics = self._own(self._node.get_topic_names_and_types())
        commands = [
            self._prefix + name for name in topics if name.rpartition("/")[2] in ("cmd_vel", "reference")
        ]
        return bool(commands) and not any(map(self._node.count_subscribers, commands))

    def run(self, patience: float) -> Found:
        self._await_graph(patience)
        everything = self._node.get_topic_names_and_types()
        bases = {name.rpartition("/")[0] or "/" for name, _ in everything if name.endswith("/cmd_vel")}
        # A controller's topics lie below its own name.
        bases |= {name.rsplit("/", 2)[0] or "/" for name, kinds in everything if _is_reference(name, kinds)}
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

        self.find_base(found, others)
        found.odometry = sorted(of_kind("Odometry"), key=lambda name: name != "odom")
        found.cameras = [n for n in of_kind("Image", "CompressedImage") if "depth" not in n.casefold()]
        found.bumpers = {n: kind for n, kind in sent.items() if kind == _HAZARDS or "bump" in n.casefold()}
        actions = self._own(get_action_names_and_types(self._node))
        found.actions = {name: kind for name, kind in actions.items() if not name.startswith(tuple(others))}
        self._listen(found, sorted(of_kind("LaserScan"), key=lambda name: name != "scan"))
        if found.simulated:
            services = {name: kinds[0] for name, kinds in self._node.get_service_names_and_types()}
            found.placing = simulator_survey.placing_namespace(services)
            found.entities = simulator_survey.entities(found.placing, self._call) if found.placing else {}
            found.set_pose = next((name for name, kind in services.items() if kind == SET_POSE), "")
            found.resets = simulator_survey.reset_services(services, self._prefix)
        return found

    def find_base(self, found: Found, other_robots: Sequence[str] = ()) -> None:
        """Note where the base takes commands, and whether it stops by itself."""
        listed = self._own(self._node.get_topic_names_and_types())
        topics = {name: kind for name, kind in listed.items() if not name.startswith(tuple(other_robots))}
        graph = CommandGraph(self._node)
        commands = [self._prefix + name for name in topics if is_command(f"/{name}")]
        commands = [topic for topic in commands if topic in graph.readers]
        if not commands:
            return
        wheels = graph.downstream(commands[0])
        route = graph.route(wheels, self._priorities)
        others = [topic for topic in commands if not graph.writers(topic)]
        for topic in (route.topic, *others):
            stamped = graph.readers[topic][0].topic_type == TWIST_STAMPED
            found.cmd_vels[topic.removeprefix(self._prefix)] = stamped
        found.relays = [relay.name for relay in route.relays]
        found.wheels = wheels.removeprefix(self._prefix)
        found.has_watchdog = self._node.count_publishers(route.topic + watchdog.BEAT) > 0
        found.kinematics = self._kinematics([node_name(reader) for reader in graph.readers[wheels]])
        # With several readers, there is no telling which of them drives the wheels.
        if len(graph.readers[wheels]) == 1 and all(map(self._falls_silent, route.relays)):
            found.timeout = self._timeout_of(node_name(graph.readers[wheels][0]), topics)

    def _kinematics(self, bases: Sequence[str]) -> Kinematics:
        for base in bases:
            listed = self._call(ListParameters, f"{base}/list_parameters", ListParameters.Request())
            for name in listed.result.names if listed else ():
                if name in _KINEMATICS_BY_PARAMETER:
                    return _KINEMATICS_BY_PARAMETER[name]
        return Kinematics.DIFFERENTIAL

    def _timeout_of(self, base: str, topics: dict[str, str]) -> float | None:
        for name in ("cmd_vel_timeout", "wheels_stop_threshold_sec", "reference_timeout"):
            seconds = self._parameter(base, name)
            if isinstance(seconds, float) and seconds > 0:
                return seconds
        is_create = any(kind.startswith("irobot_create_msgs/") for kind in topics.values())
        return _CREATE_TIMEOUT if is_create else None

    def _falls_silent(self, relay: Relay) -> bool:
        """Return whether a relay is known to send only when it hears. A smoother repeats its last command."""
        return bool(self._priorities(relay) or self._parameter(relay.name, "cmd_vel_in_topic"))

    def _priorities(self, relay: Relay) -> dict[str, float]:
        """Return the priority of each input of a twist_mux, by the topic's full name."""
        request = ListParameters.Request(prefixes=["topics"])
        listed = self._call(ListParameters, f"{relay.name}/list_parameters", request)
        names = listed.result.names if listed else []
        priorities = {}
        for name in (name.removesuffix(".topic") for name in names if name.endswith(".topic")):
            topic = self._parameter(relay.name, f"{name}.topic")
            priority = self._parameter(relay.name, f"{name}.priority")
            if isinstance(topic, str) and isinstance(priority, int | float):
                namespace = relay.name.rpartition("/")[0]
                priorities[topic if topic.startswith("/") else f"{namespace}/{topic}"] = float(priority)
        return priorities

    def _parameter(self, node: str, name: str) -> str | int | float | None:
        """Ask for one parameter at a time, since a node that lacks any of several gives none."""
        reply = self._call(GetParameters, f"{node}/get_parameters", GetParameters.Request(names=[name]))
        for value in reply.values if reply else ():
            return value.string_value or value.integer_value or value.double_value
        return None

    def _call(self, kind: Any, service: str, request: Any) -> Any:
        if service not in self._clients:
            self._clients[service] = self._node.create_client(kind, service)
            self._wait(self._clients[service].service_is_ready, _QUIET_SECONDS)
        # A reply can be lost just after discovery.
        for _ in range(2 if self._clients[service].service_is_ready() else 0):
            reply = self._clients[service].call_async(request)
            self._wait(reply.done, _QUIET_SECONDS)
            if reply.done():
                return reply.result()
        return None

    def _listen(self, found: Found, lasers: list[str]) -> None:
        live = Live(lambda topic: topic if topic.startswith("/") else self._prefix + topic)
        options = {"features": {}, "check_stamps": False, "patience": math.inf}
        trees = Trees(self._prefix, options, live)
        newest: dict[str, Any] = {}

        def hear(name: str, message: Any) -> None:
            for stamped in getattr(message, "transforms", ()):
                trees.hear(name, stamped)
            newest[name] = message

        kinds = dict.fromkeys(trees.topics, TFMessage) | {self._prefix + name: LaserScan for name in lasers}
        kinds |= {self._prefix + name: Odometry for name in found.odometry[:1]}
        live.attach(self._node, kinds | {"/clock": Clock}, hear)
        self._wait(lambda: False, _LISTENING_SECONDS)
        scans = {name: newest[self._prefix + name] for name in lasers if self._prefix + name in newest}
        found.has_clock = self._node.count_publishers("/clock") > 0
        if stamps := list(filter(None, map(stamp_of, newest.values()))):
            found.stamps_look_simulated = all(map(is_simulated, stamps))
            if clock := getattr(newest.get("/clock"), "clock", None):
                found.simulated = all(abs(stamp - clock.sec) < _CLOCK_GAP for stamp in stamps)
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


def _is_reference(topic: str, kinds: Sequence[str]) -> bool:
    return is_command(topic) and "cmd_vel" not in topic and bool({TWIST, TWIST_STAMPED} & set(kinds))

"""Any ROS base: primitives as `cmd_vel`, features from its topics, and guards that no policy can overrule."""

import asyncio
import math
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import BatteryState, LaserScan
from tf2_msgs.msg import TFMessage

from cba_aibo_bridge.driver import (
    LONGEST_PRIMITIVE,
    Blocked,
    Driver,
    LinkError,
    NoReading,
    Setup,
    check_covers,
)
from cba_aibo_bridge.drivers.inbox import Inbox
from cba_aibo_bridge.drivers.options import FLAG, NUMBER, POSITIVE, TEXT, record, table
from cba_aibo_bridge.ros.features import FIELD, Source, check_topic, feature_source, field_source
from cba_aibo_bridge.ros.frames import Frames, yawed
from cba_aibo_bridge.ros.guard import Obstacle, check_bumper, check_laser
from cba_aibo_bridge.ros.laser import Laser
from cba_aibo_bridge.ros.motors import PERIOD, Motors
from cba_aibo_bridge.watchdog import NEWEST
from cba_core.config.yaml_file import check
from cba_core.errors import InputError, about

STATIC = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_TF_STATIC, _BASE_FRAMES = ("tf_static", "/tf_static"), ["base_link", "base_footprint"]
_STANDSTILL_SECONDS = 3.0
_DEFAULTS: dict[str, Any] = {
    "cmd_vel": "cmd_vel",
    "stamped": False,
    "max_linear": 0.3,
    "max_angular": 1.5,
    "acceleration": 1.0,
    "angular_acceleration": 5.0,
    "settle": 0.1,
    "odometry": "odom",
    "zero_is_far": False,
    "check_stamps": True,
    "battery": "battery_state",
    "patience": 0.45,  # outlasts one lost scan at 5 Hz
    "guard": {},
}
_GUARD: dict[str, Any] = {"scan": "scan", "distance": 0.2, "angle": 70}
_OPTIONS = record(
    "primitives",
    "features",
    primitives=table(
        record(
            "seconds",
            linear=NUMBER,
            angular=NUMBER,
            whole=FLAG,
            seconds=POSITIVE | {"maximum": LONGEST_PRIMITIVE},
        )
    ),
    features=table({"type": "object"}),
    guard=record(scan=TEXT, distance=POSITIVE, angle=POSITIVE | {"maximum": 180})
    | {"type": ["object", "boolean"]},
    bumper=FIELD,
    settle=NUMBER | {"minimum": 0, "maximum": 5},
    laser_yaw=NUMBER,
    cmd_vel_timeout=NUMBER | {"minimum": 2 * PERIOD},
    **dict.fromkeys(("cmd_vel", "odometry", "battery", "base_frame"), TEXT),
    **dict.fromkeys(("stamped", "zero_is_far", "check_stamps"), FLAG),
    **dict.fromkeys(
        ("max_linear", "max_angular", "acceleration", "angular_acceleration", "patience"), POSITIVE
    ),
)


class RosBase(Driver):
    emulator = "cba_aibo_bridge.ros.emulator:BaseEmulator"
    rest = 0.1

    def __init__(self, setup: Setup, **given: Any) -> None:
        check(given, _OPTIONS)
        options: dict[str, Any] = _DEFAULTS | given
        self.options = options
        super().__init__(setup, options["patience"])
        namespace = {"address": setup.address.rstrip("/")} if setup.address.strip("/") else {}
        for key, name in (
            namespace | {key: str(options[key]) for key in ("cmd_vel", "odometry", "battery")}
        ).items():
            with about(key):
                check_topic(name)
        self._check_primitives()
        self.motors, self._frames = Motors(options, setup.speed), Frames()
        self._lasers: dict[str, Laser] = {}
        check_covers("features", "feature", options["features"], (f.name for f in setup.task.sensed))
        self._features: dict[str, Source] = {}
        for feature in setup.task.sensed:
            with about(f"features.{feature.name}"):
                self._features[feature.name] = feature_source(
                    feature, options["features"][feature.name], self._lasers
                )
        guard = options["guard"]
        self._guard: dict[str, Any] = {} if guard is False else _GUARD | ({} if guard is True else guard)
        with about("guard.scan"):
            laser = [Source(check_topic(self._guard["scan"]), LaserScan, bool)] if self._guard else []
        self._lasers = {source.topic: Laser() for source in laser} | self._lasers
        with about("bumper"):
            self.bumper = field_source(options["bumper"], lists=True) if "bumper" in options else None
        self._watched = [*laser, *self._features.values()]
        self._prompt = list(dict.fromkeys(source.topic for source in self._watched if source.max_age is None))
        self.sensor = (self._prompt or [self._watched[0].topic])[0]
        self.topics = self._collect_topics()
        self._inbox = Inbox()
        self._newest: dict[str, tuple[Any, float]] = {}
        self._flaws: dict[str, str] = {}
        self._samples_at_rest, self._speeds = 0, (0.0, 0.0)
        self._surprised = False  # by an obstacle that was not there when the primitive was chosen

    def _check_primitives(self) -> None:
        check_covers("primitives", "action", self.options["primitives"], self.setup.task.actions)
        for action, primitive in self.options["primitives"].items():
            for axis in ("linear", "angular"):
                if abs(primitive.get(axis, 0)) > (limit := self.options[f"max_{axis}"]):
                    raise InputError(
                        f"primitives.{action}.{axis}: {primitive[axis]} is past max_{axis} ({limit})"
                    )

    def _collect_topics(self) -> dict[str, type]:
        topics: dict[str, type] = {self.options["battery"]: BatteryState}
        for source in (*self._watched, *([self.bumper] if self.bumper else [])):
            if topics.setdefault(source.topic, source.kind) is not source.kind:
                raise InputError(f"the topic {source.topic} is given two message types")
        return {self.options["odometry"]: Odometry} | topics

    def resolve(self, topic: str) -> str:
        """An emulated robot's topics are all below the session's namespace, even those written with a /."""
        if self.setup.emulated:
            return f"{self.setup.robot}/emulator/base/{topic.lstrip('/')}"
        namespace = self.setup.address.strip("/")
        return topic if topic.startswith("/") else f"/{namespace}/{topic}" if namespace else f"/{topic}"

    @property
    def target(self) -> str:
        return self.resolve(self.options["cmd_vel"])

    def attach(self, node: Node, loop: asyncio.AbstractEventLoop) -> None:
        self._node = node
        on_loop: Any = loop.call_soon_threadsafe
        self.motors.attach(node, on_loop, self.target)
        for topic, kind in self.topics.items():
            node.create_subscription(
                kind, self.resolve(topic), partial(on_loop, self._receive, topic), NEWEST
            )
        # A robot in a namespace may have a TF tree of its own, or a branch of the common one.
        for topic, qos in (("tf_static", STATIC), ("tf", NEWEST)) if self._lasers else ():
            for name in {self.resolve(topic), self.resolve(f"/{topic}")}:
                node.create_subscription(TFMessage, name, partial(on_loop, self._frames.hear), qos)

    def _receive(self, topic: str, message: Any) -> None:
        if topic == self.options["odometry"] and isinstance(message, Odometry):
            self.motors.hear_odometry(message)
        flaw = self._stamp_flaw(message) if topic in self._prompt else ""
        self._flaws[topic] = flaw or (self._scan(topic, message) if topic in self._lasers else "")
        if self._flaws[topic]:
            return
        if topic == self.sensor:
            self._sampled()
        self._newest[topic] = message, time.monotonic()
        self._inbox.put(topic, message)

    def _sampled(self) -> None:
        self.motors.hear_sensor()
        self._samples_at_rest = self._samples_at_rest + 1 if self.motors.standing else 0

    def _stamp_flaw(self, message: Any) -> str:
        if not self.options["check_stamps"] or not hasattr(message, "header"):
            return ""
        stamp = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
        age = self._node.get_clock().now().nanoseconds / 1e9 - stamp
        # A scan may be stamped with its first ray.
        if not stamp or -self.patience <= age <= self.patience + getattr(message, "scan_time", 0):
            return ""
        when = f"{float(f'{abs(age):.1g}'):g} s in the {'past' if age > 0 else 'future'}"
        return f"is stamped {when}; are the clocks in step?"

    def _scan(self, topic: str, message: Any) -> str:
        """Take a scan, or say why it is as good as none."""
        if not message.ranges or not math.isfinite(message.angle_min + message.angle_increment):
            return "has no rays"
        mounting = self._mounting(message)
        if mounting is None and any(self._node.count_publishers(self.resolve(t)) for t in _TF_STATIC):
            frame = message.header.frame_id
            return f"is in the frame {frame!r}, which TF does not place on the base; set 'base_frame' or 'laser_yaw'"
        self._lasers[topic].update(message, yawed(0) if mounting is None else mounting)
        if not (self._lasers[topic].has_seen or self.options["zero_is_far"]):
            return "has had no valid ray; if the laser works and nothing is in its range, set 'zero_is_far'"
        return "has no valid ray" if self._lasers[topic].blind else ""

    def _mounting(self, scan: Any) -> np.ndarray | None:
        if "laser_yaw" in self.options or not scan.header.frame_id:
            return yawed(self.options.get("laser_yaw", 0))
        bases = [self.options["base_frame"]] if "base_frame" in self.options else _BASE_FRAMES
        return self._frames.rotation(scan.header.frame_id, bases)

    async def connect(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.check(), 5)
            return
        raise LinkError(self.complaint() or "its sensors are too slow")

    def complaint(self) -> str:
        for source in self._watched:
            topic = self.resolve(source.topic)
            if flaw := self._flaws.get(source.topic):
                return f"{topic} {flaw}"
            age = time.monotonic() - self._newest.get(source.topic, (None, -math.inf))[1]
            if age > (source.max_age or 1):
                return f"no fresh {source.kind.__name__} on {topic}"
        # A bumper may speak only when it is pressed, so only its presence can be checked.
        if self.bumper and not self._node.count_publishers(self.resolve(self.bumper.topic)):
            return f"nothing publishes the bumper on {self.resolve(self.bumper.topic)}"
        return self.motors.complaint()

    def advice(self) -> Mapping[str, str]:
        advice = {}
        if not self.motors.has_odometry:
            advice["odometry"] = (
                f"none on {self.resolve(self.options['odometry'])}, so no stop or stall is seen"
            )
        if (timeout := self.options.get("cmd_vel_timeout", 0)) > 0.5:
            advice["time-out"] = f"the base drives on for {timeout} s when its link dies; use the watchdog"
        for topic, laser in self._lasers.items():
            if self._mounting(self._newest[topic][0]) is None:
                advice["mounting"] = f"no TF for {self.resolve(topic)}, so its zero is taken to point ahead"
            if laser.blank > 0.1:
                advice["laser"] = f"{laser.blank:.0%} of its rays have no return; see that this is open space"
        return advice

    async def sample(self) -> None:
        await self._inbox.next(self.sensor)

    async def _next_of_each(self) -> None:
        await asyncio.gather(*map(self._inbox.next, self._prompt))
        if not self._prompt:
            # Every topic is a slow one, so none sets the pace.
            await asyncio.sleep(self.rest)
            self._sampled()

    async def check(self) -> None:
        await self._next_of_each()
        while self.complaint():
            await asyncio.sleep(PERIOD)

    async def sense(self, may_move: bool) -> Mapping[str, float]:
        deadline = time.monotonic() + _STANDSTILL_SECONDS + self.options["settle"]
        await self._next_of_each()
        # The first sample at rest may have been measured, in part, while the base still moved.
        while self._samples_at_rest < 2:
            if time.monotonic() > deadline:
                raise NoReading("the base is told to stand, but its odometry shows it moving")
            await self._next_of_each()
        return self._values()

    async def glance(self) -> Mapping[str, float]:
        await self._next_of_each()
        return self._values()

    def _values(self) -> Mapping[str, float]:
        values = {name: source.read(self._newest[source.topic][0]) for name, source in self._features.items()}
        if blind := [name for name, value in values.items() if value is None]:
            raise NoReading(
                f"{self.resolve(self._features[blind[0]].topic)} holds no valid value for {blind[0]}"
            )
        return values

    def steers(self, action: str) -> bool:
        return not self.options["primitives"][action].get("whole")

    async def perform(self, action: str) -> None:
        primitive = self.options["primitives"][action]
        self._speeds = primitive.get("linear", 0), primitive.get("angular", 0)
        check = partial(self._check_guards, *self._speeds)
        self._surprised = False
        check()
        try:
            await self.motors.drive(*self._speeds, primitive["seconds"], check)
        except Obstacle:
            # The policy has yet to decide on this very scan, and may turn away. The base stands meanwhile.
            self._surprised = True
            self.halt()
            await asyncio.sleep(self.patience if self.steers(action) else 0)
            raise

    def unblocked(self) -> bool:
        if self._surprised:
            return True
        try:
            self._check_guards(*self._speeds)
        except Blocked:
            return False
        return not self.motors.has_stalled

    def _check_guards(self, linear: float, angular: float) -> None:
        if self.bumper and self.bumper.topic in self._newest:
            check_bumper(self.bumper.read(self._newest[self.bumper.topic][0]), linear, angular)
        if self._guard:
            check_laser(self._lasers[self._guard["scan"]], self._guard, self.patience, linear, angular)

    async def brake(self) -> None:
        await self.motors.brake()

    def halt(self) -> None:
        self._samples_at_rest = 0
        self.motors.halt()

    def forget(self) -> None:
        for laser in self._lasers.values():
            laser.forget()

    async def battery(self) -> float | None:
        try:
            state = await asyncio.wait_for(self._inbox.next(self.options["battery"]), 1.5)
        except TimeoutError:
            return None
        # The message asks for 0 to 1, but some bases send per cent.
        charge = state.percentage / 100 if state.percentage > 1.5 else state.percentage
        return min(charge, 1.0) if charge >= 0 else None

    def close(self, flush: bool) -> None:
        """There is nothing to hang up, and a stop must go on being repeated."""

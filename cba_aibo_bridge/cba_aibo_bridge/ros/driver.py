"""Any ROS base: primitives as `cmd_vel`, features from its topics, and guards that no policy can overrule."""

import asyncio
import math
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import BatteryState, LaserScan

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
from cba_aibo_bridge.ros.laser import Scan
from cba_core.config.yaml_file import check
from cba_core.errors import InputError, about

# A best-effort subscription hears reliable and best-effort publishers alike.
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
# A command that could not be delivered in time is never delivered.
_COMMANDS = QoSProfile(depth=1, lifespan=Duration(seconds=0.3))
_COMMAND_PERIOD, _STOP_REPEATS = 0.05, 6
_DEFAULTS: dict[str, Any] = {
    "cmd_vel": "cmd_vel",
    "stamped": False,
    "max_linear": 0.3,
    "max_angular": 1.5,
    "settle": 0.1,
    "laser_yaw": 0.0,
    "zero_is_far": False,
    "check_stamps": True,
    "battery": "battery_state",
    "patience": 0.3,
    "guard": {},
}
_GUARD: dict[str, Any] = {"scan": "scan", "distance": 0.2, "angle": 70}
_OPTIONS = record(
    "primitives",
    "features",
    primitives=table(
        record("seconds", linear=NUMBER, angular=NUMBER, seconds=POSITIVE | {"maximum": LONGEST_PRIMITIVE})
    ),
    features=table({"type": "object"}),
    guard=record(scan=TEXT, distance=POSITIVE, angle=POSITIVE | {"maximum": 180})
    | {"type": ["object", "boolean"]},
    bumper=FIELD,
    settle=NUMBER | {"minimum": 0, "maximum": 5},
    laser_yaw=NUMBER,
    **dict.fromkeys(("cmd_vel", "battery"), TEXT),
    **dict.fromkeys(("stamped", "zero_is_far", "check_stamps"), FLAG),
    **dict.fromkeys(("max_linear", "max_angular", "patience"), POSITIVE),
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
        for key, name in (namespace | {key: str(options[key]) for key in ("cmd_vel", "battery")}).items():
            with about(key):
                check_topic(name)
        self._check_primitives()
        self._scan = partial(Scan, yaw=options["laser_yaw"], zero_is_far=options["zero_is_far"])
        check_covers("features", "feature", options["features"], (f.name for f in setup.task.sensed))
        self._features: dict[str, Source] = {}
        for feature in setup.task.sensed:
            with about(f"features.{feature.name}"):
                self._features[feature.name] = feature_source(
                    feature, options["features"][feature.name], self._scan
                )
        guard = options["guard"]
        self._guard: dict[str, Any] = {} if guard is False else _GUARD | ({} if guard is True else guard)
        with about("guard.scan"):
            laser = [Source(check_topic(self._guard["scan"]), LaserScan, self._scan)] if self._guard else []
        with about("bumper"):
            self.bumper = field_source(options["bumper"], lists=True) if "bumper" in options else None
        self._watched = [*laser, *self._features.values()]
        self._prompt = list(dict.fromkeys(source.topic for source in self._watched if source.max_age is None))
        self.sensor = self._watched[0].topic
        self.topics = self._collect_topics()
        self._inbox = Inbox()
        self._newest: dict[str, tuple[Any, float]] = {}
        self._flaws: dict[str, str] = {}
        self._stops: list[asyncio.TimerHandle] = []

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
        return topics

    def resolve(self, topic: str) -> str:
        """An emulated robot's topics are all below the session's namespace, even those written with a /."""
        if self.setup.emulated:
            return f"{self.setup.robot}/emulator/base/{topic.lstrip('/')}"
        namespace = self.setup.address.strip("/")
        return topic if topic.startswith("/") else f"/{namespace}/{topic}" if namespace else f"/{topic}"

    @property
    def target(self) -> str:
        return self.resolve(self.options["cmd_vel"])

    @property
    def command_type(self) -> type:
        return TwistStamped if self.options["stamped"] else Twist

    def attach(self, node: Node, loop: asyncio.AbstractEventLoop) -> None:
        self._node, self._loop = node, loop
        self._publisher = node.create_publisher(self.command_type, self.target, _COMMANDS)
        for topic, kind in self.topics.items():
            node.create_subscription(kind, self.resolve(topic), partial(self._receive, topic), NEWEST)

    def _receive(self, topic: str, message: Any) -> None:
        self._flaws[topic] = self._flaw(message) if topic in self._prompt else ""
        if not self._flaws[topic]:
            self._newest[topic] = message, time.monotonic()
            self._loop.call_soon_threadsafe(self._inbox.put, topic, message)

    def _flaw(self, message: Any) -> str:
        """Why a message is as good as none."""
        if isinstance(message, LaserScan) and self._scan(message).nearest(0, 360) is None:
            return "has no valid ray"
        if not self.options["check_stamps"] or not hasattr(message, "header"):
            return ""
        stamp = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
        # A scan is stamped with its first ray.
        age = self._node.get_clock().now().nanoseconds / 1e9 - stamp - getattr(message, "scan_time", 0)
        late = stamp and not age <= self.patience
        return f"is stamped {float(f'{age:.1g}'):g} s in the past; are the clocks in step?" if late else ""

    async def connect(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.check(), 5)
            return
        raise LinkError(self._complaint() or "its sensors are too slow")

    def _complaint(self) -> str:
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
        if not self._publisher.get_subscription_count():
            return f"nothing subscribes to it as {self.command_type.__name__}; is 'stamped' right?"
        return ""

    async def sample(self) -> None:
        await self._inbox.next(self.sensor)

    async def _next_of_each(self) -> None:
        await asyncio.gather(*map(self._inbox.next, self._prompt))

    async def check(self) -> None:
        await self._next_of_each()
        while self._complaint():
            await asyncio.sleep(_COMMAND_PERIOD)

    async def sense(self, may_move: bool) -> Mapping[str, float]:
        await self.pause(self.options["settle"])
        # The first message may have been measured, in part, while the base still moved.
        await self._next_of_each()
        await self._next_of_each()
        values = {name: source.read(self._newest[source.topic][0]) for name, source in self._features.items()}
        if blind := [name for name, value in values.items() if value is None]:
            raise NoReading(
                f"{self.resolve(self._features[blind[0]].topic)} holds no valid value for {blind[0]}"
            )
        return values

    async def perform(self, action: str) -> None:
        primitive = self.options["primitives"][action]
        linear, angular = primitive.get("linear", 0), primitive.get("angular", 0)
        self._cancel_stops()
        end = time.monotonic() + primitive["seconds"] / self.setup.speed
        while (left := end - time.monotonic()) > 0:
            self._check_guards(linear, angular)
            self._command(linear, angular)
            await asyncio.sleep(min(left, _COMMAND_PERIOD / max(self.setup.speed / 3, 1)))

    def _check_guards(self, linear: float, angular: float) -> None:
        # Backing away is the one motion that a pressed bumper allows.
        if self.bumper and self.bumper.topic in self._newest and (linear > 0 or (angular and not linear)):
            pressed = self.bumper.read(self._newest[self.bumper.topic][0])
            if pressed is None or pressed:
                raise Blocked("the bumper is pressed")
        if self._guard and linear:
            ahead, half = (0 if linear > 0 else 180), self._guard["angle"] / 2
            nearest = self._scan(self._newest[self._guard["scan"]][0]).nearest(ahead - half, ahead + half)
            if nearest is None:
                raise Blocked("the laser has no valid ray in that direction")
            # The base travels on until the next scan has come.
            if nearest < self._guard["distance"] + abs(linear) * self.patience:
                raise Blocked("the laser sees an obstacle")

    def _command(self, linear: float, angular: float) -> None:
        message = twist = Twist()
        twist.linear.x, twist.angular.z = float(linear), float(angular)
        if self.options["stamped"]:
            message = TwistStamped(twist=twist)
            message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)

    def halt(self) -> None:
        """A base may subscribe best-effort, so the stop is repeated."""
        self._cancel_stops()
        self._command(0, 0)
        delays = (_COMMAND_PERIOD * repeat for repeat in range(1, _STOP_REPEATS))
        self._stops = [self._loop.call_later(delay, self._command, 0, 0) for delay in delays]

    def _cancel_stops(self) -> None:
        for stop in self._stops:
            stop.cancel()

    async def battery(self) -> float | None:
        try:
            state = await asyncio.wait_for(self._inbox.next(self.options["battery"]), 1.5)
        except TimeoutError:
            return None
        # The message asks for 0 to 1, but some bases send per cent.
        charge = state.percentage / 100 if state.percentage > 1.5 else state.percentage
        return min(charge, 1.0) if charge >= 0 else None

    def close(self, flush: bool) -> None:
        self._cancel_stops()

"""Any ROS robot: `cmd_vel` or skills as primitives, features from topics, and guards that no policy overrules."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import BatteryState, CompressedImage, Image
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
from cba_aibo_bridge.option_schemas import FLAG, NUMBER, POSITIVE, TEXT, record, table
from cba_aibo_bridge.ros.features import FIELD, check_topic, field_source
from cba_aibo_bridge.ros.guard import Obstacle, check_bumper, check_laser
from cba_aibo_bridge.ros.motors import PERIOD, Motors
from cba_aibo_bridge.ros.recording import Playback
from cba_aibo_bridge.ros.sensors import Sensors
from cba_aibo_bridge.ros.skills import Skill, make_skill
from cba_aibo_bridge.ros.subscription import subscribe_as_offered
from cba_aibo_bridge.transport.inbox import Inbox
from cba_aibo_bridge.watchdog import NEWEST
from cba_core.config.yaml_file import check
from cba_core.errors import InputError, about
from cba_core.storage.bags import Bag
from cba_core.task import Task
from cba_core.values import State

STATIC = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_MOVING_FRAMES = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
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
_SPEEDS = record(
    "seconds", linear=NUMBER, angular=NUMBER, whole=FLAG, seconds=POSITIVE | {"maximum": LONGEST_PRIMITIVE}
)
_OPTIONS = record(
    "primitives",
    "features",
    primitives=table({"type": "object"}),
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
        self.skills: dict[str, Skill] = {}
        self._check_primitives()
        self._wheeled = any(
            move.get("linear") or move.get("angular") for move in options["primitives"].values()
        )
        self.motors = Motors(options, setup.speed)
        guard = self._wheeled and options["guard"]
        self._guard: dict[str, Any] = {} if guard is False else _GUARD | ({} if guard is True else guard)
        self._sensors = Sensors(
            setup, options, self.resolve, self._has_tf, time.monotonic, self._guard.get("scan")
        )
        with about("bumper"):
            self.bumper = field_source(options["bumper"], lists=True) if "bumper" in options else None
        self._prompt = list(dict.fromkeys(s.topic for s in self._sensors.sources if s.max_age is None))
        self.sensor = self._prompt[0] if self._prompt else "its features"
        self.topics = self._collect_topics()
        self._inbox = Inbox()
        self._running: tuple[Skill, float] | None = None  # and since when
        self._samples_at_rest, self._speeds = 0, (0.0, 0.0)
        self._surprised = False  # by an obstacle that was not there when the primitive was chosen

    def _check_primitives(self) -> None:
        check_covers("primitives", "action", self.options["primitives"], self.setup.task.actions)
        for action, primitive in self.options["primitives"].items():
            with about(f"primitives.{action}"):
                if skill := make_skill(primitive, self.resolve):
                    self.skills[action] = skill
                    continue
            check({"primitives": {action: primitive}}, record(primitives=table(_SPEEDS)))
            for axis in ("linear", "angular"):
                if abs(primitive.get(axis, 0)) > (limit := self.options[f"max_{axis}"]):
                    raise InputError(
                        f"primitives.{action}.{axis}: {primitive[axis]} is past max_{axis} ({limit})"
                    )

    def _collect_topics(self) -> dict[str, type]:
        topics: dict[str, type] = {self.options["battery"]: BatteryState}
        for source in (*self._sensors.sources, *([self.bumper] if self.bumper else [])):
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
        skills = () if self._wheeled else self.skills.values()
        return next((skill.name for skill in skills), self.resolve(self.options["cmd_vel"]))

    @classmethod
    def read_bag(
        cls, bag: Bag, task: Task, address: str, options: Mapping[str, Any], counts: Counter[str]
    ) -> Iterator[tuple[State, str]]:
        driver = cls(Setup("", task, address=address), **{str(key): value for key, value in options.items()})
        return Playback(bag, driver.setup, driver.options, driver.resolve).lessons(counts)

    def attach(self, node: Node, loop: asyncio.AbstractEventLoop) -> None:
        self._node = node
        on_loop: Any = loop.call_soon_threadsafe
        if self._wheeled:
            self.motors.attach(node, on_loop, self.target)
        for skill in self.skills.values():
            skill.attach(node, on_loop)
        for topic, kind in self.topics.items():
            subscription = kind, self.resolve(topic), partial(on_loop, self._receive, topic)
            if kind in (Image, CompressedImage):
                subscribe_as_offered(node, *subscription)
            else:
                node.create_subscription(*subscription, NEWEST)
        # A robot in a namespace may have a TF tree of its own, or a branch of the common one.
        for topic, qos in (("tf_static", STATIC), ("tf", _MOVING_FRAMES)) if self._sensors.uses_tf else ():
            hear = partial(self._sensors.frames.hear, static=qos is STATIC, age=self._age)
            for name in {self.resolve(topic), self.resolve(f"/{topic}")}:
                node.create_subscription(TFMessage, name, partial(on_loop, hear), qos)

    def _has_tf(self) -> bool:
        return any(self._node.count_publishers(self.resolve(topic)) for topic in ("tf_static", "/tf_static"))

    def _receive(self, topic: str, message: Any) -> None:
        if topic == self.options["odometry"] and isinstance(message, Odometry):
            self.motors.hear_odometry(message)
        if self._sensors.hear(topic, message, self._stamp_flaw(message) if topic in self._prompt else ""):
            if topic == self.sensor:
                self._sampled()
            self._inbox.put(topic, message)

    def _sampled(self) -> None:
        self.motors.hear_sensor()
        resting = not self._busy_skill() and (self.motors.standing or not self._wheeled)
        self._samples_at_rest = self._samples_at_rest + 1 if resting else 0

    def _busy_skill(self) -> str:
        return next((f"{skill.name} has yet to end" for skill in self.skills.values() if skill.busy), "")

    def _age(self, message: Any) -> float:
        """By its stamp; 0 if that is not to be checked."""
        if not self.options["check_stamps"] or not hasattr(message, "header"):
            return 0.0
        stamp = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
        return float(stamp and self._node.get_clock().now().nanoseconds / 1e9 - stamp)

    def _stamp_flaw(self, message: Any) -> str:
        # A scan may be stamped with its first ray.
        if -self.patience <= (age := self._age(message)) <= self.patience + getattr(message, "scan_time", 0):
            return ""
        when = f"{float(f'{abs(age):.1g}'):g} s in the {'past' if age > 0 else 'future'}"
        return f"is stamped {when}; are the clocks in step?"

    async def connect(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.check(), 5)
            return
        raise LinkError(self.complaint() or "its sensors are too slow")

    def complaint(self) -> str:
        if complaint := self._sensors.complaint():
            return complaint
        # A bumper may speak only when it is pressed, so only its presence can be checked.
        if self.bumper and not self._node.count_publishers(self.resolve(self.bumper.topic)):
            return f"nothing publishes the bumper on {self.resolve(self.bumper.topic)}"
        parts: list[Any] = [self.motors] if self._wheeled else []
        return next(filter(None, (part.complaint() for part in (*parts, *self.skills.values()))), "")

    def advice(self) -> Mapping[str, str]:
        advice = {}
        if self._wheeled and not self.motors.has_odometry:
            advice["odometry"] = (
                f"none on {self.resolve(self.options['odometry'])}, so no stop or stall is seen"
            )
        if (timeout := self.options.get("cmd_vel_timeout", 0)) > 0.5:
            advice["time-out"] = f"the base drives on for {timeout} s when its link dies; use the watchdog"
        if warnings := dict.fromkeys(filter(None, (skill.advice() for skill in self.skills.values()))):
            advice["skills"] = "; ".join(warnings)
        return advice | self._sensors.advice()

    async def sample(self) -> None:
        await (self._inbox.next(self.sensor) if self._prompt else self._next_of_each())

    async def _next_of_each(self) -> None:
        await asyncio.gather(*map(self._inbox.next, self._prompt))
        if not self._prompt:
            # No topic sets the pace.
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
                raise NoReading(
                    self._busy_skill() or "the base is told to stand, but its odometry shows it moving"
                )
            await self._next_of_each()
        return self._sensors.values()

    async def glance(self) -> Mapping[str, float]:
        await self._next_of_each()
        return self._sensors.values()

    def steers(self, action: str) -> bool:
        return self._wheeled and not (
            action in self.skills or self.options["primitives"][action].get("whole")
        )

    def time_limit(self, action: str) -> float:
        return super().time_limit(action) + (self.skills[action].seconds if action in self.skills else 0)

    def progress(self) -> str:
        if self._running is None:
            return ""
        skill, began = self._running
        return ", ".join(filter(None, (f"{time.monotonic() - began:.0f} s", skill.feedback)))

    async def perform(self, action: str) -> None:
        primitive = self.options["primitives"][action]
        if action in self.skills:
            await self.motors.hand_over()
            self._running = self.skills[action], time.monotonic()
            return await self.skills[action].run()
        if not self._wheeled:
            return await self.pause(primitive["seconds"])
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
        if self.bumper and self.bumper.topic in self._sensors.newest:
            check_bumper(self.bumper.read(self._sensors.newest[self.bumper.topic][0]), linear, angular)
        if self._guard:
            check_laser(
                self._sensors.lasers[self._guard["scan"]], self._guard, self.patience, linear, angular
            )

    async def brake(self) -> None:
        await self.motors.brake()

    def halt(self) -> None:
        self._samples_at_rest, self._running = 0, None
        if self._wheeled:
            self.motors.halt()
        for skill in self.skills.values():
            skill.halt()

    def forget(self) -> None:
        for laser in self._sensors.lasers.values():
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

"""A differential-drive base with the worst habits of real ones, on the topics that its driver's options name.

Like a TurtleBot3, it keeps its last speed for ever, and its 5 Hz laser sends 0 for too far and too near alike.
Like a TurtleBot 4's, that laser is mounted sideways. The watchdog runs on it, unless the session states a time-out.
"""

import asyncio
import math
import random
import time
from array import array
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from geometry_msgs.msg import TransformStamped, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import BatteryState, LaserScan
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from cba_aibo_bridge.emulators.emulator import BATTERY, DELAY, Emulator, SharedWorld
from cba_aibo_bridge.ros.driver import RosBase
from cba_aibo_bridge.ros.live import STATIC
from cba_aibo_bridge.watchdog import BEAT, COMMAND, NEWEST, PERIOD, Watchdog
from cba_core.errors import InputError
from cba_core.task.moves import Speeds
from cba_sim.walls import Walls
from cba_sim.walls.room import RAYS

_SCAN_PERIOD, _LOST_SCAN = 0.2, 25  # one scan in so many is lost
_RANGE = (0.12, 3.5)
_DROPOUTS = 0.02  # the share of rays that come back as zero or NaN
_ACCELERATION, _STEP = np.array([2.5, 8.0, 2.5]), 0.05  # m/s² and rad/s²; seconds
_SILENT = ("half_open", "reboot")


class BaseEmulator(Emulator):
    domain, domain_class = "walls", Walls

    def __init__(self, driver: RosBase, shared: SharedWorld, on_motion: Callable[[bool], None]) -> None:
        super().__init__(driver, shared, on_motion)
        self._driver, self._watchdog = driver, Watchdog(self._obey)
        self._yaw = round(driver.options.get("laser_yaw", 90))
        self._wanted, self._velocity, self._ranges = np.zeros(3), np.zeros(3), array("f")
        self._commanded = self._rolled = time.monotonic()
        self._rng = np.random.default_rng(random.Random(f"{driver.setup.seed} {self.robot}").getrandbits(32))

    @classmethod
    def check(cls, driver: Any) -> None:
        if driver.skills:
            raise InputError("body: skills are not emulated; run their servers, and use 'body: hardware'")
        super().check(driver)

    def attach(self, node: Node, on_loop: Callable[..., None]) -> None:
        driver, self._ros_clock = self._driver, node.get_clock()
        self._topics = {name: kind for name, kind in driver.topics.items() if kind is not TFMessage}
        self._publishers = {
            name: node.create_publisher(kind, name, NEWEST) for name, kind in self._topics.items()
        }
        carry = partial(on_loop, self._carry)
        node.create_subscription(driver.motors.kind, driver.target, partial(carry, self._hear), 10)
        node.create_subscription(
            TwistStamped, driver.target + COMMAND, partial(carry, self._watchdog.hear), NEWEST
        )
        self._beats = node.create_publisher(Header, driver.target + BEAT, NEWEST)
        base = Header(frame_id=driver.options.get("base_frame", "base_link"))
        mounting, half = TransformStamped(header=base, child_frame_id="laser"), math.radians(self._yaw) / 2
        mounting.transform.rotation.z, mounting.transform.rotation.w = math.sin(half), math.cos(half)
        node.create_publisher(
            TFMessage, driver.resolve(driver.options.get("tf", "tf") + "_static"), STATIC
        ).publish(TFMessage(transforms=[mounting]))

    def _carry(self, deliver: Callable[[Any], None], message: Any) -> None:
        if self.fault == "delay":
            asyncio.get_running_loop().call_later(DELAY, deliver, message)
        elif self.fault not in _SILENT:
            deliver(message)

    def _hear(self, message: Any) -> None:
        self._obey(getattr(message, "twist", message))
        if not self._wanted.any():
            self.on_stop()

    def _obey(self, twist: Any) -> None:
        self._roll()
        self._wanted, self._commanded = (
            np.array([twist.linear.x, twist.angular.z, twist.linear.y]),
            time.monotonic(),
        )

    def _roll(self) -> None:
        now = time.monotonic()
        left, self._rolled = (now - self._rolled) * self.shared.speed, now
        if self.fault == "reboot" or now - self._commanded > self._driver.options.get(
            "cmd_vel_timeout", math.inf
        ):
            self._wanted = np.zeros(3)
        while left > 0 and (self._wanted.any() or self._velocity.any()):
            seconds, left = min(left, _STEP), left - _STEP
            change = _ACCELERATION * seconds
            self._velocity = np.clip(self._wanted, self._velocity - change, self._velocity + change)
            self.shared.world.move(self.robot, Speeds(*self._velocity.tolist()), seconds)
        self.set_moving(bool(self._velocity.any()))

    async def run(self) -> None:
        await asyncio.gather(self._guard(), self._sense())

    async def _guard(self) -> None:
        while True:
            self._roll()
            if self._driver.motors.guarded:
                self._carry(self._beats.publish, self._watchdog.tick())
            await asyncio.sleep(PERIOD)

    async def _sense(self) -> None:
        for number in count(1):
            self._roll()
            for topic, kind in self._topics.items():
                if kind is not LaserScan or (self.fault != "blind" and number % _LOST_SCAN):
                    self._carry(self._publishers[topic].publish, self._message(kind))
            await asyncio.sleep(_SCAN_PERIOD / max(self.shared.speed, 1))

    def _message(self, kind: type) -> Any:
        """The only other topic that the walls domain allows is the bumper's, which is never pressed."""
        message = BatteryState(percentage=BATTERY) if kind is BatteryState else kind()
        if kind is Odometry:
            twist = message.twist.twist
            twist.linear.x, twist.angular.z, twist.linear.y = self._velocity.tolist()
        return self._scan() if kind is LaserScan else message

    def _scan(self) -> Any:
        ranges = self.shared.world.scan(self.robot)
        if self.fault == "covered":
            ranges[np.arange(-50, 51)] = 0
        ranges[(ranges < _RANGE[0]) | (ranges > _RANGE[1])] = 0
        lost = self._rng.random(RAYS) < (1 if self.fault == "garbage" else _DROPOUTS)
        ranges[lost] = self._rng.choice([math.nan] if self.fault == "garbage" else [0, math.nan], lost.sum())
        scan = LaserScan(angle_max=math.tau * (1 - 1 / RAYS), angle_increment=math.tau / RAYS)
        scan.range_min, scan.range_max = _RANGE
        if self.fault != "frozen" or not self._ranges:
            self._ranges = array("f", np.roll(ranges, -self._yaw).astype(np.float32).tobytes())
        scan.ranges = self._ranges
        stamp = self._ros_clock.now() + Duration(seconds=5 if self.fault == "clock_ahead" else 0)
        scan.header = Header(stamp=stamp.to_msg(), frame_id="laser")
        return scan

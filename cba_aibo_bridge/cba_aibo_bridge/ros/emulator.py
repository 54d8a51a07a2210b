"""A differential-drive base with a laser, on the topics that its driver's options name."""

import asyncio
import math
import random
from array import array
from collections.abc import Callable
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import BatteryState, LaserScan

from cba_aibo_bridge.emulators.emulator import BATTERY, DELAY, Emulator, Stage, Wheels
from cba_aibo_bridge.ros.driver import NEWEST, RosBase
from cba_sim.walls import Walls
from cba_sim.walls.room import RAYS

COMMAND_TIMEOUT = 0.5
_SCAN_PERIOD, _SHORTEST_SCAN_PERIOD = 0.1, 0.02
_RANGE = (0.05, 3.5)
_DROPOUTS = 0.02  # the share of rays that come back as zero or NaN
_SILENT = ("half_open", "reboot")


class BaseEmulator(Emulator):
    domain, domain_class = "walls", Walls

    def __init__(self, driver: RosBase, stage: Stage, on_motion: Callable[[bool], None]) -> None:
        super().__init__(driver, stage, on_motion)
        self._driver = driver
        self._wheels = Wheels(self, lambda *motion: stage.world.move(self.robot, *motion))
        self._rng = np.random.default_rng(random.Random(f"{driver.setup.seed} {self.robot}").getrandbits(32))

    def attach(self, node: Node, on_loop: Callable[..., None]) -> None:
        driver, self._ros_clock = self._driver, node.get_clock()
        self._publishers = {
            topic: node.create_publisher(kind, driver.resolve(topic), NEWEST)
            for topic, kind in driver.topics.items()
        }
        node.create_subscription(
            driver.command_type, driver.target, lambda message: on_loop(self._carry, self._obey, message), 10
        )

    def _carry(self, deliver: Callable[[Any], None], message: Any) -> None:
        if self.fault == "delay":
            asyncio.get_running_loop().call_later(DELAY, deliver, message)
        elif self.fault not in _SILENT:
            deliver(message)

    def _obey(self, message: Any) -> None:
        twist = getattr(message, "twist", message)
        self._wheels.drive(twist.linear.x, twist.angular.z, COMMAND_TIMEOUT)

    def inflict(self, fault: str) -> None:
        super().inflict(fault)
        if fault == "reboot":
            self._wheels.drive(0, 0)

    async def run(self) -> None:
        while True:
            self._wheels.catch_up()
            for topic, kind in self._driver.topics.items():
                if kind is not LaserScan or self.fault != "blind":
                    self._carry(self._publishers[topic].publish, self._message(kind))
            await asyncio.sleep(
                min(max(_SCAN_PERIOD / self.stage.speed, _SHORTEST_SCAN_PERIOD), _SCAN_PERIOD)
            )

    def _message(self, kind: type) -> Any:
        """The only other topic that the walls domain allows is the bumper's, which is never pressed."""
        if kind is not LaserScan:
            return BatteryState(percentage=BATTERY) if kind is BatteryState else kind()
        ranges = np.roll(self.stage.world.scan(self.robot), -round(self._driver.options["laser_yaw"]))
        ranges[ranges > _RANGE[1]] = math.inf
        lost = self._rng.random(RAYS) < (1 if self.fault == "garbage" else _DROPOUTS)
        ranges[lost] = self._rng.choice([math.nan] if self.fault == "garbage" else [0, math.nan], lost.sum())
        scan = LaserScan(angle_max=math.tau * (1 - 1 / RAYS), angle_increment=math.tau / RAYS)
        scan.range_min, scan.range_max = _RANGE
        scan.ranges = array("f", ranges.astype(np.float32).tobytes())
        scan.header.stamp = self._ros_clock.now().to_msg()
        return scan

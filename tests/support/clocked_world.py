"""A base that drives along x towards a wall, on real DDS and by a /clock that the test controls."""

import math
import random
import threading
import time
from contextlib import contextmanager

from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from std_srvs.srv import Trigger

from cba_experiments.rigs.processes import probe

STEP, SCAN_STEPS, WALL = 0.02, 5, 1.5


class World:
    """Like Gazebo's bases, it keeps its last command for ever."""

    def __init__(self, node, rate):
        self.node, self.rate = node, rate
        self.paused, self.sends_clock, self.refusal = False, True, ""
        self.spread, self.clock_offset = 0.2, 0.0
        self.steps, self.x, self.command, self.starts = 5000, 0.0, Twist(), []
        self._random = random.Random(0)
        self._clock = node.create_publisher(Clock, "/clock", 1)
        self._scans = node.create_publisher(LaserScan, "/scan", 1)
        self._odometry = node.create_publisher(Odometry, "/odom", 1)
        node.create_subscription(Twist, "/cmd_vel", lambda command: setattr(self, "command", command), 1)
        node.create_service(Trigger, "/put_back", self._put_back)

    def _put_back(self, _, response):
        if not self.refusal:
            self.x = 0.5 + self.spread * self._random.uniform(-1, 1)
            self.starts.append(self.x)
        response.success, response.message = not self.refusal, self.refusal
        return response

    def step(self):
        if not self.paused:
            self.steps += 1
            self.x += self.command.linear.x * STEP
        stamp = Time(seconds=self.steps * STEP).to_msg()
        if self.sends_clock:
            self._clock.publish(Clock(clock=stamp))
        if not self.paused and self.steps % SCAN_STEPS == 0:
            odometry = Odometry()
            odometry.header.stamp = Time(seconds=self.steps * STEP + self.clock_offset).to_msg()
            odometry.twist.twist = self.command
            odometry.pose.pose.position.x = self.x
            self._odometry.publish(odometry)
            scan = LaserScan(angle_increment=math.tau / 36, range_min=0.05, range_max=9.0)
            scan.header.stamp, scan.ranges = stamp, [WALL - self.x] * 36
            self._scans.publish(scan)


@contextmanager
def clocked_world(domain, rate=1.0):
    """A late step is not made up for, so a busy computer only slows the world."""
    ended = threading.Event()
    with probe(domain, "/") as ros:
        world = World(ros.node, rate)

        def run():
            while not ended.is_set():
                due = time.monotonic() + STEP / world.rate
                world.step()
                ros.node.executor.spin_once(0)
                while (left := due - time.monotonic()) > 0:
                    ros.node.executor.spin_once(left)

        thread = threading.Thread(target=run)
        thread.start()
        try:
            yield world
        finally:
            ended.set()
            thread.join()

"""Tells each base of beacons.sdf which beacons it sees, in the place of a camera: python sightings.py

A base occupies a beacon from a message on `park` within reach of it, until it is told to move.
"""

import cmath
import math
import random

from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node
from std_msgs.msg import Empty, Float64MultiArray

from cba_aibo_bridge.ros.odometry import yaw_of
from cba_core.nodes.running import run_node
from cba_sim.beacon.arena import Layout
from cba_sim.beacon.claim import Claim
from cba_sim.beacon.task import UNSEEN_ANGLE, UNSEEN_DISTANCE
from cba_sim.beacon.world import ANGLE_NOISE, DISTANCE_NOISE

ROBOTS = ("robot1", "robot2", "robot3")
LAYOUT = Layout.for_fleet(len(ROBOTS))
VIEW = math.radians(120)


class Eye:
    def __init__(self, node: Node, robot: str) -> None:
        self.claim = Claim(1000 * LAYOUT.reach)
        self.seen: dict[int, float] = {}  # millimetres to each beacon in view
        self.at = 0j
        self.sightings = node.create_publisher(Float64MultiArray, f"/{robot}/sightings", 1)
        node.create_subscription(Odometry, f"/{robot}/odom", self.look, 1)
        node.create_subscription(Empty, f"/{robot}/park", lambda _: self.claim.update("Stop", self.seen), 1)
        node.create_subscription(Twist, f"/{robot}/cmd_vel", self.hear_command, 1)

    def hear_command(self, command: Twist) -> None:
        if command != Twist():
            self.claim.update("move", self.seen)

    def look(self, odometry: Odometry) -> None:
        pose = odometry.pose.pose
        before, self.at = self.at, complex(pose.position.x, pose.position.y)
        if abs(self.at - before) > 0.2:
            self.claim.update("put back", self.seen)
        self.seen, values = {}, []
        for beacon in LAYOUT.beacons:
            far, angle = cmath.polar(
                (complex(beacon.x, beacon.y) - self.at) / cmath.rect(1, yaw_of(pose.orientation))
            )
            if abs(angle) <= VIEW / 2:
                self.seen[beacon.id] = 1000 * far * random.gauss(1, DISTANCE_NOISE)
                values += [self.seen[beacon.id], random.gauss(angle, ANGLE_NOISE)]
            else:
                values += [UNSEEN_DISTANCE, UNSEEN_ANGLE]
        self.sightings.publish(Float64MultiArray(data=[*values, float(self.claim.beacon)]))


def eyes() -> Node:
    node = Node("sightings")
    for robot in ROBOTS:
        Eye(node, robot)
    return node


if __name__ == "__main__":
    run_node(eyes)

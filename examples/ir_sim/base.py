"""A base in ir-sim that speaks LaserScan, Odometry, TF and cmd_vel: python base.py ROOM.yaml [--show]

Like a TurtleBot3, it keeps its last command for ever, and its laser sends 0 for too far and too near alike.
The service `put_back` does what a person would do between two episodes.
"""

import math
import sys
import time
from array import array

import irsim
from geometry_msgs.msg import Point, Quaternion, TransformStamped, Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from cba_core.nodes.qos import LATCHED
from cba_core.nodes.running import run_node


def turned(yaw: float) -> Quaternion:
    return Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))


class Base(Node):
    def __init__(self, room: str, show: bool = False) -> None:
        super().__init__("ir_sim")
        self.env = irsim.make(room, display=show, disable_all_plot=not show, log_level="ERROR", seed=0)
        self.laser = self.env.robot.sensors.pop()  # ir-sim would cast its rays at every step
        self.command, self.stepped = Twist(), time.monotonic()
        self.create_subscription(Twist, "cmd_vel", lambda command: setattr(self, "command", command), 1)
        self.odometry = self.create_publisher(Odometry, "odom", 10)
        self.scans = self.create_publisher(LaserScan, "scan", qos_profile_sensor_data)
        mounting = TransformStamped(header=self.header("base_link"), child_frame_id="laser")
        mounting.transform.rotation = turned(self.laser.offset[2, 0])
        self.create_publisher(TFMessage, "tf_static", LATCHED).publish(TFMessage(transforms=[mounting]))
        self.create_service(Trigger, "put_back", self.put_back)
        self.create_timer(self.env.step_time, self.step)
        self.create_timer(self.laser.scan_time, self.scan)
        if show:
            self.create_timer(0.2, lambda: self.env.render(0.001))

    def header(self, frame: str) -> Header:
        return Header(stamp=self.get_clock().now().to_msg(), frame_id=frame)

    def put_back(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.env.robot.reset()
        response.success = True
        return response

    def step(self) -> None:
        # On a busy computer it catches up, as a real base would have gone on.
        while self.stepped + self.env.step_time / 2 < time.monotonic():
            self.stepped += self.env.step_time
            self.env.step([self.command.linear.x, self.command.angular.z])
        x, y, yaw = self.env.robot.state[:3, 0].tolist()
        message = Odometry(header=self.header("odom"), child_frame_id="base_link")
        message.pose.pose.position, message.pose.pose.orientation = Point(x=x, y=y), turned(yaw)
        message.twist.twist.linear.x, message.twist.twist.angular.z = self.env.robot.velocity[:, 0].tolist()
        self.odometry.publish(message)

    def scan(self) -> None:
        self.laser.step(self.env.robot.state[:3])
        scan = self.laser.get_scan()
        fields = ("angle_min", "angle_max", "angle_increment", "scan_time", "range_min", "range_max")
        message = LaserScan(header=self.header("laser"), **{field: float(scan[field]) for field in fields})
        message.ranges = array("f", scan["ranges"] * scan["valid"])
        self.scans.publish(message)


if __name__ == "__main__":
    run_node(lambda: Base(sys.argv[1], "--show" in sys.argv))

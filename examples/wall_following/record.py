"""Makes a bag to try `cba import` on, as `ros2 bag record /scan /cmd_vel /tf_static` would: python record.py FOLDER

A script with an unsteady hand on the stick drives a base in ir-sim along one wall, and parks it in the corner.
"""

import math
import sys
from pathlib import Path

import irsim
import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from teacher import follow_wall

STICK = {"forward": (0.2, 0), "left": (0, 0.9), "bear_left": (0.15, 0.5), "bear_right": (0.15, -0.5)}
TOPICS = {
    "/scan": "sensor_msgs/msg/LaserScan",
    "/cmd_vel": "geometry_msgs/msg/Twist",
    "/tf_static": "tf2_msgs/msg/TFMessage",
}
STORE = get_typestore(Stores.ROS2_JAZZY)


def make(kind: str, *values, **fields):
    return STORE.types[kind.replace("/", "/msg/")](*values, **fields)


def header(frame: str):
    return make("std_msgs/Header", make("builtin_interfaces/Time", 0, 0), frame)


def vector(x: float = 0.0, z: float = 0.0):
    return make("geometry_msgs/Vector3", x, 0.0, z)


def drive(scans: int = 55):
    env = irsim.make(
        str(Path(__file__).parents[1] / "ir_sim" / "room.yaml"), display=False, log_level="ERROR", seed=0
    )
    laser, rng = env.robot.sensors.pop(), np.random.default_rng(0)
    yaw = laser.offset[2, 0]
    turned = make("geometry_msgs/Quaternion", 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))
    mounting = make("geometry_msgs/Transform", vector(), turned)
    yield (
        0.0,
        "/tf_static",
        make(
            "tf2_msgs/TFMessage",
            [make("geometry_msgs/TransformStamped", header("base_link"), "laser", mounting)],
        ),
    )
    for number in range(scans):
        laser.step(env.robot.state[:3])
        scan, now = laser.get_scan(), number * laser.scan_time
        keys = (
            "angle_min",
            "angle_max",
            "angle_increment",
            "time_increment",
            "scan_time",
            "range_min",
            "range_max",
        )
        ranges = np.float32(scan["ranges"] * scan["valid"])
        yield (
            now,
            "/scan",
            make(
                "sensor_msgs/LaserScan", header("laser"), *(scan[key] for key in keys), ranges, np.float32([])
            ),
        )
        bearings = (
            np.degrees(np.linspace(scan["angle_min"], scan["angle_max"], len(ranges)) + yaw) + 180
        ) % 360 - 180
        seen = {
            name: ranges[(bearings >= low) & (bearings <= high) & (ranges > 0)].min(initial=1.0)
            for name, low, high in (("front", -35, 35), ("right", -70, -40))
        }
        speeds = (STICK[follow_wall(seen)[0]] + rng.normal(0, (0.015, 0.07))) * (number < scans - 5)
        yield now + 0.01, "/cmd_vel", make("geometry_msgs/Twist", vector(x=speeds[0]), vector(z=speeds[1]))
        for _ in range(round(laser.scan_time / env.step_time)):
            env.step(speeds.tolist())


if __name__ == "__main__":
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit("usage: python record.py FOLDER, where FOLDER is new")
    with Writer(sys.argv[1], version=8, storage_plugin=StoragePlugin.MCAP) as bag:
        connections = {
            topic: bag.add_connection(topic, kind, typestore=STORE) for topic, kind in TOPICS.items()
        }
        for seconds, topic, message in drive():
            bag.write(connections[topic], round(seconds * 1e9), STORE.serialize_cdr(message, TOPICS[topic]))

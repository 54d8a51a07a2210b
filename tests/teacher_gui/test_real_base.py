"""The console on a ROS base, whose messages the test publishes."""

import math
from array import array

from geometry_msgs.msg import TransformStamped, Twist
from nav_msgs.msg import OccupancyGrid, Odometry
from playwright.sync_api import expect
from sensor_msgs.msg import LaserScan
from tf2_msgs.msg import TFMessage

from cba_core.nodes.qos import LATCHED
from cba_experiments.rigs.processes import probe
from support.running import run_session

SESSION = {
    "body": "hardware",
    "driver": "base",
    "task": {
        "features": [{"name": "front", "low": 0, "high": 2, "unit": "m"}, {"name": "dock", "unseen": 9}],
        "actions": ["go"],
    },
    "driver_options": {
        "cmd_vel_timeout": 0.5,
        "patience": 1.5,
        "laser_yaw": 0,
        "features": {
            "front": {"scan": "scan", "from": -20, "to": 20},
            "dock": {"tf": "dock", "value": "distance"},
        },
        "primitives": {"go": {"linear": 0.1, "seconds": 0.2}},
    },
}


def link(parent, child, x):
    stamped = TransformStamped(child_frame_id=child)
    stamped.header.frame_id, stamped.transform.translation.x = parent, x
    return stamped


def be_a_base(node):
    grid = OccupancyGrid(data=array("b", [0, 100] * 800))
    grid.header.frame_id, grid.info.resolution, grid.info.width, grid.info.height = "map", 0.1, 40, 40
    node.create_publisher(OccupancyGrid, "/map", LATCHED).publish(grid)
    frames = TFMessage(transforms=[link("map", "base_link", 1.0), link("base_link", "dock", 0.5)])
    node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(frames)
    node.create_subscription(Twist, "/cmd_vel", lambda _: None, 1)
    scans, odometry = (
        node.create_publisher(LaserScan, "/scan", 1),
        node.create_publisher(Odometry, "/odom", 1),
    )

    def report():
        ranges = array("f", [1.0 + node.get_clock().now().nanoseconds % 97 / 1e5] * 90)
        scans.publish(LaserScan(angle_increment=math.tau / 90, range_max=4.0, ranges=ranges))
        odometry.publish(Odometry())

    timer = node.create_timer(0.1, report)
    return lambda: (node.destroy_timer(timer), node.destroy_publisher(scans))


def test_a_base_is_drawn_before_its_release_marked_by_hand_and_missed_when_it_goes(open_page, tmp_path):
    with run_session(tmp_path, **SESSION) as session, probe(session.domain) as ros:
        end, page = be_a_base(ros.node), open_page(session)

        def shows(part, text=""):
            ros.until(
                lambda: text in "".join(page.locator(part).all_text_contents()) and page.locator(part).count()
            )

        shows("#scene .reading", "1 m")
        shows("#scene image[href^='data:image']")
        shows("#scene .ring", "dock")
        assert page.get_attribute("#scene .dots path", "d").count("M") == 90
        expect(page.locator("#scene .wedge")).to_have_count(1)
        ros.until(page.locator("#release-robot").is_visible)
        page.keyboard.press("r")
        ros.until(lambda: page.get_attribute("#actions", "data-ready"))
        page.keyboard.press("1")
        ros.until(lambda: session.events("step"))

        page.dblclick("#went-well")
        shows("#episodes .succeeded")
        page.keyboard.press("u")
        shows("#results", "its mark was taken back")
        assert session.log().inputs == 1

        end()
        shows("#caption", "the robot's program has gone")
        expect(page.locator("#scene .reading")).to_have_count(0)
        expect(page.locator("#senses")).to_have_class("old")

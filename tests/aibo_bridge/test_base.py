"""The base driver on real DDS, against a base that the test plays by hand."""

import asyncio
import math
import time
from types import SimpleNamespace

import pytest
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Bool, Float32MultiArray

from aibo_bridge.bench import eventually
from cba_aibo_bridge.driver import Blocked, NoReading, Setup
from cba_aibo_bridge.ros.driver import RosBase
from cba_core.task import Feature, Task
from support.live import PATIENCE, probe

TASK = Task([Feature("front", 0, 2), Feature("yaw"), Feature("load")], ["ahead", "back", "spin", "far"])
OPTIONS = {
    "patience": 2,
    "settle": 0,
    "features": {
        "front": {"scan": "scan", "from": -10, "to": 10},
        "yaw": {"odometry": "odom", "value": "yaw"},
        "load": {
            "topic": "/loads",
            "type": "std_msgs/msg/Float32MultiArray",
            "field": "data.1",
            "max_age": 9,
        },
    },
    "primitives": {
        "ahead": {"linear": 0.1, "seconds": 0.1},
        "back": {"linear": -0.1, "seconds": 0.1},
        "spin": {"angular": 1, "seconds": 0.1},
        "far": {"linear": 0.1, "seconds": 30},
    },
    "bumper": {"topic": "bump", "type": "std_msgs/msg/Bool", "field": "data"},
}


def drive(domain, scenario, stamped=False):
    base = SimpleNamespace(rays={}, bumped=False, lag=0, commands=[])

    def publish(scans, odometry, loads, bumps):
        ranges = [base.rays.get(degree, math.inf) for degree in range(360)]
        scan = LaserScan(angle_increment=math.radians(1), range_min=0.1, range_max=4.0, ranges=ranges)
        scan.header.stamp.sec = int(time.time()) + 1 - base.lag
        pose = Odometry()
        pose.pose.pose.orientation.z, pose.pose.pose.orientation.w = math.sin(0.25), math.cos(0.25)
        bumps.publish(Bool(data=base.bumped))
        loads.publish(Float32MultiArray(data=[1.0, 2.5]))
        odometry.publish(pose)
        scans.publish(scan)

    async def main(node):
        driver = RosBase(Setup("r", TASK, address="tb1"), **OPTIONS, stamped=stamped)
        driver.attach(node, asyncio.get_running_loop())
        node.create_subscription(TwistStamped if stamped else Twist, "/tb1/cmd_vel", base.commands.append, 50)
        publishers = (
            node.create_publisher(LaserScan, "/tb1/scan", qos_profile_sensor_data),
            node.create_publisher(Odometry, "/tb1/odom", 10),
            node.create_publisher(Float32MultiArray, "/loads", 10),
            node.create_publisher(Bool, "/tb1/bump", 10),
        )
        node.create_timer(0.03, lambda: publish(*publishers))
        playing = asyncio.create_task(asyncio.wait_for(scenario(driver, base), PATIENCE))
        while not playing.done():
            node.executor.spin_once(0)
            await asyncio.sleep(0.001)
        driver.close(flush=True)
        playing.result()

    with probe(domain) as watcher:
        asyncio.run(main(watcher.node))


async def allowed(driver):
    await driver.sample()
    await driver.sample()
    await driver.sample()
    actions = []
    for action in ("ahead", "back", "spin"):
        try:
            await driver.perform(action)
        except Blocked:
            continue
        actions.append(action)
    return actions


@pytest.mark.parametrize("stamped", [False, True])
def test_features_come_from_topics_and_primitives_go_to_cmd_vel(domain, stamped):
    async def scenario(driver, base):
        await driver.check()
        assert await driver.sense(True) == pytest.approx({"front": 2, "yaw": 0.5, "load": 2.5})
        base.rays = {355: 0.75, 0: 0.0, 5: math.nan, 20: 0.6}
        await driver.sample()
        assert (await driver.sense(True))["front"] == 0.75
        assert base.commands == []
        while not base.commands:
            await driver.perform("spin")
        driver.halt()
        twists = lambda: [getattr(command, "twist", command) for command in base.commands]  # noqa: E731
        await eventually(lambda: twists()[-1] == Twist())
        assert (twists()[0].linear.x, twists()[0].angular.z) == (0, 1)

    drive(domain, scenario, stamped)


def test_guards_overrule_the_policy(domain):
    async def scenario(driver, base):
        await driver.check()
        assert await allowed(driver) == ["ahead", "back", "spin"]
        under_way = asyncio.create_task(driver.perform("far"))
        await driver.sample()
        base.rays = {340: 0.3}
        with pytest.raises(Blocked, match="obstacle"):
            await under_way
        assert await allowed(driver) == ["back", "spin"]
        base.rays = {180: -math.inf}
        assert await allowed(driver) == ["ahead", "spin"]
        base.rays = dict.fromkeys([*range(40), *range(320, 360)], 0.0)
        assert await allowed(driver) == ["back", "spin"]
        with pytest.raises(NoReading, match="/tb1/scan holds no valid value for front"):
            await driver.sense(True)
        base.rays, base.bumped = {}, True
        assert await allowed(driver) == ["back"]
        base.lag = 30
        await eventually(lambda: "/tb1/scan is stamped 30 s in the past" in driver._complaint())

    drive(domain, scenario)

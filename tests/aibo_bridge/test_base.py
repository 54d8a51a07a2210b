"""The base driver on real DDS, against a base that the test plays by hand."""

import asyncio
import math
import signal
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest
from geometry_msgs.msg import Quaternion, TransformStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Bool, Float32MultiArray, Header
from tf2_msgs.msg import TFMessage

from aibo_bridge.bench import eventually
from cba_aibo_bridge import watchdog
from cba_aibo_bridge.driver import Blocked, Failed, NoReading, Setup
from cba_aibo_bridge.ros.driver import RosBase
from cba_aibo_bridge.ros.live import STATIC
from cba_core import Action, Parameter
from cba_core.task import Task
from cba_core.task.feature import Feature
from cba_experiments.rigs.processes import PATIENCE, probe, started

TASK = Task([Feature("front", 0, 2), Feature("yaw"), Feature("load")], ["ahead", "back", "spin", "far"])
OPTIONS = {
    "patience": 2,
    "settle": 0,
    "zero_is_far": True,
    "cmd_vel_timeout": 0.5,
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
        "far": {"linear": 0.3, "angular": 1, "seconds": 30},
    },
    "bumper": {"topic": "bump", "type": "std_msgs/msg/Bool", "field": "data"},
}


def drive(domain, scenario, stamped=False, options=OPTIONS, task=TASK):
    """The base has no time-out. It loses commands while it is `deaf`, and stays put while it is `stuck`."""
    base = SimpleNamespace(
        rays={}, frame="", bumped=False, lag=0, commands=[], twist=Twist(), deaf=False, stuck=False
    )

    def obey(command):
        base.commands.append(command)
        if not base.deaf:
            base.twist = getattr(command, "twist", command)

    def publish(scans, odometry, loads, bumps):
        ranges = [base.rays.get(degree, math.inf) for degree in range(360)]
        scan = LaserScan(angle_increment=math.radians(1), range_min=0.1, range_max=4.0, ranges=ranges)
        scan.header.stamp.sec = int(time.time()) + 1 - base.lag
        scan.header.frame_id = base.frame
        pose = Odometry()
        pose.twist.twist = Twist() if base.stuck else base.twist
        pose.pose.pose.position.x = time.monotonic() / 1e6
        pose.pose.pose.orientation.z, pose.pose.pose.orientation.w = math.sin(0.25), math.cos(0.25)
        bumps.publish(Bool(data=base.bumped))
        loads.publish(Float32MultiArray(data=[1.0, 2.5]))
        odometry.publish(pose)
        scans.publish(scan)

    async def main(node):
        driver = RosBase(Setup("r", task, address="tb1"), **options, stamped=stamped)
        base.node = node
        driver.attach(node, asyncio.get_running_loop())
        node.create_subscription(TwistStamped if stamped else Twist, "/tb1/cmd_vel", obey, 50)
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
        finally:
            driver.halt()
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
        # A base that is given no stamp times a command by its own clock.
        assert all(command.header == Header() for command in base.commands if stamped)
        assert (twists()[0].linear.x, twists()[0].angular.z > 0) == (0, True)

    drive(domain, scenario, stamped)


def test_guards_overrule_the_policy(domain):
    async def scenario(driver, base):
        await driver.check()
        assert await allowed(driver) == ["ahead", "back", "spin"]
        under_way = asyncio.create_task(driver.perform("far"))
        await driver.sample()
        await eventually(lambda: base.twist.linear.x == 0.3)
        base.rays = {340: 0.22}
        # It stands at once, but leaves the policy time to turn away before it calls itself blocked.
        await eventually(lambda: base.twist == Twist())
        with pytest.raises(Blocked, match="obstacle"):
            await under_way
        assert driver.unblocked()
        with pytest.raises(Blocked, match="obstacle"):
            await driver.perform("ahead")
        assert not driver.unblocked()
        base.rays = {}
        await eventually(driver.unblocked)
        base.rays = {340: 0.22}
        assert await allowed(driver) == ["back", "spin"]
        base.rays = {180: -math.inf}
        assert await allowed(driver) == ["ahead", "spin"]
        base.rays = dict.fromkeys(range(360), 2.0)
        assert await allowed(driver) == ["ahead", "back", "spin"]
        base.rays |= dict.fromkeys([*range(40), *range(320, 360)], math.inf)
        assert await allowed(driver) == ["back"]
        assert (await driver.sense(True))["front"] == 0
        driver.forget()
        assert await allowed(driver) == ["ahead", "back", "spin"]
        base.bumped = True
        assert await allowed(driver) == ["back"]
        base.lag = 30
        await eventually(
            lambda: "laser (/tb1/scan) dates its readings 30 s in the past" in driver.complaint()
        )
        base.lag = -30
        await eventually(
            lambda: "laser (/tb1/scan) dates its readings 30 s in the future" in driver.complaint()
        )

    drive(domain, scenario)


async def scans(driver, count):
    for _ in range(count):
        await driver.sample()


def test_a_stop_is_repeated_until_the_base_is_seen_to_stand_and_then_no_more(domain):
    async def scenario(driver, base):
        await driver.check()
        under_way = asyncio.create_task(driver.perform("far"))
        await eventually(lambda: base.twist.linear.x)
        base.deaf = True
        under_way.cancel()
        driver.halt()
        driver.close(flush=False)
        with pytest.raises(NoReading, match="still rolling"):
            await driver.sense(True)
        base.deaf = False
        await eventually(lambda: base.twist == Twist())
        await eventually(driver.motors._stopping.done)

    drive(domain, scenario)


def test_speeds_change_gently_and_a_base_that_gets_nowhere_is_blocked(domain):
    async def scenario(driver, base):
        await driver.check()
        base.stuck = True
        with pytest.raises(Blocked, match="does not move"):
            await driver.perform("far")
        assert not driver.unblocked()
        await driver.brake()
        await eventually(lambda: base.twist == Twist())
        speeds = np.array([(0, 0), *((twist.linear.x, twist.angular.z) for twist in base.commands)])
        assert speeds.max(axis=0) == pytest.approx((0.3, 1))
        assert np.all(np.abs(np.diff(speeds, axis=0)) <= (0.0501, 0.2501))

    drive(domain, scenario)


def test_the_laser_is_placed_by_tf(domain):
    def link(parent, child, **rotation):
        stamped = TransformStamped(header=Header(frame_id=parent), child_frame_id=child)
        stamped.transform.rotation = Quaternion(**rotation)
        return stamped

    async def scenario(driver, base):
        base.frame, base.rays = "laser", {270: 0.5, 90: 1.5}
        await eventually(lambda: "TF does not place" in driver.complaint())
        await scans(driver, 3)
        assert "no TF" in driver.advice()["mounting"]
        static, turn = base.node.create_publisher(TFMessage, "/tb1/tf_static", STATIC), math.sqrt(0.5)
        await eventually(lambda: "TF does not place" in driver.complaint())
        # As on a TurtleBot 4, and then upside down.
        for rotation, front in (({"w": 1.0}, 0.5), ({"x": 1.0, "w": 0.0}, 1.5)):
            tree = [link("tb1/base_link", "shell", z=turn, w=turn), link("shell", "laser", **rotation)]
            static.publish(TFMessage(transforms=tree))
            while (await driver.sense(True))["front"] != front:
                pass

    drive(domain, scenario)


def test_a_base_with_neither_a_watchdog_nor_a_time_out_is_not_connected(domain):
    async def scenario(driver, base):
        await eventually(lambda: "no watchdog is heard" in driver.complaint())
        while not base.commands:
            await driver.perform("spin")
        assert all(command == Twist() for command in base.commands)
        with started(
            domain, sys.executable, "-I", watchdog.__file__, "--ros-args", "-r", "__ns:=/tb1"
        ) as process:
            await driver.check()
            under_way = asyncio.create_task(driver.perform("far"))
            await eventually(lambda: base.twist.linear.x)
            # A watchdog that hangs leaves the base at speed, so the bridge has to stop it.
            process.send_signal(signal.SIGSTOP)
            await eventually(lambda: base.twist == Twist())
            process.send_signal(signal.SIGCONT)
            under_way.cancel()

    drive(domain, scenario, options={key: OPTIONS[key] for key in OPTIONS.keys() - {"cmd_vel_timeout"}})


def test_speeds_from_values_are_held_to_their_ranges_and_limits_and_guarded_in_their_direction(domain):
    ranges = [Parameter("v", -0.1, 0.1), Parameter("side", -0.5, 0.5), Parameter("w", -1, 1)]
    task, move = (
        Task(TASK.features, [Action("go", ranges)]),
        {"linear": "v", "sideways": "side", "angular": "w"},
    )
    options = {"primitives": {"go": move | {"seconds": 0.2}}, "acceleration": 99, "angular_acceleration": 99}

    async def scenario(driver, base):
        await driver.check()
        await driver.perform("go(v=7, side=-0.5, w=0.25)")
        await eventually(
            lambda: (base.twist.linear.x, base.twist.linear.y, base.twist.angular.z) == (0.1, -0.3, 0.25)
        )
        driver.halt()
        await eventually(lambda: base.twist == Twist())
        for choice in ("go(v=nan, side=0, w=0)", "go(v=0, side=inf, w=0)", "go(v=0.1)", "go"):
            with pytest.raises(Failed):
                await driver.perform(choice)
        base.rays = dict.fromkeys(range(265, 275), 0.25)
        for _ in range(3):
            await driver.sample()
        with pytest.raises(Blocked, match=r"0\.25 m to the right"):
            await driver.perform("go(v=0, side=-0.3, w=0)")
        assert base.twist == Twist()
        await driver.perform("go(v=0, side=0.3, w=0)")
        driver.halt()

    drive(domain, scenario, options=OPTIONS | options, task=task)

"""A base that other programs drive too."""

import asyncio

import pytest
from geometry_msgs.msg import Twist, Vector3
from rclpy.node import Node

from aibo_bridge.bench import eventually
from aibo_bridge.test_base import OPTIONS, drive, scans
from cba_aibo_bridge.connection import Connection, Order, Reading

OTHERS = Twist(linear=Vector3(x=0.4))


async def connected(driver):
    news = []
    connection = Connection(driver, news.append)
    running = asyncio.create_task(connection.run())
    await eventually(lambda: any(isinstance(one, Reading) for one in news))
    return connection, running


def test_a_robot_that_is_never_released_sends_nothing(domain):
    async def scenario(driver, base):
        base.twist = OTHERS
        connection, running = await connected(driver)
        connection.obey(Order(1))
        await scans(driver, 5)
        running.cancel()
        await asyncio.wait([running])
        await scans(driver, 5)
        assert base.commands == []

    drive(domain, scenario)


def test_a_stop_that_is_asked_for_brakes_anyone_and_holds_them_until_the_release(domain):
    async def scenario(driver, base):
        base.twist = OTHERS
        connection, _ = await connected(driver)
        connection.obey(Order(1, stop=True))
        await eventually(lambda: len(base.commands) > 20)
        base.twist = OTHERS  # as Nav2 does when a twist_mux lets it
        await eventually(lambda: base.twist == Twist())
        connection.obey(Order(2, may_move=True))
        await eventually(lambda: not driver.motors.stopping)

    drive(domain, scenario)


def test_a_stop_of_a_base_that_stands_ends_by_itself(domain):
    async def scenario(driver, base):
        connection, _ = await connected(driver)
        connection.obey(Order(1, stop=True))
        await eventually(lambda: base.commands and not driver.motors.stopping)

    drive(domain, scenario)


def test_a_stop_goes_round_a_mux_that_has_been_locked(domain):
    async def scenario(driver, base):
        mux, wheels = (Node(name, namespace="/tb1", context=base.node.context) for name in ("mux", "wheels"))
        wheels.create_subscription(Twist, "cmd_vel_out", lambda command: setattr(base, "twist", command), 1)
        output, is_open = mux.create_publisher(Twist, "cmd_vel_out", 1), [True]
        mux.create_subscription(Twist, "cmd_vel_cba", lambda command: is_open and output.publish(command), 1)
        base.node.executor.add_node(mux)
        base.node.executor.add_node(wheels)
        await eventually(lambda: base.node.count_publishers("/tb1/cmd_vel_out") == 2)
        driving = asyncio.create_task(driver.perform("far"))
        await eventually(lambda: base.twist.linear.x > 0.1)
        is_open.clear()
        driving.cancel()
        driver.halt()
        await eventually(lambda: base.twist == Twist())
        mux.destroy_node()
        wheels.destroy_node()

    drive(domain, scenario, options=OPTIONS | {"cmd_vel": "cmd_vel_cba"})


def test_a_robot_with_only_skills_waits_for_its_base_to_coast_to_rest(domain):
    async def scenario(driver, base):
        await driver.check()
        await driver.perform("ahead")
        base.deaf, base.twist = True, OTHERS
        await scans(driver, 3)
        driver.halt()
        sensing = asyncio.create_task(driver.sense(True))
        await scans(driver, 5)
        assert not sensing.done() and driver.unfinished() == "it is still rolling"
        await sensing  # in the end it is taken to be carried, as an arm on a base is

    send = {"topic": "cmd_vel", "type": "geometry_msgs/msg/Twist"}
    drive(domain, scenario, options=OPTIONS | {"primitives": dict.fromkeys(OPTIONS["primitives"], send)})


def test_our_stop_gives_way_to_a_program_that_takes_over(domain):
    async def scenario(driver, base):
        await driver.check()
        await driver.perform("spin")
        driver.halt()
        await driver.sense(True)
        base.deaf, base.twist = True, OTHERS
        await eventually(lambda: driver.unfinished() == "something else is moving it")
        driver.halt()
        assert not driver.motors.stopping

    drive(domain, scenario)


def test_a_primitive_that_only_waits_sends_nothing(domain):
    async def scenario(driver, base):
        await driver.check()
        await driver.perform("back")
        driver.halt()
        await scans(driver, 5)
        assert base.commands == []

    drive(
        domain, scenario, options=OPTIONS | {"primitives": OPTIONS["primitives"] | {"back": {"seconds": 0.1}}}
    )


@pytest.mark.parametrize("by_teacher", [False, True])
def test_only_a_teacher_drives_a_base_towards_a_sector_that_was_always_blank(domain, by_teacher):
    async def scenario(driver, base):
        base.rays = {90: 1.0}
        news = []
        connection = Connection(driver, news.append)
        running = asyncio.create_task(connection.run())
        await eventually(lambda: any(isinstance(one, Reading) for one in news))

        async def outcome(serial, action, by_teacher=False):
            connection.obey(Order(serial, serial, True, action, by_teacher=by_teacher))
            await eventually(lambda: getattr(news[-1], "serial", 0) == serial and news[-1].outcome)
            return news[-1].outcome

        expected = "done" if by_teacher else "blocked"
        assert [await outcome(1, "ahead", by_teacher), await outcome(2, "ahead")] == [expected] * 2
        assert await outcome(3, "back") == "blocked"
        assert not driver.unblocked()
        running.cancel()

    drive(domain, scenario, options=OPTIONS | {"zero_is_far": False})

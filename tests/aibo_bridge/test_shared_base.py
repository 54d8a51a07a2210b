"""A base that other programs drive too."""

import asyncio

import pytest
from geometry_msgs.msg import Twist, Vector3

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


def test_a_stop_that_is_asked_for_brakes_anyone_and_then_ends(domain):
    async def scenario(driver, base):
        base.twist = OTHERS
        connection, _ = await connected(driver)
        connection.obey(Order(1, stop=True))
        await eventually(lambda: base.twist == Twist())
        await eventually(lambda: not driver.motors.stopping)

    drive(domain, scenario)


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

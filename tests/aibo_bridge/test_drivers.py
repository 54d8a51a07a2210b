"""Drivers against their emulators, over loopback sockets."""

import asyncio
import json
import math
import socket
from contextlib import asynccontextmanager
from unittest.mock import Mock

import pytest

from aibo_bridge.bench import SESSIONS, eventually, pair, play
from cba_aibo_bridge import qrio_server
from cba_aibo_bridge.connection import Connected, Connection, Order, Reading, Trouble
from cba_aibo_bridge.diagnosis import examine
from cba_aibo_bridge.driver import LinkError, Setup
from cba_aibo_bridge.qrio.driver import Qrio
from cba_core.task import Task
from cba_core.task.feature import Feature

LONG = {
    "tekkotsu": ("Search", {"moves": {"Search": 16}}),
    "urbi": ("Search", {"moves": {"Search": 16}}),
    "qrio": ("red_bin", {"speed": 0.1}),
}


@asynccontextmanager
async def linked(driver):
    news = []
    connection = Connection(driver, news.append)
    running = asyncio.create_task(connection.run())

    async def order(serial, action=""):
        connection.obey(Order(serial, 0, True, action))
        return await eventually(lambda: next((n for n in news if getattr(n, "serial", None) == serial), None))

    await order(1)
    try:
        yield connection, news, order
    finally:
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)


@pytest.mark.parametrize(
    ("name", "dialect"), [("tekkotsu", 4), ("tekkotsu", 5), ("urbi", ":"), ("urbi", "<<")]
)
def test_an_aibo_moves_as_its_actions_say_and_sees_where_it_is_through_split_frames(name, dialect):
    driver, emulator = pair(name, speed=4)
    emulator.release, emulator.tag_operator, emulator.fault = dialect, dialect, "split"
    arena = emulator.shared.world.arena
    arena.place("robot1", 0.2, 0.0, math.pi / 2)

    async def scenario():
        async with linked(driver) as (connection, news, order):
            poses = [arena.pose("robot1")]
            for serial, action in enumerate(("Forward", "Left", "Right"), 2):
                reading = await order(serial, action)
                poses.append(arena.pose("robot1"))
            connection.signal(True)
            await eventually(lambda: emulator.sounds)
            return poses, reading, news

    (start, ahead, left, right), reading, news = play(driver, emulator, scenario)
    assert ahead[1] > start[1]
    assert right[2] < left[2] > ahead[2]
    assert not [item for item in news if isinstance(item, Trouble)]
    _, distance, angle = arena.bearings("robot1")[0]
    assert reading.features["B1_d"] == pytest.approx(1000 * distance, rel=0.1)
    assert reading.features["B1_a"] == pytest.approx(angle, abs=0.08)
    assert name == "tekkotsu" or emulator.values["ledF12.val"] == 1


@pytest.mark.parametrize("name", SESSIONS)
def test_a_reboot_is_survived_with_back_off_and_no_replay(name, monkeypatch):
    monkeypatch.setattr("cba_aibo_bridge.connection.FIRST_RETRY", 0.02)
    action, options = LONG[name]
    driver, emulator = pair(name, **{"speed": 1} | options)

    async def scenario():
        async with linked(driver) as (connection, news, _):
            connection.obey(Order(2, 0, True, action))
            await eventually(lambda: emulator.moving)
            emulator.inflict("reboot")
            news.clear()
            await eventually(lambda: len(news) >= 3)
            assert connection._retry >= 0.08
            connection.obey(Order(3, 0, True, action))
            emulator.motions.clear()
            emulator.inflict("none")
            await eventually(lambda: isinstance(news[-1], Reading))
            assert Connected() in news

    play(driver, emulator, scenario)
    assert emulator.motions == []


def test_the_stop_button_of_a_tekkotsu_robot_ends_the_connection():
    driver, emulator = pair("tekkotsu")

    async def scenario():
        async with linked(driver) as (_, news, _):
            emulator.set_stopped(True)
            return await eventually(lambda: [item for item in news if isinstance(item, Trouble)])

    assert "emergency stop" in play(driver, emulator, scenario)[0].reason
    assert emulator.stopped


def test_a_stop_ends_the_standing_up_of_a_tekkotsu_robot_and_the_next_release_repeats_it():
    driver, emulator = pair("tekkotsu", speed=2)

    async def scenario():
        news = []
        connection = Connection(driver, news.append)
        running = asyncio.create_task(connection.run())
        connection.obey(Order(1, 0, True))
        await eventually(lambda: emulator.pitch)
        connection.obey(Order(2, 0, False))
        await eventually(lambda: emulator.stopped)
        emulator.pitch = 0
        connection.obey(Order(3, 0, True))
        await eventually(lambda: getattr(news[-1], "serial", 0) == 3)
        assert (emulator.pitch > 0, news.count(Connected())) == (True, 1)
        running.cancel()

    play(driver, emulator, scenario)


def test_every_stop_is_sent_and_a_refusal_is_a_failure():
    driver, emulator = pair("qrio")

    async def scenario():
        async with linked(driver) as (connection, _, order):
            assert (await order(2, "fly")).outcome == "failed"
            driver.halt = Mock()
            connection.obey(Order(3, 0, False)), connection.obey(Order(4, 0, False))
            assert driver.halt.call_count == 2

    play(driver, emulator, scenario)


def test_a_qrio_that_lacks_a_primitive_is_refused_and_names_stay_text():
    driver, emulator = pair("qrio")
    odd = 'x"}\n{"id": 9, "op": "stop'
    emulator.primitives, emulator.start = [odd], Mock()

    async def scenario():
        with pytest.raises(LinkError, match="primitives lack red_bin"):
            await driver.connect()
        await driver.perform(odd)

    play(driver, emulator, scenario)
    emulator.start.assert_called_once_with(odd)


def test_the_reference_server_keeps_a_lease_and_refuses_late_commands():
    robot, now = Mock(primitives=["wave"], busy=lambda: False, battery=lambda: None), [10.0]
    server = qrio_server.Server(robot, lambda: now[0])

    def ask(peer, wait=0.0, **request):
        now[0] += wait
        return json.loads(server.answer(json.dumps({"id": 1, **request}).encode(), peer))

    assert ask("bridge", op="do", primitive="wave", not_after=9_999)["error"] == "the command came too late"
    assert ask("bridge", op="do", primitive="wave", not_after=10_000) == {"id": 1, "time": 10_000}
    robot.start.assert_called_once_with("wave")
    ask("bridge", 0.3, op="status")
    ask("bystander", 0.3, op="status")
    assert not robot.stop.called
    ask("bystander", 0.3, op="status")
    assert robot.stop.called


def test_a_lab_can_serve_its_own_robot():
    robot = Mock(
        features=["x"], primitives=["wave"], sense=lambda: {"x": 3}, busy=lambda: False, battery=lambda: 0.1
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    driver = Qrio(Setup("lab", Task([Feature("x")], ["wave"]), address=f"127.0.0.1:{port}"), patience=2)

    async def scenario():
        serving = asyncio.create_task(qrio_server.serve(robot, "127.0.0.1", port))
        while (findings := await examine(driver))[0].status == "failed" and not serving.done():
            await asyncio.sleep(0.05)
        serving.cancel()
        return {finding.check: (finding.status, finding.detail) for finding in findings}

    found = asyncio.run(scenario())
    assert (found["features"], found["battery"]) == (("ok", "x 3"), ("warning", "10%"))
    assert not robot.start.called

"""A base that lives by /clock, with its driver and its connection on real DDS."""

import asyncio
import math

import numpy as np
import pytest

from aibo_bridge.bench import eventually
from cba_aibo_bridge.clocks import SimulatorClock
from cba_aibo_bridge.connection import Connected, Connection, Order, Reading, ResetEnded, Trouble
from cba_aibo_bridge.diagnosis import examine
from cba_aibo_bridge.driver import Setup
from cba_aibo_bridge.ros.driver import RosBase
from cba_aibo_bridge.ros.placement import Regions
from cba_core import Feature, Task
from cba_core.errors import InputError
from cba_core.robot.simulated_time import PAUSED, SimulatedTime
from cba_experiments.rigs.processes import PATIENCE, probe
from support.clocked_world import clocked_world

TASK = Task([Feature("front", 0, 2)], ["step", "far"])
OPTIONS = {
    "patience": 1,
    "laser_yaw": 0,
    "features": {"front": {"scan": "scan", "from": -20, "to": 20}},
    "primitives": {"step": {"linear": 0.2, "seconds": 1}, "far": {"linear": 0.03, "seconds": 30}},
}
PUT_BACK = {"service": "put_back", "type": "std_srvs/srv/Trigger"}


def make_driver(reset=None, robot="r", team=("r",)):
    setup = Setup(robot, TASK, clock=SimulatorClock(), simulated=True, reset=reset or {}, team=team)
    return RosBase(setup, **OPTIONS)


def play(domain, scenario, rate=1.0, reset=None, connected=True):
    async def main(node, world):
        driver, news = make_driver(reset), []
        driver.attach(node, asyncio.get_running_loop())
        connection = Connection(driver, news.append)

        async def play_connected():
            running = asyncio.create_task(connection.run())
            await eventually(lambda: any(isinstance(one, Reading) for one in news))
            await scenario(world, connection, news)
            running.cancel()
            await asyncio.wait([running])

        playing = asyncio.create_task(
            asyncio.wait_for(play_connected() if connected else scenario(driver), PATIENCE)
        )
        while not playing.done():
            node.executor.spin_once(0)
            await asyncio.sleep(0.002)
        playing.result()

    with clocked_world(domain, rate) as world, probe(domain) as ros:
        asyncio.run(main(ros.node, world))


async def outcome_of(news, serial):
    def ended():
        return [one for one in news if isinstance(one, Reading) and one.serial == serial and one.outcome]

    await eventually(ended)
    return ended()[0].outcome


@pytest.mark.parametrize("rate", [0.3, 2])
def test_a_primitive_drives_as_far_however_fast_the_simulator_runs(domain, rate):
    async def scenario(world, connection, news):
        connection.obey(Order(1, may_move=True, action="step"))
        assert await outcome_of(news, 1) == "done"
        # By the wall clock it would be 0.06 m and 0.4 m.
        assert world.x == pytest.approx(0.2, abs=0.06)

    play(domain, scenario, rate)


def test_a_pause_and_a_clock_that_is_set_back_lose_nothing(domain):
    async def scenario(world, connection, news):
        connection.obey(Order(1, may_move=True, action="step"))
        await eventually(lambda: world.x > 0.02)
        world.paused = True
        await asyncio.sleep(3)  # longer than any sensor may be silent
        world.paused = False
        assert await outcome_of(news, 1) == "done"
        assert world.x == pytest.approx(0.2, abs=0.06)
        assert not any(isinstance(one, Trouble) for one in news)
        world.steps = 0
        await eventually(lambda: world.steps > 25)
        connection.obey(Order(2, may_move=True, action="step"))
        assert await outcome_of(news, 2) == "done"
        assert sum(isinstance(one, Connected) for one in news) == 1

    play(domain, scenario)


def test_a_base_that_drives_on_without_its_clock_is_stopped(domain):
    async def scenario(world, connection, news):
        connection.obey(Order(1, may_move=True, action="far"))
        await eventually(lambda: world.command.linear.x)
        world.sends_clock = False
        await eventually(lambda: not world.command.linear.x and Trouble(PAUSED) in news)

    play(domain, scenario)


def test_a_robot_on_the_real_clock_is_neither_driven_nor_reset_beside_a_stray_simulator(domain):
    async def scenario(world, connection, news):
        world.clock_offset = 1.8e9
        await eventually(lambda: any("may be a real robot" in getattr(one, "reason", "") for one in news))
        connection.obey(Order(1, may_move=True, action="step"))
        connection.obey(Order(2, episode=1, put_back=True, reset=True))
        await eventually(lambda: any(isinstance(one, ResetEnded) and one.failure for one in news))
        assert (world.x, world.starts) == (0, [])

    play(domain, scenario, 2, PUT_BACK)


def test_a_reset_runs_once_in_an_episode_and_says_why_it_failed(domain):
    async def scenario(world, connection, news):
        for serial in (1, 2):
            connection.obey(Order(serial, episode=1, put_back=True, reset=True))
            await eventually(lambda: ResetEnded(1) in news)
        world.refusal = "the door is shut"
        connection.obey(Order(3, episode=2, put_back=True, reset=True))
        await eventually(lambda: ResetEnded(2, "/put_back failed: the door is shut") in news)
        assert len(world.starts) == 1

    play(domain, scenario, 2, PUT_BACK)


def test_the_doctor_rates_a_laser_by_the_simulator_s_clock(domain):
    async def scenario(driver):
        findings = {finding.check: finding for finding in await examine(driver)}
        assert (findings["sensor"].status, findings["latency"].status) == ("ok", "ok")
        assert float(findings["sensor"].detail.split()[2]) > 6  # 4 Hz on the wall clock

    play(domain, scenario, 0.4, connected=False)


def test_simulated_time_never_goes_back_and_knows_a_pause_from_two_simulators():
    now = [0.0]
    time = SimulatedTime(lambda: now[0])
    assert "no simulator is heard" in time.complaint()
    for stamp in (100, 101, 100.9, 101.5, 0, 1):
        time.hear(stamp)
    assert (time.elapsed, time.stamp, time.resets, time.paused) == (2.5, 1, 1, False)
    now[0] = 5
    time.hear(1)
    assert (time.paused, time.complaint()) == (True, "")
    for stamp in (50, 1) * 4:
        time.hear(stamp)
    assert "two simulators" in time.complaint()


def test_places_are_drawn_in_their_regions_and_apart():
    square = {"x": [0, 1], "y": [0, 1], "yaw": [-1, 1]}
    regions = Regions({"a": square, "b": square, "dock": {"x": 3, "y": 0, "z": 0.5}}, 0.5)
    rng = np.random.default_rng(0)
    drawn = [regions.draw(rng) for _ in range(200)]
    assert min(math.dist(one["a"][:2], one["b"][:2]) for one in drawn) >= 0.5
    assert {one["dock"] for one in drawn} == {(3, 0, 0.5, 0)}
    x, y, z, yaw = zip(*(one["a"] for one in drawn), strict=True)
    assert (min(x + y), max(x + y), min(yaw), max(yaw)) == pytest.approx((0, 1, -1, 1), abs=0.05)
    assert np.isnan(z).all()


@pytest.mark.parametrize(
    ("reset", "said"),
    [
        ({"place": {"a": {"x": 0, "y": 0, "yaw": [-180, 180]}}}, "place.a.yaw: expected radians"),
        ({"place": {"a": {"x": [1, 0], "y": 0}}}, "place.a.x: expected the lower end first"),
        ({"place": {"a": {"x": 0, "y": 0}, "b": {"x": 0.1, "y": 0}}}, "too little room"),
        ({"place": {"a": {"x": 0}}}, "'y' is a required"),
        ({"policy": "home.json"}, "expected one of the keys place, service"),
        (PUT_BACK | {"request": {"hard": True}}, "request: unknown field 'hard'"),
        (PUT_BACK | {"then": PUT_BACK | {"service": "/world/reset"}}, "it mixes steps"),
    ],
)
def test_a_reset_that_cannot_work_is_refused(reset, said):
    with pytest.raises(InputError, match=f"episode.reset: .*{said}"):
        make_driver(reset, team=("r", "s"))


def test_only_the_first_robot_resets_what_all_share():
    def runs(service):
        return [not make_driver(PUT_BACK | {"service": service}, name, "rs")._reset.is_empty for name in "rs"]

    assert (runs("/put_back"), runs("put_back")) == ([True, False], [True, True])

"""The bridge's safety rules, on a clock that the test turns."""

from dataclasses import replace
from itertools import count

import pytest

from cba_aibo_bridge.keeper import Keeper, Outlets
from cba_aibo_bridge.link import Connected, Reading, Trouble
from cba_core.records import Control, Goal
from cba_core.task import Feature, Task

TASK = Task([Feature("x", source="shared")], ["go"])


class Robot:
    def __init__(self, needs_release=False):
        self.now, self.orders, self.reports, self._ids = 0.0, [], [], count()
        outlets = Outlets(
            self.orders.append, lambda seen, done: self.reports.append((seen, done)), lambda _: None
        )
        self.keeper = Keeper("boot", TASK, 1.0, needs_release, outlets, lambda: self.now)
        self.control = Control("s")
        self.keeper.hear_learner()
        self.switch()
        self.read()

    @property
    def seen(self):
        return self.reports[-1][0]

    def switch(self, **changes):
        self.control = replace(self.control, epoch=self.control.epoch + 1, **changes)
        self.keeper.hear_control(self.control)

    def read(self, x=1.0, **changes):
        self.keeper.hear_link(replace(Reading(self.orders[-1].serial, {"x": x}, self.now), **changes))

    def go(self, observation=None):
        number = observation or self.seen.number
        return self.keeper.execute(Goal(str(next(self._ids)), "go", "boot", self.control.epoch, number))

    def wait(self, seconds, learner=True):
        self.now += seconds
        if learner:
            self.keeper.hear_learner()
        self.keeper.poll()


def test_hardware_needs_a_release_at_boot_and_after_each_connection():
    robot = Robot(needs_release=True)
    for releases in (1, 2):
        assert (robot.go(), robot.seen.held, robot.orders[-1].may_move) == ("stopped", True, False)
        robot.switch(releases=releases)
        robot.read()
        assert robot.go() == ""
        robot.keeper.hear_link(Connected())
        robot.read()


@pytest.mark.parametrize(
    "cause",
    [
        lambda robot: robot.switch(stopped=True),
        lambda robot: robot.switch(paused=True),
        lambda robot: robot.keeper.stop(),
        lambda robot: robot.keeper.hear_request(),
        lambda robot: robot.keeper.hear_link(Trouble("stale")),
        lambda robot: robot.wait(0.4, learner=False),
        lambda robot: robot.read(float("nan")),
        lambda robot: robot.read(taken=-2.0),
    ],
)
def test_a_motion_is_ended_and_its_reading_withdrawn(cause):
    robot = Robot()
    assert robot.go() == ""
    robot.wait(5)
    assert (robot.orders[-1].action, robot.seen.moving) == ("go", True)
    cause(robot)
    assert (robot.orders[-1].action, robot.seen.moving, robot.seen.names) == ("", False, ())
    assert not robot.reports[-1][1]


def test_only_a_reading_from_after_the_motion_counts():
    robot = Robot()
    before, serial = robot.seen.number, robot.orders[-1].serial
    robot.go()
    robot.read(2.0, serial=serial)
    assert robot.seen.values == (1.0,)
    robot.read(3.0)
    assert (robot.seen.values, robot.seen.moving, robot.reports[-1][1]) == ((3.0,), False, True)
    assert "stale" in robot.go(before)


def test_an_old_observation_justifies_nothing_and_is_withdrawn():
    robot = Robot()
    first = robot.seen.number
    for _ in range(2):
        robot.wait(0.6)
        robot.read()
    assert "old" in robot.go(first)
    robot.wait(0.6)
    assert robot.seen.names == ("x",)
    assert robot.seen.last_decision == "0"
    robot.wait(0.6)
    assert robot.seen.names == ()


def test_nothing_is_shared_while_robots_are_put_back():
    robot = Robot()
    robot.switch(episode=1, repositioning=True)
    robot.read()
    assert (robot.seen.names, robot.seen.held, robot.orders[-1].episode) == ((), True, 1)
    robot.switch(repositioning=False)
    robot.read()
    assert robot.go() == ""


def test_without_a_learner_not_even_the_head_may_move():
    robot = Robot()
    assert robot.orders[-1].may_move
    robot.wait(4, learner=False)
    assert not robot.orders[-1].may_move

"""The bridge's safety rules, on a clock that the test turns."""

from dataclasses import replace
from itertools import count

import pytest

from cba_aibo_bridge.connection import Connected, Reading, ResetEnded, Trouble
from cba_aibo_bridge.safety import Outlets, SafetyController
from cba_core.records import Control, Goal
from cba_core.robot.interlock import Refusal
from cba_core.task import Task
from cba_core.task.feature import Feature

TASK = Task([Feature("x", source="shared")], ["go"])


class Robot:
    def __init__(self, needs_release=False):
        self.now, self.orders, self.reports, self._ids = 0.0, [], [], count()
        outlets = Outlets(self.orders.append, self.reports.append, lambda _: None)
        self.controller = SafetyController("boot", TASK, 1.0, needs_release, outlets, lambda: self.now)
        self.control = Control("s")
        self.controller.hear_learner()
        self.switch()
        self.read()

    @property
    def seen(self):
        return self.reports[-1]

    def switch(self, **changes):
        self.control = replace(self.control, epoch=self.control.epoch + 1, **changes)
        self.controller.hear_control(self.control)

    def read(self, x=1.0, **changes):
        self.controller.hear_connection(
            replace(Reading(self.orders[-1].serial, {"x": x}, self.now, outcome="done"), **changes)
        )

    def go(self, observation=None):
        number = observation or self.seen.number
        return self.controller.execute(Goal(str(next(self._ids)), "go", "boot", self.control.epoch, number))

    def wait(self, seconds, learner=True):
        self.now += seconds
        if learner:
            self.controller.hear_learner()
        self.controller.poll()


def test_hardware_needs_a_release_at_boot_and_after_each_connection():
    robot = Robot(needs_release=True)
    for releases in (1, 2):
        assert (robot.go(), robot.seen.held, robot.orders[-1].may_move) == (Refusal.HELD, True, False)
        robot.switch(releases=releases)
        robot.read()
        assert robot.go() is None
        robot.controller.hear_connection(Connected())
        robot.read()


@pytest.mark.parametrize(
    "cause",
    [
        lambda robot: robot.switch(stopped=True),
        lambda robot: robot.switch(paused=True),
        lambda robot: robot.controller.stop(),
        lambda robot: robot.controller.hear_request(),
        lambda robot: robot.controller.hear_connection(Trouble("stale")),
        lambda robot: robot.wait(0.4, learner=False),
        lambda robot: robot.read(float("nan")),
        lambda robot: robot.read(taken=-2.0),
    ],
)
def test_a_motion_is_ended_and_its_reading_withdrawn(cause):
    robot = Robot()
    assert robot.go() is None
    robot.wait(5)
    assert (robot.orders[-1].action, robot.seen.moving) == ("go", True)
    cause(robot)
    assert (robot.orders[-1].action, robot.seen.moving, robot.seen.names) == ("", False, ())
    assert (robot.seen.outcome, bool(robot.seen.hold)) == ("cancelled", True)


def test_only_a_reading_from_after_the_motion_counts():
    robot = Robot()
    before, serial = robot.seen.number, robot.orders[-1].serial
    robot.go()
    robot.read(2.0, serial=serial)
    assert robot.seen.values == (1.0,)
    robot.read(3.0)
    assert (robot.seen.values, robot.seen.moving, robot.seen.outcome) == ((3.0,), False, "done")
    assert robot.go(before) is Refusal.STALE


def test_an_old_observation_justifies_nothing_and_is_withdrawn():
    robot = Robot()
    first = robot.seen.number
    for _ in range(2):
        robot.wait(0.6)
        robot.read()
    assert robot.go(first) is Refusal.STALE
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
    assert robot.go() is None


def test_without_a_learner_not_even_the_head_may_move():
    robot = Robot()
    assert robot.orders[-1].may_move
    robot.wait(4, learner=False)
    assert not robot.orders[-1].may_move


def test_a_release_from_before_the_connection_is_said_not_to_count():
    robot = Robot(needs_release=True)
    robot.controller.hear_connection(Trouble("no route"))
    robot.switch(releases=1)
    assert robot.seen.hold == "no route"
    robot.controller.hear_connection(Connected())
    robot.read()
    assert (robot.seen.held, robot.seen.hold) == (True, "not released since it connected; release it")


def test_a_cancelled_goal_brakes_and_ends_at_a_standstill():
    robot = Robot()
    robot.go()
    robot.read(outcome="")
    assert (robot.seen.moving, robot.seen.steerable, robot.go()) == (True, True, None)
    robot.read(outcome="")
    robot.controller.cancel()
    assert (robot.orders[-1].brake, robot.go()) == (True, Refusal.BUSY)
    robot.read(outcome="cancelled")
    assert (robot.seen.moving, robot.seen.outcome) == (False, "cancelled")


@pytest.mark.parametrize(
    "change", [lambda robot: robot.switch(releases=1), lambda robot: robot.read(outcome="cancelled")]
)
def test_a_setback_is_reported_until_someone_steps_in_or_the_way_is_clear(change):
    robot = Robot()
    robot.go()
    robot.read(outcome="blocked", detail="a wall")
    robot.read(outcome="blocked", detail="a wall")
    assert (robot.seen.outcome, robot.seen.detail) == ("blocked", "a wall")
    change(robot)
    assert robot.seen.outcome == "cancelled"


def test_a_session_that_begins_stopped_has_asked_for_no_stop():
    orders = []
    outlets = Outlets(orders.append, lambda _: None, lambda _: None)
    controller = SafetyController("boot", TASK, 1.0, True, outlets)
    controller.hear_control(Control("s", epoch=2, stopped=True))
    controller.hear_connection(Connected())
    controller.hear_control(Control("s", epoch=3, stopped=True, episode=1))
    assert [order.stop for order in orders] == [False] * 3


@pytest.mark.parametrize(("change", "stop"), [("stopped", True), ("paused", False), ("repositioning", False)])
def test_only_a_stop_brakes_the_motion_of_others(change, stop):
    robot = Robot()
    for _ in range(2):
        robot.switch(**{change: True})
        assert robot.orders[-1].stop is stop


def test_an_order_says_whether_a_teacher_chose_it():
    robot = Robot()
    robot.controller.execute(Goal("1", "go", "boot", robot.control.epoch, robot.seen.number, by_teacher=True))
    assert robot.orders[-1].by_teacher


def test_a_reset_runs_only_while_the_robot_is_released_and_its_learner_is_there():
    robot = Robot(needs_release=True)
    robot.switch(episode=1, repositioning=True, resetting=True)
    assert (robot.orders[-1].reset, robot.seen.reset) == (False, "")
    robot.switch(releases=9)
    assert (robot.orders[-1].reset, robot.orders[-1].may_move, robot.seen.reset) == (True, False, "resetting")
    for hold, free in (
        (lambda: robot.switch(paused=True), lambda: robot.switch(paused=False)),
        (lambda: robot.switch(stopped=True), lambda: robot.switch(stopped=False, releases=10)),
        (robot.controller.stop, lambda: robot.switch(releases=11)),
        (lambda: robot.wait(4, learner=False), lambda: robot.wait(0)),
    ):
        hold()
        assert not robot.orders[-1].reset
        free()
        assert robot.orders[-1].reset
    robot.controller.hear_connection(ResetEnded(1, "no way home"))
    assert (robot.orders[-1].reset, robot.seen.reset, robot.seen.hold) == (
        False,
        "not_in_place",
        "no way home",
    )

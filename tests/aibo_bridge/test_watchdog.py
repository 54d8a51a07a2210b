"""The watchdog's rules, on a clock that the test turns."""

import ast
from pathlib import Path

import pytest
from geometry_msgs.msg import Twist, TwistStamped, Vector3

from cba_aibo_bridge import watchdog
from cba_aibo_bridge.watchdog import DrivingMark, Watchdog

GO, STOP = Twist(linear=Vector3(x=0.2)), Twist()


class Robot:
    def __init__(self, mark=None):
        self.now, self.sent = 100.0, []
        self.watchdog = Watchdog(self.sent.append, clock=lambda: self.now, mark=mark)

    def wait(self, seconds):
        self.now += seconds
        return self.watchdog.tick()

    def command(self, twist, delay=0.01):
        beat = self.wait(0.05)
        self.now += delay
        self.watchdog.hear(TwistStamped(header=beat, twist=twist))


@pytest.fixture
def robot():
    return Robot()


def test_it_sends_nothing_to_a_base_that_it_has_not_driven(tmp_path):
    robot = Robot(DrivingMark(tmp_path / "mark"))
    robot.wait(0)
    robot.command(STOP)
    robot.wait(2)
    robot.watchdog.stop()
    assert robot.sent == []


@pytest.mark.parametrize(("last", "sent"), [(GO, [STOP]), (STOP, [])])
def test_it_stops_the_base_only_if_an_earlier_run_left_it_moving(tmp_path, last, sent):
    killed = Robot(DrivingMark(tmp_path / "mark"))
    killed.command(GO)
    killed.command(last)
    restarted = Robot(DrivingMark(tmp_path / "mark"))
    restarted.wait(0)
    assert restarted.sent == sent


def test_silence_stops_the_base_and_then_leaves_cmd_vel_to_others(robot):
    robot.command(GO)
    assert (robot.wait(0.2).frame_id, robot.sent) == ("", [GO])
    assert robot.wait(0.05).frame_id
    robot.wait(0.5), robot.wait(0.6), robot.command(STOP), robot.wait(5)
    assert robot.sent == [GO, STOP, STOP]


@pytest.mark.parametrize("delay", [0.3, -1.0])
def test_a_command_that_is_late_or_meant_for_another_boot_moves_nothing(robot, delay):
    robot.command(GO, delay)
    assert robot.sent == []


def test_a_command_cannot_overtake_a_later_stop(robot):
    early = robot.wait(0.05)
    robot.command(STOP)
    robot.watchdog.hear(TwistStamped(header=early, twist=GO))
    assert robot.sent == []


def test_the_file_needs_nothing_of_cba():
    imports = [
        node
        for node in ast.walk(ast.parse(Path(watchdog.__file__).read_text()))
        if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    assert not [node for node in imports if "cba" in ast.unparse(node)]

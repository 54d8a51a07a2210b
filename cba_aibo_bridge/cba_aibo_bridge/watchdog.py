"""Stops a ROS base when cba's commands cease or come late. Copy this one file to the robot's own computer:

    python3 watchdog.py --ros-args -p cmd_vel:=cmd_vel -p stamped:=false

It sends its steady clock to the bridge, and passes on only commands that carry a recent reading of it. So a dead
link, a slow one and a dead bridge all stop the base, and no clocks need agree.

With `-p actions:=[dock,grasp]` it also cancels the bridge's goal for those actions when the bridge falls silent. A
robot with no wheels adds `-p wheels:=false`.
"""

import math
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import rclpy
from action_msgs.msg import GoalInfo
from action_msgs.srv import CancelGoal
from geometry_msgs.msg import Twist, TwistStamped
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.logging import get_logging_directory
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time
from std_msgs.msg import Header
from unique_identifier_msgs.msg import UUID

BEAT, COMMAND = "/watchdog/beat", "/watchdog/command"  # after the name of cmd_vel
GOAL = "/watchdog/goal"  # after the name of an action
# A best-effort subscription hears reliable and best-effort publishers alike.
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
PERIOD, TIMEOUT = 0.025, 0.25
# After this long it falls silent, which leaves cmd_vel to others.
STOP_SECONDS, CANCELS = 1.0, 8


class DrivingMark:
    """A file that exists while the base moves on our commands, so that it outlasts a watchdog that is killed."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)

    def may_be_set(self) -> bool:
        """Return whether an earlier run may have left the base moving. Where no file can be kept, it may."""
        return self._path.exists() or not os.access(self._path.parent, os.W_OK)

    def set(self, driving: bool) -> None:
        # A full disk must not hold up a stop.
        with suppress(OSError):
            if driving:
                self._path.touch()
            else:
                self._path.unlink()


class Watchdog:
    """Brakes only the motion that it has passed on, so other programs can drive the base in between."""

    def __init__(
        self,
        send: Callable[[Any], None],
        timeout: float = TIMEOUT,
        clock: Callable[[], float] = time.monotonic,
        mark: DrivingMark | None = None,
    ) -> None:
        self._send, self._timeout, self._clock = send, timeout, clock
        self._mark = mark
        self._lease = -math.inf  # the newest beat that has come back
        self._driving = mark is not None and mark.may_be_set()
        self._stopping_until = -math.inf

    def hear(self, command: Any) -> None:
        beat = command.header.stamp.sec + command.header.stamp.nanosec / 1e9
        if not max(self._lease, self._clock() - self._timeout) <= beat <= self._clock():
            return
        self._lease = beat
        if command.twist == Twist():
            self.stop()
        else:
            self._set_driving(True)
            self._stopping_until = -math.inf
            self._send(command.twist)

    def tick(self) -> Any:
        """Stop the base if that is due, and make the next beat. Its `frame_id` is a complaint, or empty."""
        now = self._clock()
        if now < self._stopping_until:
            self._send(Twist())
        if late := now - self._lease > self._timeout:
            self.stop()
        complaint = f"hears no command within {self._timeout} s of its beat" if late else ""
        return Header(stamp=Time(seconds=now).to_msg(), frame_id=complaint)

    def stop(self) -> None:
        if self._driving:
            self._send(Twist())
            self._stopping_until = self._clock() + STOP_SECONDS
            self._set_driving(False)

    def _set_driving(self, driving: bool) -> None:
        if self._mark and driving != self._driving:
            self._mark.set(driving)
        self._driving = driving


class Lease:
    """The bridge keeps naming the goal that it wants, and sends zeros when that has ended."""

    def __init__(
        self, cancel: Callable[[Any], Any], timeout: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._cancel, self._timeout, self._clock = cancel, timeout, clock
        self._goal, self._due, self._left = UUID(), math.inf, 0

    def hear(self, goal: Any) -> None:
        # Several times, since the goal itself may still be on its way.
        self._goal, self._due, self._left = goal, self._clock() + self._timeout, CANCELS * any(goal.uuid)

    def tick(self) -> None:
        if self._clock() > self._due:
            self.stop()

    def stop(self) -> None:
        if self._left:
            self._due, self._left = self._clock() + self._timeout, self._left - 1
            self._cancel(self._goal)


def wrap(twist: Any, stamped: bool) -> Any:
    """A command in the form that the base takes. With no stamp, the base times it by its own clock."""
    return TwistStamped(twist=twist) if stamped else twist


Watcher = tuple[Callable[[], None], Callable[[], None]]  # what to call at each period, and at the end


def _watch_base(node: Node, topic: str, stamped: bool, timeout: float) -> Watcher:
    kind = TwistStamped if stamped else Twist
    base, beats = node.create_publisher(kind, topic, 1), node.create_publisher(Header, topic + BEAT, NEWEST)
    name = f"cba_driving_{node.context.get_domain_id()}{base.topic_name.replace('/', '.')}"
    mark = DrivingMark(Path(get_logging_directory()) / name)
    watchdog = Watchdog(lambda twist: base.publish(wrap(twist, stamped)), timeout, mark=mark)

    def tick() -> None:
        beat = watchdog.tick()
        if not base.get_subscription_count():
            beat.frame_id = f"finds no base that takes {kind.__name__}; is its 'stamped' right?"
        beats.publish(beat)

    node.create_subscription(TwistStamped, topic + COMMAND, watchdog.hear, NEWEST)
    return tick, watchdog.stop


def _watch_action(node: Node, name: str, timeout: float) -> Watcher:
    client = node.create_client(CancelGoal, f"{name}/_action/cancel_goal")
    lease = Lease(
        lambda goal: client.call_async(CancelGoal.Request(goal_info=GoalInfo(goal_id=goal))), timeout
    )
    node.create_subscription(UUID, name + GOAL, lease.hear, NEWEST)
    return lease.tick, lease.stop


def main() -> None:
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: signals.append(received))
    # ROS needs a home for its logs, and a system service is given none.
    os.environ.setdefault("HOME", str(Path.home()))
    # rclpy's own handlers would shut ROS down before a last stop could go out.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = Node("cba_watchdog")
    defaults, any_type = (
        {"cmd_vel": "cmd_vel", "stamped": False, "timeout": TIMEOUT, "wheels": True, "actions": []},
        ParameterDescriptor(dynamic_typing=True),
    )
    topic, stamped, timeout, wheels, actions = (
        node.declare_parameter(*item, any_type).value for item in defaults.items()
    )
    if not (isinstance(timeout, int | float) and 0.1 <= timeout <= 2):
        sys.exit(f"watchdog: timeout: expected 0.1 to 2 seconds, got {timeout!r}")
    if not (isinstance(topic, str) and isinstance(stamped, bool)):
        sys.exit(
            f"watchdog: expected a topic for cmd_vel and true or false for stamped, got {topic!r} and {stamped!r}"
        )
    if not (
        isinstance(wheels, bool) and isinstance(actions, list) and all(isinstance(a, str) for a in actions)
    ):
        sys.exit(
            f"watchdog: expected true or false for wheels and a list for actions, got {wheels!r} and {actions!r}"
        )
    watchers = [_watch_action(node, name, timeout) for name in actions]
    watchers += [_watch_base(node, topic, stamped, timeout)] if wheels else []
    steady = Clock(clock_type=ClockType.STEADY_TIME)
    for tick, _ in watchers:
        node.create_timer(PERIOD, tick, clock=steady)
    try:
        while not signals:
            rclpy.spin_once(node, timeout_sec=0.1)
    finally:
        for _, stop in watchers:
            stop()
        time.sleep(0.1)
        rclpy.try_shutdown()


if __name__ == "__main__":
    main()

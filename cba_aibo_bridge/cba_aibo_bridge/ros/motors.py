"""A base's `cmd_vel`: speeds that change gently, and stops that are repeated until it is seen to stand.

Other programs may drive the same base. Nothing is sent but our own motion, its end, and a stop that someone asks for.
"""

import asyncio
import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from operator import gt
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile
from std_msgs.msg import Header

from cba_aibo_bridge import watchdog
from cba_aibo_bridge.driver import Blocked, Setup
from cba_aibo_bridge.ros.odometry import Odometer, moves
from cba_aibo_bridge.ros.wheels import Wheels
from cba_core.task.moves import Speeds

# A command that could not be delivered in time is never delivered.
COMMANDS = QoSProfile(depth=1, lifespan=Duration(seconds=0.3))
# A stop has no lifespan, which DDS may reckon by the two computers' clocks.
STOPS = QoSProfile(depth=1)
PERIOD = 0.05
_LAST_STOPS = 6  # sent after the base is seen to stand
_UNSEEN_STOP_SECONDS = 3.0  # for a base without odometry
_STALL_SECONDS = 2.0
_LAG_SECONDS = 0.5  # for which a base may still speed up after our last command
_SPEEDING_UP = Speeds(0.05, 0.25, 0.05)  # more than the noise of odometry
_CONTEST_SECONDS = 2.0  # for which our stop competes with another program on the same topic


class Motors:
    """Lives on the driver's loop. Motion goes through the watchdog, unless the base is simulated or stops by itself."""

    def __init__(
        self,
        options: Mapping[str, Any],
        setup: Setup,
        odometer: Odometer,
        tell: Callable[[Speeds], None],
    ) -> None:
        """`tell` hears each command."""
        self.kind = TwistStamped if options["stamped"] else Twist
        self.guarded = "cmd_vel_timeout" not in options and not setup.simulated
        self.has_stalled = False
        self._options, self._speed, self._odometer, self._tell = options, setup.speed, odometer, tell
        self._clock = setup.clock
        self._period = PERIOD / max(setup.speed / 3, 1)
        self._repetition: asyncio.TimerHandle | None = None
        self._velocity = Speeds()
        self._beat = Header()
        self._sent = self._beat_heard = self._stopped = self._sensed = -math.inf
        self._news = asyncio.Event()
        self._stalled = 0.0  # seconds for which it has been told to move, and has not
        self._stopping: asyncio.Task[None] | None = None
        self._holding = False  # the base against another program, which would drive on when our stops end
        self._was_taken = False
        self._driven = False  # we have sent a speed, and no stop has followed
        self._lent = False  # to a skill, which may have set the base moving

    def attach(self, node: Node, on_loop: Callable[..., None], topic: str) -> None:
        self._stops = node.create_publisher(self.kind, topic, STOPS)
        self._wheels = Wheels(node, topic)
        self._count_publishers = partial(node.count_publishers, topic)
        if not self.guarded:
            self._base = node.create_publisher(self.kind, topic, COMMANDS)
        else:
            self._watchdog = node.create_publisher(TwistStamped, topic + watchdog.COMMAND, watchdog.NEWEST)
            node.create_subscription(
                Header, topic + watchdog.BEAT, partial(on_loop, self._hear_beat), watchdog.NEWEST
            )

    def _hear_beat(self, beat: Any) -> None:
        self._beat, self._beat_heard = beat, time.monotonic()
        # The watchdog keeps these to itself. They prove the round trip before anything depends on it.
        if not any(self._velocity):
            self._watchdog.publish(TwistStamped(header=beat))

    @property
    def has_odometry(self) -> bool:
        return self._sensed - self._odometer.heard < _UNSEEN_STOP_SECONDS

    @property
    def rolling(self) -> bool:
        return self._odometer.rolling and self._clock.now() - self._odometer.heard < _UNSEEN_STOP_SECONDS

    def hear_sensor(self) -> None:
        self._sensed = self._clock.now()
        self._news.set()

    @property
    def _unguarded(self) -> bool:
        return self.guarded and time.monotonic() - self._beat_heard > watchdog.TIMEOUT

    @property
    def deserted(self) -> bool:
        """Whether something took its commands, and no longer does."""
        taken = bool(self._stops.get_subscription_count())
        self._was_taken |= taken
        return self._was_taken and not taken

    def complaint(self) -> str:
        if not self._stops.get_subscription_count():
            cause = (
                f"nothing subscribes to {self._stops.topic_name} as {self.kind.__name__}; is 'stamped' right?"
            )
            return f"its motors are not listening ({cause})"
        if self._unguarded:
            return (
                "nothing would stop it if the link failed (no watchdog is heard; "
                "run watchdog.py on the robot, or state the base's own 'cmd_vel_timeout')"
            )
        return (
            self._beat.frame_id and f"commands do not reach its motors (the watchdog {self._beat.frame_id})"
        )

    @property
    def standing(self) -> bool:
        heard = self._odometer.heard if self.has_odometry else self._sensed
        settled = heard > self._stopped + self._options["settle"] / self._speed
        return settled and not any(self._velocity) and not (self.has_odometry and self._odometer.rolling)

    async def drive(self, speeds: Speeds, seconds: float, check: Callable[[], None]) -> None:
        """`check` raises to end it. The base is left at speed, for the next primitive or for `brake`."""
        end, self.has_stalled = self._clock.now() + seconds / self._speed, False
        while (left := end - self._clock.now()) > 0:
            check()
            if any(speeds) or any(self._velocity):
                self._advance(speeds)
            elif self._driven:
                self.halt()
            if self._stalled > _STALL_SECONDS:
                self.has_stalled = True
                raise Blocked("it is told to drive, but does not move")
            self._news.clear()
            # A new scan is checked at once.
            alarm = self._clock.call_later(min(left, self._period), self._news.set)
            await self._news.wait()
            alarm.cancel()

    def _advance(self, speeds: Speeds) -> None:
        self._cease_stopping()
        if self._odometer.progressed >= self._sent:
            self._stalled = 0.0
        elapsed = self._approach(speeds)
        if self.has_odometry and moves(self._velocity):
            self._stalled += elapsed

    async def brake(self) -> None:
        while any(self._velocity):
            self._approach(Speeds())
            await self._clock.sleep(self._period)

    async def hand_over(self) -> None:
        """Slow down and fall silent, since a skill may drive the base itself."""
        await self.brake()
        self._cease_stopping()
        self._lent = True

    def _approach(self, target: Speeds) -> float:
        """Send the next speeds on the way to these, and give the seconds that this covers."""
        now = self._clock.now()
        # A simulator's clock may advance in steps that are longer than the period.
        longest = 4 * self._period if self._clock.simulated and any(self._velocity) else self._period
        elapsed, self._sent = min(now - self._sent, longest), now
        keys = "acceleration", "angular_acceleration", "acceleration"
        limits = (self._options[key] * elapsed * self._speed for key in keys)
        nearer = (
            min(max(wanted, speed - limit), speed + limit)
            for wanted, speed, limit in zip(target, self._velocity, limits, strict=True)
        )
        # A watchdog that has died has left the base at its last speed.
        self._send(Speeds() if self._unguarded else Speeds(*nearer))
        self._driven = True
        return elapsed

    def _send(self, speeds: Speeds) -> None:
        self._velocity = speeds
        self._repeat()
        self._tell(speeds)

    def _repeat(self) -> None:
        """Publish the speeds, and again while a slow /clock holds up the next ones, since a watchdog does not wait.

        If /clock stands still, the base is told to stand, in case the simulator has only lost its bridge.
        """
        if self._repetition:
            self._repetition.cancel()
        if self._clock.simulated and any(self._velocity):
            self._repetition = asyncio.get_running_loop().call_later(1.5 * PERIOD, self._repeat)
        speeds = Speeds() if self._clock.paused else self._velocity
        twist = Twist()
        twist.linear.x, twist.angular.z, twist.linear.y = map(float, speeds)
        command = watchdog.wrap(twist, self._options["stamped"])
        if self.guarded:
            self._watchdog.publish(TwistStamped(header=self._beat, twist=twist))
        else:
            self._base.publish(command)
        if not any(speeds):
            self._stops.publish(command)

    @property
    def stopping(self) -> bool:
        """Whether a stop is being repeated."""
        return self._stopping is not None and not self._stopping.done()

    @property
    def in_use(self) -> bool:
        """Whether we, or a skill of ours, are driving the base or stopping it."""
        return self._driven or self._lent or self.stopping

    def halt(self) -> None:
        """Brake the base if we, or a skill of ours, have set it moving."""
        left_moving = self._lent and (self.rolling or not self.has_odometry)
        self._lent = False
        if self._driven or left_moving:
            self._begin_stopping(requested=False)

    def stop(self) -> None:
        """Brake the base, whoever has set it moving. If that is another program, hold it until `release`."""
        self._holding |= self.rolling and not self.in_use
        self._lent = False
        self._begin_stopping(requested=True)

    def release(self) -> None:
        self._holding = False

    def _begin_stopping(self, requested: bool) -> None:
        self._cease_stopping()
        self._send(Speeds())
        self._driven = False
        self._stopped = self._clock.now()
        self._stalled = 0.0
        self._stopping = asyncio.create_task(self._repeat_stop(requested))

    def _cease_stopping(self) -> None:
        if self._stopping:
            self._stopping.cancel()
        self._stopping = None

    async def _repeat_stop(self, requested: bool) -> None:
        """It outlasts the connection. It does end, since zeros for ever lock others out of a twist_mux."""
        left = _LAST_STOPS
        slowest = Speeds(math.inf, math.inf, math.inf)
        went_round = False
        while left or self._holding:
            await asyncio.sleep(PERIOD)
            # Only once, since a joystick may be driving.
            if self.rolling and self._odometer.heard > self._stopped + _LAG_SECONDS and not went_round:
                went_round = True
                self._wheels.stop()
            if not requested and self._is_taken_over(slowest):
                return
            if not self.rolling or self._odometer.heard > self._stopped + _LAG_SECONDS:
                slowest = Speeds(*map(min, slowest, map(abs, self._odometer.speeds)))
            self._send(Speeds())
            seen = self.has_odometry or self._sensed > self._stopped + _UNSEEN_STOP_SECONDS
            left = max(left - 1, 0) if seen and self.standing else _LAST_STOPS

    def _is_taken_over(self, slowest: Speeds) -> bool:
        """Return whether another program drives the base. One that only missed our stop would not speed up."""
        since_stop = self._odometer.heard - self._stopped
        if not self.rolling or since_stop < _LAG_SECONDS:
            return False
        gains = (abs(speed) - least for speed, least in zip(self._odometer.speeds, slowest, strict=True))
        if any(map(gt, gains, _SPEEDING_UP)):
            return True
        # Our stops are one publisher, and our commands or the watchdog's are another.
        return since_stop > _CONTEST_SECONDS and self._count_publishers() > 2

"""Any ROS robot: `cmd_vel` or skills as primitives, features from topics, and guards that no policy overrules."""

import asyncio
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from operator import gt
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import BatteryState

from cba_aibo_bridge.driver import (
    Blocked,
    Driver,
    Failed,
    LinkError,
    NoReading,
    Setup,
    check_covers,
)
from cba_aibo_bridge.option_schemas import record, table
from cba_aibo_bridge.ros.command_graph import CommandGraph
from cba_aibo_bridge.ros.drawing import Drawing
from cba_aibo_bridge.ros.fields import Field
from cba_aibo_bridge.ros.guard import Obstacle, approve_direction, check_bumper, check_laser, unproven_sides
from cba_aibo_bridge.ros.interfaces import check_topic
from cba_aibo_bridge.ros.laser import Laser
from cba_aibo_bridge.ros.live import Live
from cba_aibo_bridge.ros.motors import PERIOD, Motors
from cba_aibo_bridge.ros.options import DEFAULTS, GUARD, OPTIONS, SPEEDS
from cba_aibo_bridge.ros.proof_of_simulation import ProofOfSimulation
from cba_aibo_bridge.ros.reset import Reset
from cba_aibo_bridge.ros.sensors import Sensors
from cba_aibo_bridge.ros.sequence import SkillSequence
from cba_aibo_bridge.ros.skills import is_skill
from cba_aibo_bridge.ros.targets import Targets
from cba_aibo_bridge.timeouts import within
from cba_aibo_bridge.transport.inbox import Inbox
from cba_core.config.yaml_file import check
from cba_core.errors import InputError, about
from cba_core.kinds.values import State
from cba_core.robot.simulated_time import PAUSED
from cba_core.scene import Scene
from cba_core.storage.bags import Account, Bag
from cba_core.task import Task
from cba_core.task.moves import Speeds, moves_of

_STANDSTILL_SECONDS = 3.0
_COASTING_SECONDS = 2.0  # after which a robot with no speeds of its own is taken to be carried


class RosBase(Driver):
    emulator = "cba_aibo_bridge.ros.emulator:BaseEmulator"
    rest = 0.1
    linger = 1.0  # DDS drops a message with its sender, so a busy robot would never get its stop

    def __init__(self, setup: Setup, **given: Any) -> None:
        check(given, OPTIONS)
        options: dict[str, Any] = DEFAULTS | given
        self.options = options
        super().__init__(setup, options["patience"])
        namespace = {"address": setup.address.rstrip("/")} if setup.address.strip("/") else {}
        for key, name in (
            namespace
            | {key: options[key] for key in ("cmd_vel", "odometry", "battery", "tf") if key in options}
        ).items():
            with about(key):
                check_topic(name)
        self._check_primitives()
        self._moves = moves_of(setup.task, options)
        self._wheeled = any(any(move.axes) for move in self._moves.values())
        guard = self._wheeled and options["guard"]
        self._guard: dict[str, Any] = {} if guard is False else GUARD | ({} if guard is True else guard)
        self._live = Live(self.resolve, self.clock)
        self._sensors = Sensors(setup, options, self._live, self._guard.get("scan"))
        self.skills = dict(self._make_skills())
        with about("episode.reset"):
            # With no seed, so that no test begins its episodes where the lessons did.
            self._reset = Reset(setup, self.resolve, np.random.default_rng())
        self._resetting = False
        self._clock_resets = 0
        self._proof = (
            ProofOfSimulation(self.clock.simulated) if setup.simulated and self.clock.simulated else None
        )
        self._drawing = Drawing(setup, options, self._sensors, self._guard)
        self.motors = Motors(options, setup, self._sensors.odometer, self._sensors.hear_command)
        self._prompt, self._battery = self._sensors.prompt, self.resolve(options["battery"])
        self.sensor = self._prompt[0] if self._prompt else "its features"
        self.topics = {self._battery: BatteryState} | self._sensors.topics  # by full name
        self._bumper, self._bumper_topic, self._bumped = None, "", 0.0
        if "bumper" in options:
            with about("bumper"):
                self._bumper = Field(options["bumper"], lists=True)
                self._bumper_topic = self.resolve(check_topic(options["bumper"]["topic"]))
            if self.topics.setdefault(self._bumper_topic, self._bumper.kind) is not self._bumper.kind:
                raise InputError(f"the topic {options['bumper']['topic']} is given two message types")
        self._inbox = Inbox()
        self._running: tuple[SkillSequence, float] | None = None  # and since when
        self._skill_ended = -math.inf
        self._samples_at_rest = 0
        self._speeds = Speeds()
        self._guarded = False  # its last primitive was one whose way the guards can see
        self._surprised = False  # by an obstacle that was not there when the primitive was chosen
        self._approved = ""  # the next primitive, if a teacher chose it

    def _check_primitives(self) -> None:
        check_covers("primitives", "action", self.options["primitives"], self.setup.task.actions)
        for action, primitive in self.options["primitives"].items():
            if not is_skill(primitive):
                check({"primitives": {action: primitive}}, record(primitives=table(SPEEDS)))

    def _make_skills(self) -> Iterator[tuple[str, SkillSequence]]:
        task = self.setup.task
        robot = self.setup.address.strip("/") or self.setup.robot
        targets = Targets(task, self._sensors)
        for action, primitive in self.options["primitives"].items():
            if is_skill(primitive):
                with about(f"primitives.{action}"):
                    skill = SkillSequence(
                        primitive, self.resolve, robot, task.action(action), targets, self.clock
                    )
                yield action, skill

    def resolve(self, topic: str) -> str:
        """An emulated robot's topics are all below the session's namespace, even those written with a /."""
        if self.setup.emulated:
            return f"{self.setup.robot}/emulator/base/{topic.lstrip('/')}"
        namespace = self.setup.address.strip("/")
        return topic if topic.startswith("/") else f"/{namespace}/{topic}" if namespace else f"/{topic}"

    @property
    def target(self) -> str:
        skills = () if self._wheeled else self.skills.values()
        return next((skill.name for skill in skills), self.resolve(self.options["cmd_vel"]))

    @property
    def controls(self) -> set[str]:
        """Robots may share a topic to speak on, or a lift to call, outside their own namespaces."""
        actions = (name for skill in self.skills.values() for name in skill.action_names)
        return {self.target, *(name for name in actions if name.startswith(self.resolve("")))}

    @classmethod
    def read_bag(
        cls, bag: Bag, task: Task, address: str, options: Mapping[str, Any], account: Account
    ) -> Iterator[tuple[State, str]]:
        from cba_aibo_bridge.ros.recording import files, lessons, playback  # which no live robot needs

        driver = cls(Setup("", task, address=address), **{str(key): value for key, value in options.items()})
        with files.opened(bag.path) as recorded:
            played = playback.Playback(bag, recorded, driver.setup, driver.options, driver.resolve)
            yield from lessons.Lessons(played, task, driver.options, bag.every, account)

    def attach(self, node: Node, loop: asyncio.AbstractEventLoop) -> None:
        self._node = node
        on_loop: Any = loop.call_soon_threadsafe
        if self._wheeled:
            self.motors.attach(node, on_loop, self.target)
        for skill in self.skills.values():
            skill.attach(node, on_loop)
        self._reset.attach(node, on_loop)
        self.clock.attach(node, loop)
        self._live.attach(node, self.topics, partial(on_loop, self._receive))

    def _receive(self, name: str, message: Any) -> None:
        if (simulated := self.clock.simulated) and simulated.resets != self._clock_resets:
            self._clock_resets = simulated.resets
            self.forget()
        if self._proof:
            self._proof.hear(name, message)
        if self._bumper and name == self._bumper_topic:
            self._bumped = self._bumper.read(message)
        if name == self._sensors.odometry and hasattr(message, "twist"):
            self._drawing.hear_odometry(message)
        counts = self._sensors.hear(name, message)
        if counts and name == self.sensor:
            self._sampled()
        if counts or name == self._battery:
            self._inbox.put(name, message)

    def _sampled(self) -> None:
        self.motors.hear_sensor()
        resting = not self._busy_skill() and (
            self.motors.standing if self._wheeled else not self._is_coasting
        )
        self._samples_at_rest = self._samples_at_rest + 1 if resting else 0

    def _busy_skill(self) -> str:
        return next(
            filter(None, (skill.unfinished for skill in self.skills.values())), self._reset.unfinished
        )

    def unfinished(self) -> str:
        return self._busy_skill() or self._motion()

    @property
    def _is_coasting(self) -> bool:
        """Nav2 reports the end of a goal before its smoother has brought the base to rest."""
        return self.motors.rolling and self.clock.now() - self._skill_ended < _COASTING_SECONDS

    def _motion(self) -> str:
        if not (self.motors.rolling if self._wheeled else self._is_coasting):
            return ""
        return (
            "it is still rolling"
            if self.motors.in_use or self._is_coasting
            else "something else is moving it"
        )

    async def connect(self) -> None:
        for laser in self._sensors.feeds.lasers.values():
            laser.distrust()
        with suppress(TimeoutError):
            await within(self.check(), 5)
            return
        raise LinkError(self.complaint() or (PAUSED if self.clock.paused else "its sensors are too slow"))

    def scene(self) -> Scene | None:
        if not (self._wheeled or self._sensors.feeds.lasers):
            return None
        self._drawing.follow_map(self._node, {self.resolve("map"), "/map"})
        return self._drawing.scene(self._gone() or self._sensors.complaint())

    def _gone(self) -> str:
        heard = [feed.name for feed in self._sensors.vital if feed.count and feed.complaint()]
        if gone := [name for name in heard if not self._node.count_publishers(name)]:
            return f"the robot's program has gone (nothing publishes {', '.join(gone)})"
        if self._wheeled and self.motors.deserted:
            return "the robot's program has gone, and nothing takes its commands"
        return ""

    def complaint(self) -> str:
        simulated = self.clock.simulated
        if complaint := (simulated and simulated.complaint()) or self._gone():
            return complaint
        if complaint := self._sensors.complaint():
            return PAUSED if self.clock.paused else complaint
        if self._proof and (complaint := self._proof.complaint()):
            return complaint
        # A bumper may speak only when it is pressed, so only its presence can be checked.
        if self._bumper and not self._node.count_publishers(self._bumper_topic):
            return f"its bumper is not connected (nothing publishes {self._bumper_topic})"
        parts: list[Any] = [self.motors] if self._wheeled else []
        return next(filter(None, (part.complaint() for part in (*parts, *self.skills.values()))), "")

    def advice(self) -> Mapping[str, str]:
        advice = {}
        if self._wheeled and self._sensors.odometer.heard < 0:
            advice["odometry"] = (
                f"none on {self.resolve(self.options['odometry'])}, so no stop or stall is seen"
            )
        if self._wheeled and (warning := CommandGraph(self._node).bypass_warning(self.target)):
            advice["cmd_vel"] = warning
        if self._guard and (sides := unproven_sides(self._guard_laser, self._guard, self._moves.values())):
            advice["guard"] = (
                f"the laser has seen nothing {' or '.join(sides)}, so it drives that way only once a teacher "
                "has chosen to; if this is open space, see 'rep_117' and 'zero_is_far'"
            )
        if (timeout := self.options.get("cmd_vel_timeout", 0)) > 0.5:
            advice["time-out"] = f"the base drives on for {timeout} s when its link dies; use the watchdog"
        if held := [n for n, move in self._moves.items() if any(map(gt, move.tops, move.limits))]:
            advice["limits"] = (
                f"the range of {held[0]} is past the base's limits, to which its speeds are held"
            )
        if warnings := dict.fromkeys(filter(None, (skill.advice() for skill in self.skills.values()))):
            advice["skills"] = "; ".join(warnings)
        return advice | self._sensors.advice()

    async def sample(self) -> None:
        await (self._inbox.next(self.sensor) if self._prompt else self._next_of_each())

    async def _next_of_each(self) -> None:
        await asyncio.gather(*map(self._inbox.next, self._prompt))
        if not self._prompt:
            # No topic sets the pace.
            await self.clock.sleep(self.rest)
            self._sampled()

    async def check(self) -> None:
        await self._next_of_each()
        while self.complaint():
            await asyncio.sleep(PERIOD)

    async def sense(self, may_move: bool) -> Mapping[str, float]:
        if may_move:
            self.motors.release()
        deadline = self.clock.now() + _STANDSTILL_SECONDS + self.options["settle"]
        await self._next_of_each()
        # The first sample at rest may have been measured, in part, while the base still moved.
        while self._samples_at_rest < 2:
            # A robot that is held decides nothing, so it need not wait for another program to finish.
            if not (may_move or self.motors.in_use or self._busy_skill()) and self.motors.rolling:
                break
            if self.clock.now() > deadline:
                raise NoReading(self.unfinished() or "it has not come to rest")
            await self._next_of_each()
        return self._sensors.values()

    async def glance(self) -> Mapping[str, float]:
        await self._next_of_each()
        return self._sensors.values()

    def steers(self, action: str) -> bool:
        move = self._moves.get(self.setup.task.action(action).name)
        return self._wheeled and move is not None and not move.whole

    def can_cancel(self, action: str) -> bool:
        skill = self.skills.get(self.setup.task.action(action).name)
        return bool(skill and skill.can_be_stopped)

    def time_limit(self, action: str) -> float:
        skill = self.skills.get(action and self.setup.task.action(action).name)
        return super().time_limit(action) + (skill.seconds if skill else 0)

    def progress(self) -> str:
        if self._running is None:
            return ""
        skill, began = self._running
        return ", ".join(filter(None, (f"{self.clock.now() - began:.0f} s", skill.feedback)))

    def approve(self, action: str) -> None:
        self._approved = action

    async def perform(self, action: str) -> None:
        approved = self._approved == action
        self._approved = ""
        try:
            named = self.setup.task.action(action)
            values = named.values(self.setup.task.parse(action).values, hold=True)
        except InputError as error:
            raise Failed(str(error)) from None
        self._guarded = named.name not in self.skills
        if skill := self.skills.get(named.name):
            await self.motors.hand_over()
            self._running = skill, self.clock.now()
            return await skill.run(values)
        move = self._moves[named.name]
        if not self._wheeled:
            return await self.pause(move.seconds)
        self._speeds, self._surprised = move.speeds(values), False
        if approved and self._guard:
            approve_direction(self._guard_laser, self._guard, self._speeds)
        self._check_guards()
        try:
            await self.motors.drive(self._speeds, move.seconds, self._check_guards)
        except Obstacle:
            # The policy has yet to decide on this very scan, and may turn away. The base stands meanwhile.
            self._surprised = True
            self.halt()
            await self.clock.sleep(self.patience if self.steers(action) else 0)
            raise

    def unblocked(self) -> bool:
        if not self._guarded:
            return False
        if self._surprised:
            return True
        try:
            self._check_guards()
        except Blocked:
            return False
        return not self.motors.has_stalled

    def _check_guards(self) -> None:
        check_bumper(self._bumped, self._speeds)
        if self._guard:
            check_laser(self._guard_laser, self._guard, self.patience, self._speeds)

    @property
    def _guard_laser(self) -> Laser:
        return self._sensors.feeds.lasers[self._guard["scan"]]

    async def brake(self) -> None:
        await self.motors.brake()

    def halt(self) -> None:
        self._skill_ended = self.clock.now() if self._running else self._skill_ended
        self._samples_at_rest, self._running = 0, None
        for skill in self.skills.values():
            skill.halt()
        # A simulator's reset goes on while its sensors are lost. Whoever ends a reset cancels it.
        if not self._resetting:
            self._reset.halt()
            if self._wheeled:
                self.motors.halt()

    async def check_reset(self) -> None:
        await self._reset.check()

    async def reset(self) -> None:
        if self._proof and (complaint := self._proof.complaint()):
            raise Failed(complaint)
        if self.setup.simulated and self._wheeled and self._motion():
            self.motors.stop()
        self.motors.release()
        with suppress(TimeoutError):
            async with self.clock.timeout(_STANDSTILL_SECONDS):
                while self.unfinished():
                    await asyncio.sleep(PERIOD)
        if not self.setup.simulated and (unfinished := self.unfinished()):
            raise Failed(unfinished)
        if self._reset.is_empty:
            return
        await self.motors.hand_over()
        self._resetting = True
        try:
            await self._reset.run()
        finally:
            self._resetting = False
            self.halt()
        # Readings of the world as it was may still be on their way.
        await self.clock.sleep(self.patience)

    def stop(self) -> None:
        self.halt()
        if self._wheeled:
            self.motors.stop()

    def forget(self) -> None:
        self._sensors.forget()
        self._drawing.forget()

    async def battery(self) -> float | None:
        try:
            state = await within(self._inbox.next(self._battery), 1.5)
        except TimeoutError:
            return None
        # The message asks for 0 to 1, but some bases send per cent.
        charge = state.percentage / 100 if state.percentage > 1.5 else state.percentage
        return min(charge, 1.0) if charge >= 0 else None

    def close(self, flush: bool) -> None:
        """There is nothing to hang up, and a stop must go on being repeated."""

"""Supplies a robot's messages from a recording, in the order in which they were true."""

import heapq
import math
from collections.abc import Callable, Iterator, Mapping
from itertools import count
from types import SimpleNamespace
from typing import Any

from cba_aibo_bridge.driver import Setup
from cba_aibo_bridge.ros.odometry import ODOMETRY
from cba_aibo_bridge.ros.recording.clocks import LONGEST_DELAY, RobotClock, Survey
from cba_aibo_bridge.ros.recording.files import BagFiles
from cba_aibo_bridge.ros.sensors import Sensors
from cba_aibo_bridge.ros.supplier import stamp_of
from cba_core.errors import InputError, unknown
from cba_core.storage.bags import Bag
from cba_core.task.moves import Speeds

# What will do in the place of each.
_KINDS = {"Twist": "TwistStamped", "Image": "CompressedImage", "CompressedImage": "Image"}
_REACTION = 1e-3  # seconds: a command comes after the reading of the same instant


class Playback:
    """Holds only the messages that a delayed one may yet come before."""

    def __init__(
        self,
        bag: Bag,
        files: BagFiles,
        setup: Setup,
        options: Mapping[str, Any],
        resolve: Callable[[str], str],
    ) -> None:
        self._bag, self._files, self._resolve, self._now = bag, files, resolve, 0.0
        self._by_stamps = options["check_stamps"] or bag.clock_offset is not None
        self.sensors, self.cmd_vel = Sensors(setup, options, self), self.resolve(options["cmd_vel"])
        self._frames = self.sensors.feeds.trees.topics
        self._names = {*self.sensors.topics, self.cmd_vel}
        if files.types.get(self.sensors.odometry) != "Odometry":
            self._names -= {self.sensors.odometry}
        self._check_topics()
        self._statics: dict[tuple[str, str], Any] = {}
        survey = self._survey()
        self._commands_in_step = survey.commands_in_step
        self._clock = RobotClock.behind(bag.clock_offset or 0)
        if self._by_stamps and bag.clock_offset is None:
            self._clock = survey.robot_clock()
        self.note, self._delay = self._clock.note, survey.longest_delay(self._clock) * self._by_stamps

    def now(self) -> float:
        return self._now

    ros_time = now

    def resolve(self, topic: str) -> str:
        remapped = {old.strip("/"): "/" + new.lstrip("/") for old, new in self._bag.remap.items()}
        full = self._resolve(topic)
        return remapped.get(full.strip("/")) or remapped.get(topic.strip("/")) or full

    def published(self, name: str) -> bool | None:
        # Static transforms are sent once, and so are often missing from a recording of a robot that has them.
        return name in self._files.types or (None if name.endswith("_static") else False)

    def _check_topics(self) -> None:
        recorded = self._files.types
        needed = {name: kind.__name__ for name, kind in self.sensors.needed.items()} | {self.cmd_vel: "Twist"}
        for name, kind in needed.items():
            if name not in recorded:
                raise InputError(
                    f"it has no {kind} to read: {unknown('topic', name, recorded)} (see --remap)"
                )
            if recorded[name] not in (kind, _KINDS.get(kind)):
                raise InputError(f"{name} holds {recorded[name]}, but the session expects {kind}")
        moving = [name for name, (_, static) in self._frames.items() if not static]
        self.has_moving_frames = any(name in recorded for name in moving)
        wanted = {*self.sensors.topics, self.cmd_vel}
        if strangers := {"/" + name.lstrip("/") for name in self._bag.remap.values()} - wanted:
            raise InputError(f"--remap: the session reads no topic that {min(strangers)} could stand for")

    def _parts(self, name: str, message: Any) -> list[Any]:
        """Each transform has a stamp of its own."""
        return list(message.transforms) if name in self._frames else [message]

    def _survey(self) -> Survey:
        survey = Survey()
        for recorded, name, message in self._files.messages({*self._names, "/clock"}, "Surveying"):
            if name in self._frames:
                for part in message.transforms:
                    if self._frames[name][1]:
                        self._statics.setdefault((name, part.child_frame_id), part)
                    else:
                        survey.add("frame", f"{name} {part.child_frame_id}", recorded, stamp_of(part))
            elif name == self.cmd_vel:
                survey.add("command", name, recorded, stamp_of(message), *speeds_in(message)[:2])
            elif name == self.sensors.odometry:
                speeds = (ODOMETRY[key](message) for key in ("speed", "turn_rate"))
                survey.add("odometry", name, recorded, stamp_of(message), *speeds)
            elif name == "/clock":
                survey.add("clock", name, recorded, message.clock.sec + message.clock.nanosec / 1e9)
            else:
                survey.add("sensor", name, recorded, stamp_of(message))
        return survey

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        """Each message with its topic, while `now` is when it was true."""
        # On the robot these had been sent before the recording began.
        for (name, _), stamped in self._statics.items():
            yield name, SimpleNamespace(transforms=[stamped])
        waiting: list[tuple[float, int, str, Any]] = []
        order = count()
        for recorded, name, message in self._files.messages(self._names, "Reading"):
            arrived = float(self._clock(recorded))
            for part in self._parts(name, message):
                stamp = stamp_of(part) * self._by_stamps
                if stamp and name == self.cmd_vel and self._commands_in_step:
                    stamp = float(self._clock(stamp))
                timed = stamp and 0 <= arrived - stamp <= LONGEST_DELAY and not name.endswith("_static")
                true_at = (stamp if timed else arrived) + _REACTION * (name == self.cmd_vel)
                whole = SimpleNamespace(transforms=[part]) if name in self._frames else part
                heapq.heappush(waiting, (true_at, next(order), name, whole))
            yield from self._due(waiting, arrived - self._delay - _REACTION)
        yield from self._due(waiting, math.inf)

    def _due(self, waiting: list[tuple[float, int, str, Any]], until: float) -> Iterator[tuple[str, Any]]:
        while waiting and waiting[0][0] < until:
            true_at, _, name, message = heapq.heappop(waiting)
            self._now = max(self._now, true_at)
            yield name, message


def speeds_in(command: Any) -> Speeds:
    twist = getattr(command, "twist", command)
    return Speeds(twist.linear.x, twist.angular.z, twist.linear.y)

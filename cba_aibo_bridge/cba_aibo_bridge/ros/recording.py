"""Lessons from a rosbag: each `cmd_vel` as the nearest primitive, in the state that the sensors then showed."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from cba_aibo_bridge.driver import NoReading, Setup
from cba_aibo_bridge.ros.sensors import Sensors
from cba_core.errors import InputError, unknown
from cba_core.progress import tracked
from cba_core.robot.memory import Memory
from cba_core.storage.bags import Bag
from cba_core.values import State

# A command fits a primitive within this distance, on axes scaled to the primitives' top speeds.
_TOLERANCE = 0.5
_STILL = 0.05
_KINDS = {
    "Twist": "TwistStamped",
    "Image": "CompressedImage",
    "CompressedImage": "Image",
}  # and what will do too


class Primitives:
    def __init__(self, options: Mapping[str, Any]) -> None:
        moves = {a: move for a, move in options["primitives"].items() if "type" not in move}
        speeds = {a: (move.get("linear", 0), move.get("angular", 0)) for a, move in moves.items()}
        if not any(map(any, speeds.values())):
            raise InputError("no primitive has a speed, so no cmd_vel can become one")
        tops = (max(map(abs, axis)) for axis in zip(*speeds.values(), strict=True))
        self._scale = [
            top or options[f"max_{axis}"] for top, axis in zip(tops, ("linear", "angular"), strict=True)
        ]
        self._points = {action: self._scaled(*speed) for action, speed in speeds.items()}

    def _scaled(self, linear: float, angular: float) -> tuple[float, float]:
        return linear / self._scale[0], angular / self._scale[1]

    def nearest(self, linear: float, angular: float) -> str | None:
        point = self._scaled(linear, angular)
        # However slow a primitive is, standing must not teach it.
        still = math.hypot(*point) < _STILL
        gaps = {a: math.dist(point, own) for a, own in self._points.items() if not (still and any(own))}
        return min((a for a in gaps if gaps[a] <= _TOLERANCE), key=gaps.__getitem__, default=None)


class Playback:
    """Holds one message of each topic, however long the recording is."""

    def __init__(
        self, bag: Bag, setup: Setup, options: Mapping[str, Any], resolve: Callable[[str], str]
    ) -> None:
        self._bag, self._task, self._options, self._resolve = bag, setup.task, options, resolve
        self._now, self._has_tf = 0.0, False
        self._sensors = Sensors(setup, options, self._name, lambda: self._has_tf, lambda: self._now)
        self._primitives = Primitives(options)

    def _name(self, topic: str) -> str:
        remapped = {old.strip("/"): "/" + new.lstrip("/") for old, new in self._bag.remap.items()}
        full = self._resolve(topic)
        return remapped.get(topic.strip("/")) or remapped.get(full.strip("/")) or full

    def lessons(self, counts: Counter[str]) -> Iterator[tuple[State, str]]:
        """`counts` gets what became of the commands."""
        memory, last, due, why = Memory(self._task), None, -math.inf, ""
        for twist in self._commands():
            counts["commands"] += 1
            action = self._primitives.nearest(twist.linear.x, twist.angular.z)
            step = action, [heard for _, heard in self._sensors.newest.values()], self._sensors.frames.heard
            if action is None or step == last or self._now < due:
                counts["fitted_none" if action is None else "repeats"] += 1
                continue
            try:
                reading = self._reading()
            except (NoReading, InputError) as error:
                counts["no_reading"], why = counts["no_reading"] + 1, str(error)
                continue
            memory.hear(reading, self._now)
            yield memory.recall(self._task.assemble(reading)), action
            memory.began(action, reading)
            last, due = step, self._now + self._bag.every
        if last is None:
            raise InputError(
                why or f"none of its {counts['commands']} commands is near the speeds of a primitive"
            )

    def _reading(self) -> dict[str, float]:
        if complaint := self._sensors.complaint():
            raise NoReading(complaint)
        values = self._task.check_reading(self._sensors.values())
        return {feature.name: value for feature, value in zip(self._task.sensed, values, strict=True)}

    def _commands(self) -> Iterator[Any]:
        """Each comes after the sensors have heard all that was recorded before it."""
        sensors, cmd_vel = self._sensors, self._name(self._options["cmd_vel"])
        topics = {self._name(source.topic): source.topic for source in sensors.sources}
        kinds = {self._name(source.topic): source.kind.__name__ for source in sensors.sources} | {
            cmd_vel: "Twist"
        }
        frames = {
            self._name(root + t): t for t in ("tf", "tf_static") for root in ("", "/") if sensors.uses_tf
        }
        with self._opened() as reader:
            chosen = [c for c in reader.connections if _full(c) in kinds or _full(c) in frames]
            _check_topics(reader.connections, kinds)
            if strangers := {"/" + name.lstrip("/") for name in self._bag.remap.values()} - {*kinds, *frames}:
                raise InputError(f"--remap: the session reads no topic that {min(strangers)} could stand for")
            self._has_tf = any(frames.get(_full(c)) == "tf_static" and c.msgcount for c in chosen)
            doing, total = f"Reading {self._bag.path.name}", sum(c.msgcount for c in chosen)
            for connection, nanoseconds, raw in tracked(reader.messages(chosen), doing, total, "messages"):
                name, self._now = _full(connection), nanoseconds / 1e9
                message = reader.deserialize(raw, connection.msgtype)
                if name in frames:
                    sensors.frames.hear(message, static=frames[name] == "tf_static")
                if name in topics:
                    sensors.hear(topics[name], message)
                if name == cmd_vel:
                    yield getattr(message, "twist", message)

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            from rosbags.highlevel import AnyReader
            from rosbags.typesys import Stores, get_typestore
        except ImportError:
            raise InputError("reading a bag needs the package rosbags: pip install rosbags") from None
        try:
            # Older recorders store no definitions of their types.
            with AnyReader([self._bag.path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
                yield reader
        except InputError:
            raise
        except Exception as error:  # a damaged file fails in any of several libraries
            raise InputError(
                f"cannot read this bag ({str(error) or type(error).__name__}); "
                "if its recording was cut short, try `ros2 bag reindex` or `mcap recover`"
            ) from None


def _full(connection: Any) -> str:
    return "/" + str(connection.topic).lstrip("/")


def _check_topics(connections: list[Any], kinds: Mapping[str, str]) -> None:
    recorded = {_full(c): c.msgtype.rpartition("/")[2] for c in connections if c.msgcount}
    for name, kind in kinds.items():
        if name not in recorded:
            raise InputError(f"it has no {kind} to read: {unknown('topic', name, recorded)} (see --remap)")
        if recorded[name] not in (kind, _KINDS.get(kind)):
            raise InputError(f"{name} holds {recorded[name]}, but the session expects {kind}")

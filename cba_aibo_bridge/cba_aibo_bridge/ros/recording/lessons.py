"""Pairs each reading of a recording with the command that was given on it, or that still held."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from cba_aibo_bridge.driver import NoReading
from cba_aibo_bridge.ros.feeds import FROZEN_SECONDS
from cba_aibo_bridge.ros.recording.playback import Playback, speeds_in
from cba_aibo_bridge.ros.recording.primitives import Primitives
from cba_core.errors import InputError
from cba_core.kinds.kind import JITTERS
from cba_core.kinds.values import State
from cba_core.storage.bags import Account
from cba_core.task import Task
from cba_core.task.memory import Memory
from cba_core.task.memory_calls import Recall
from cba_core.task.remembering import recalls_in

_PACE = 0.1  # seconds between the readings of a robot that has no topic to set it
_SILENCE = 5.0  # with no message at all, the recorder may have missed a command
_STARTING = 1.0  # in which odometry shows that a base obeys
_PAUSE = 2.0  # a shorter standstill is always part of the drive


@dataclass(frozen=True)
class Step:
    time: float
    reading: dict[str, Any]
    action: str | None  # None if its command fits no primitive, or is not known
    stands: bool
    held: bool  # no command was sent on this reading
    repeated: bool  # a sensor has not changed, though the robot moves
    fate: str = ""  # why it is no lesson


class Lessons:
    def __init__(
        self, playback: Playback, task: Task, options: Mapping[str, Any], every: float, account: Account
    ) -> None:
        self._playback, self._sensors, self._primitives = (
            playback,
            playback.sensors,
            Primitives(task, options),
        )
        self._task, self._every, self._account, self._counts = task, every, account, account.counts
        self._frozen_at = -math.inf
        self._why = ""

    def __iter__(self) -> Iterator[tuple[State, str]]:
        memory, due = Memory(self._task), None
        for step in self._without_idling(self._without_frozen(self._steps())):
            memory.hear(step.reading, step.time)
            if fate := step.fate or ("repeats" if due is not None and step.time < due else ""):
                self._counts[fate] += not step.held or fate == "idle"
            elif step.action:
                self._counts["held"], due = self._counts["held"] + step.held, step.time + self._every
                yield memory.recall(self._task.assemble(step.reading)), step.action
            if step.action and not step.fate:
                memory.began(step.action, step.reading)
        if due is None:
            fitless = f"none of its {self._counts['commands']} commands is near the speeds of a primitive"
            raise InputError("the base never moves in it" if self._counts["idle"] else self._why or fitless)
        trees = self._sensors.feeds.trees
        if never := trees.never_named:
            unseen = f"TF never names {never[0]!r}, so that is not seen in any lesson"
            if not self._playback.has_moving_frames:
                raise InputError(f"its {unseen}; record /tf too")
            self._account.notes.append(f"Its {unseen}.")
        self._account.notes += filter(
            None, (self._playback.note, self._why and f"Its last missing reading: {self._why}.")
        )

    def _steps(self) -> Iterator[Step]:
        playback, sensors, feeds = self._playback, self._sensors, self._sensors.feeds
        unanswered: Step | None = None  # the newest reading, until a command is given on it
        last: object = None
        commanded = heard = paced = -math.inf
        for name, message in playback:
            now = playback.now()
            commanded, heard = commanded if now - heard < _SILENCE else -math.inf, now
            if name == playback.cmd_vel:
                sensors.hear_command(speeds_in(message))
                self._counts["commands"] += 1
                action = self._primitives.nearest(sensors.command)
                news = action, [feed.count for feed in feeds.topics.values()], feeds.trees.frames.count
                if action and news == last:
                    self._counts["repeats"] += 1
                elif step := self._step(action, held=False):
                    yield step
                unanswered, last, commanded = None, news, now
                continue
            sensors.hear(name, message)
            if name == sensors.prompt[0] if sensors.prompt else now >= paced + _PACE:
                yield from filter(None, [unanswered])
                # A base with a time-out that the session does not state has stopped by itself.
                obeys = sensors.moving or not any(sensors.command) or now - commanded < _STARTING
                known = commanded > -math.inf and obeys
                action = self._primitives.nearest(sensors.command) if known else None
                unanswered, paced = self._step(action, held=True), now
            if any(feed.unchanged >= FROZEN_SECONDS for feed in feeds.topics.values()):
                self._frozen_at, self._why = now, sensors.complaint()
        yield from filter(None, [unanswered])

    def _step(self, action: str | None, held: bool) -> Step | None:
        now, fate = self._playback.now(), "" if action else "fitted_none"
        unchanged = max((feed.unchanged for feed in self._sensors.feeds.topics.values()), default=0)
        try:
            values = self._task.check_reading(self._sensors.values())
        except (NoReading, InputError) as error:
            self._counts[fate or "no_reading"] += not held
            self._why = str(error)
            return None
        reading = {feature.name: value for feature, value in zip(self._task.sensed, values, strict=True)}
        return Step(
            now, reading, action, self._primitives.stands(self._sensors.command), held, unchanged > 0, fate
        )

    def _without_frozen(self, steps: Iterable[Step]) -> Iterator[Step]:
        """A sensor is known to have failed only some time after it did. Its repeats until then are no readings."""
        for suspect, run in groupby(steps, lambda step: step.repeated):
            held_back = list(run) if suspect else []
            frozen = suspect and held_back[0].time <= self._frozen_at
            for step in held_back or run:
                yield replace(step, fate="no_reading") if frozen else step

    def _without_idling(self, steps: Iterable[Step]) -> Iterator[Step]:
        """Standing is a lesson only where the driver waited for something, and drove on when that had changed."""
        standstill: list[Step] = []
        driven = False
        for step in steps:
            if step.stands:
                standstill.append(step)
                continue
            yield from standstill if driven and self._waited(standstill, step) else _idle(standstill)
            standstill, driven = [], True
            yield step
        yield from _idle(standstill)

    def _waited(self, standstill: list[Step], then: Step) -> bool:
        timed = any(Recall.SINCE in recalls_in(feature) for feature in self._task.features)
        if timed or len(standstill) < 2 or then.time - standstill[0].time < _PAUSE:
            return True
        for feature in self._task.sensed:
            values = [step.reading[feature.name] for step in standstill]
            jitter = np.mean([feature.gap(*pair) for pair in pairwise(values)])
            if (
                np.median([feature.gap(value, then.reading[feature.name]) for value in values])
                > JITTERS * jitter
            ):
                return True
        return False


def _idle(steps: list[Step]) -> list[Step]:
    return [step if step.fate else replace(step, fate="idle") for step in steps]

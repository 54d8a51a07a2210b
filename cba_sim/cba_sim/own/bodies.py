"""A domain in which each robot has a body to itself."""

import sys
import weakref
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, Protocol

import numpy as np

from cba_core.domain import Domain, World
from cba_core.errors import USERS_FAULTS, InputError, about
from cba_core.kinds.values import State
from cba_core.plugins.slow_calls import watched
from cba_core.scene import Scene, scene_of_picture
from cba_core.task import Task
from cba_core.task.choice import Choice


class Body(Protocol):
    """One robot for one episode."""

    done: bool
    success: float

    def observe(self) -> Mapping[str, Any]: ...
    def act(self, action: str, *values: Mapping[str, Any]) -> None:
        """It gets the values only of an action that has parameters."""


@contextmanager
def users_code(subject: str) -> Iterator[None]:
    with about(subject), watched(subject):
        try:
            yield
        except InputError:
            raise
        except USERS_FAULTS as error:
            raise InputError(f"{type(error).__name__}: {error}") from error


def checked_success(value: Any) -> float:
    if not 0 <= float(value) <= 1:
        raise InputError(f"expected a number from 0 to 1, got {value!r}")
    return float(value)


def _close(simulator: Any) -> None:
    """Its episode is over and counts, so a fault is only told."""
    try:
        with users_code("the simulator's close()"):
            simulator.close()
    except InputError as error:
        _tell_once(str(error))


@cache
def _tell_once(fault: str) -> None:
    print(f"cba: {fault}", file=sys.stderr)


class SeparateBodies(Domain):
    has_teacher = False

    def __init__(
        self, robots: Sequence[str], tasks: Mapping[str, Task], seconds: float, max_steps: int
    ) -> None:
        super().__init__(robots)
        if seconds <= 0 or max_steps <= 0:
            raise InputError("seconds and max_steps must be above 0")
        self.tick, self.tasks, self.max_steps = float(seconds), tasks, max_steps

    @abstractmethod
    def body(self, robot: str, rng: np.random.Generator) -> Body: ...

    def task(self, robot: str) -> Task:
        return self.tasks[robot]

    def world(self, rng: np.random.Generator, robots: Sequence[str]) -> World:
        with users_code("making the body"):
            bodies = {robot: self.body(robot, rng) for robot in robots}
        return SeparateWorld(bodies, self.tasks, self.max_steps)

    def acceptable(self, robot: str, state: State) -> Sequence[str]:
        raise InputError("this domain has no scripted teacher; name one in script.function")


class SeparateWorld(World):
    def __init__(self, bodies: Mapping[str, Body], tasks: Mapping[str, Task], max_steps: int) -> None:
        self._bodies, self._tasks = bodies, tasks
        self._steps_left = dict.fromkeys(bodies, max_steps)
        self._started: dict[str, Choice] = {}
        self._missing: dict[str, str] = {}  # why a robot's last action could not be given to its body
        for one in self._users_objects():
            if callable(getattr(one, "close", None)):
                weakref.finalize(self, _close, one)

    def observe(self, robot: str) -> Mapping[str, float]:
        task = self._tasks[robot]
        with users_code("the body's observe()"):
            reading = self._bodies[robot].observe()
            return {feature.name: feature.read(value) for feature, value in task.pick(reading)}

    def start(self, robot: str, action: Choice) -> None:
        if self._steps_left[robot]:
            self._started[robot] = action

    def halt(self, robot: str) -> None:
        self._started.pop(robot, None)

    def advance(self) -> Sequence[str]:
        started, self._started = self._started, {}
        for robot, action in started.items():
            values = self._values(robot, action)
            gone = [name for name, value in values.items() if value is None]
            self._missing[robot] = f"the {gone[0]} is no longer there" if gone else ""
            with users_code(f"the body's act({action!r})"):
                if not gone:
                    self._bodies[robot].act(action.action, *([values] if values else []))
                self._steps_left[robot] = 0 if self._bodies[robot].done else self._steps_left[robot] - 1
        # A robot that has finished gets no new observation, so it decides nothing while the others go on.
        return [robot for robot in started if self._steps_left[robot]]

    def _values(self, robot: str, choice: Choice) -> dict[str, Any]:
        """Return a choice's values, with each object as its index in the list that the body gives now."""
        task = self._tasks[robot]
        with users_code("the body's observe()"):
            reading = self._bodies[robot].observe() if task.names_objects else {}
            return task.values_for_body(choice, reading)

    def blocked(self, robot: str) -> str:
        return self._missing.get(robot) or str(getattr(self._bodies[robot], "blocked", "") or "")

    def _users_objects(self) -> Sequence[Any]:
        return list(self._bodies.values())

    def scene(self) -> Scene | None:
        """Return the scene of the first body that has one, which may give it as a picture."""
        with users_code("scene()"):
            scene = next((one.scene() for one in self._users_objects() if hasattr(one, "scene")), None)
            return scene if scene is None or isinstance(scene, Scene) else scene_of_picture(scene)

    @property
    def over(self) -> bool:
        return not any(self._steps_left.values())

    @property
    def apart(self) -> bool:
        return True

    @property
    def runs(self) -> Sequence[float]:
        with users_code("the body's success"):
            return [checked_success(body.success) for body in self._bodies.values()]

    @property
    def success(self) -> float:
        return float(np.mean(self.runs))

"""`domain: python`: the body, or a shared world, is a class that the session file names."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cba_core.domain import World
from cba_core.errors import InputError, about
from cba_core.plugins.user_code import load_object
from cba_core.task import Task
from cba_sim.options import check_range
from cba_sim.own.bodies import Body, SeparateBodies, SeparateWorld, checked_success, users_code


class PythonBodies(SeparateBodies):
    """`body` names a class that each robot has to itself, and `world` one that all robots share."""

    def __init__(
        self,
        robots: Sequence[str],
        tasks: Mapping[str, Task],
        folder: Path,
        body: str = "",
        world: str = "",
        make: Mapping[str, Any] | None = None,
        seconds: float = 0.5,
        max_steps: int = 500,
        episodes: int = 100,
    ) -> None:
        super().__init__(robots, tasks, seconds, max_steps)
        if set(robots) - set(tasks):
            raise InputError("needs a 'task' that lists the body's features and actions")
        if bool(body) == bool(world):
            raise InputError("expected either options.body or options.world, as FILE.py:NAME")
        check_range("episodes", episodes, 1, 100_000)
        self.evaluation_episodes, self._shared, self._make = episodes, bool(world), make or {}
        with about(f"options.{'world' if world else 'body'}"):
            self._class = load_object(world or body, folder)

    def body(self, robot: str, rng: np.random.Generator) -> Body:
        body: Body = self._class(rng, **self._make)
        return body

    def world(self, rng: np.random.Generator, robots: Sequence[str]) -> World:
        if not self._shared:
            return super().world(rng, robots)
        with users_code("making the world"):
            return _SharedWorld(
                self._class(rng, list(robots), **self._make), robots, self.tasks, self.max_steps
            )


class _Place:
    """One robot's view of a shared world, as a body."""

    done = False
    success = 0.0

    def __init__(self, world: Any, robot: str) -> None:
        self.observe: Any = partial(world.observe, robot)
        self.act: Any = partial(world.act, robot)


class _SharedWorld(SeparateWorld):
    def __init__(self, world: Any, robots: Sequence[str], tasks: Mapping[str, Task], max_steps: int) -> None:
        self._world = world
        super().__init__({robot: _Place(world, robot) for robot in robots}, tasks, max_steps)

    @property
    def apart(self) -> bool:
        return False

    @property
    def over(self) -> bool:
        with users_code("the world's done"):
            return bool(self._world.done) or super().over

    @property
    def success(self) -> float:
        with users_code("the world's success"):
            return checked_success(self._world.success)

    def measures(self) -> dict[str, float]:
        with users_code("the world's measures()"):
            return {
                str(name): float(value) for name, value in getattr(self._world, "measures", dict)().items()
            }

    def _users_objects(self) -> Sequence[Any]:
        return [self._world]

"""`domain: gymnasium`: the body is an environment with discrete actions."""

import weakref
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from cba_core.errors import InputError
from cba_core.task import Task
from cba_core.user_code import import_from
from cba_core.values import Word
from cba_sim.own.bodies import Body, SeparateBodies, users_code


class GymnasiumBodies(SeparateBodies):
    def __init__(
        self,
        robots: Sequence[str],
        tasks: Mapping[str, Task],
        folder: Path,
        id: str = "",
        make: Mapping[str, Any] | None = None,
        solved_at: float | None = None,
        seconds: float = 0.1,
        max_steps: int = 10_000,
    ) -> None:
        if find_spec("gymnasium") is None:
            raise InputError("Gymnasium is not installed; run: pip install gymnasium")
        from cba_sim.own.spaces import Spaces

        import_from(folder)
        self._id, self._make = id, make or {}
        self.episodes: weakref.WeakSet[_Episode] = weakref.WeakSet()
        with closing(self.environment()) as environment:
            self.spaces, spec = Spaces(environment, id), environment.spec
            try:
                self.environment().close()
            except InputError:
                self.side_by_side = False
        threshold = spec.reward_threshold if solved_at is None else solved_at
        if not isinstance(threshold, int | float):
            raise InputError(
                f"options.solved_at: expected the total reward at which an episode of {id} is a success"
            )
        self.solved_at = threshold
        self.limit_is_its_own = "max_episode_steps" not in self._make
        given = {robot: tasks.get(robot, self.spaces.task) for robot in robots}
        self.places = {robot: self.spaces.places(task) for robot, task in given.items()}
        self.numbers = {robot: self.spaces.numbers(task) for robot, task in given.items()}
        super().__init__(
            robots, {r: self._arranged(r, task) for r, task in given.items()}, seconds, max_steps
        )

    def _arranged(self, robot: str, task: Task) -> Task:
        """In the environment's order, so that the order in which a task was written changes no result."""
        sensed = iter(sorted(task.sensed, key=lambda feature: self.places[robot][feature.name]))
        features = [feature if feature.compute else next(sensed) for feature in task.features]
        return replace(task, features=features, actions=list(self.numbers[robot]))

    def environment(self) -> Any:
        import gymnasium

        if not self.side_by_side:
            self.close()
        with users_code("options.id"):
            return gymnasium.make(self._id, disable_env_checker=True, **self._make)

    def body(self, robot: str, rng: np.random.Generator) -> Body:
        episode = _Episode(self, robot, int(rng.integers(2**31)))
        self.episodes.add(episode)
        return episode

    def close(self) -> None:
        for episode in self.episodes:
            episode.close()


class _Episode:
    """Holds its environment until it ends or is dropped, or until another needs the only one there can be."""

    def __init__(self, domain: GymnasiumBodies, robot: str, seed: int) -> None:
        self.done = False
        self.success = 0.0
        self._domain, self._robot, self._seed = domain, robot, seed
        self._taken: list[int] = []
        self._open()

    def _open(self) -> None:
        """Begin, or find the way back to where the episode was."""
        self._environment = self._domain.environment()
        self.close = weakref.finalize(self, self._environment.close)
        self._observation, _ = self._environment.reset(seed=self._seed)
        self._reward = 0.0
        taken, self._taken = self._taken, []
        for number in taken:
            self._step(number)

    def observe(self) -> Mapping[str, Word]:
        values, places = self._domain.spaces.values(self._observation), self._domain.places[self._robot]
        # A task's words name the environment's 0, 1, 2, ... in order.
        return {f.name: f.decode(values[places[f.name]]) for f in self._domain.tasks[self._robot].sensed}

    def act(self, action: str) -> None:
        if not self.close.alive:
            self._open()
        self._step(self._domain.numbers[self._robot][action])

    def _step(self, number: int) -> None:
        if self.done:
            return
        domain = self._domain
        self._observation, reward, terminated, truncated, _ = self._environment.step(number)
        self._taken.append(number)
        self._reward += float(reward)
        # Where steps cost reward, an episode that is cut short is above the threshold for having done nothing.
        judged = terminated or (truncated and domain.limit_is_its_own) or domain.solved_at > 0
        self.success = float(judged and self._reward >= domain.solved_at)
        self.done = terminated or truncated or len(self._taken) >= domain.max_steps
        if self.done:
            self.close()

"""`domain: gymnasium`: the body is an environment with discrete actions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cba_core import limits
from cba_core.errors import InputError
from cba_core.task import Feature, Task
from cba_sim.own.bodies import Body, SeparateBodies, users_code


class GymnasiumBodies(SeparateBodies):
    def __init__(
        self,
        robots: Sequence[str],
        tasks: Mapping[str, Task],
        id: str = "",
        make: Mapping[str, Any] | None = None,
        solved_at: float | None = None,
        seconds: float = 0.1,
        max_steps: int = 10_000,
    ) -> None:
        self._id, self._make = id, make or {}
        environment = self._environment()
        found = _task_of(environment, id)
        super().__init__(robots, {robot: tasks.get(robot, found) for robot in robots}, seconds, max_steps)
        for task in self.tasks.values():
            if (len(task.sensed), len(task.actions)) != (len(found.features), len(found.actions)):
                raise InputError(
                    f"{id} has {len(found.features)} observed values and {len(found.actions)} actions, "
                    f"but the task lists {len(task.sensed)} and {len(task.actions)}"
                )
        threshold = environment.spec.reward_threshold if solved_at is None else solved_at
        if not isinstance(threshold, int | float):
            raise InputError(
                f"options.solved_at: expected the total reward at which an episode of {id} is a success"
            )
        self._solved_at = threshold

    def _environment(self) -> Any:
        try:
            import gymnasium
        except ImportError:
            raise InputError("Gymnasium is not installed; run: pip install gymnasium") from None
        with users_code("options.id"):
            return gymnasium.make(self._id, disable_env_checker=True, **self._make)

    def body(self, robot: str, rng: np.random.Generator) -> Body:
        return _Episode(self._environment(), self.tasks[robot], int(rng.integers(2**31)), self._solved_at)


class _Episode:
    def __init__(self, environment: Any, task: Task, seed: int, solved_at: float) -> None:
        self.done = False
        self.success = 0.0
        self._environment, self._task, self._solved_at = environment, task, solved_at
        self._observation, _ = environment.reset(seed=seed)
        self._reward = 0.0

    def observe(self) -> Mapping[str, float]:
        return dict(zip((f.name for f in self._task.sensed), _flat(self._observation), strict=True))

    def act(self, action: str) -> None:
        number = int(self._environment.action_space.start) + self._task.actions.index(action)
        self._observation, reward, terminated, truncated, _ = self._environment.step(number)
        self._reward += float(reward)
        self.done, self.success = terminated or truncated, float(self._reward >= self._solved_at)


def _flat(observation: Any) -> list[float]:
    if isinstance(observation, Mapping):
        observation = tuple(observation[key] for key in sorted(observation))
    if isinstance(observation, tuple):
        return [value for part in observation for value in _flat(part)]
    return [float(value) for value in np.ravel(observation)]


def _task_of(environment: Any, name: str) -> Task:
    from gymnasium import spaces

    if not isinstance(environment.action_space, spaces.Discrete):
        raise InputError(
            f"{name} has the actions {environment.action_space}; only Discrete ones can be taught"
        )
    features = [
        Feature(f"x{i}", **declared) for i, declared in enumerate(_declared(environment.observation_space))
    ]
    return Task(features, [str(number) for number in range(environment.action_space.n)], name)


def _declared(space: Any) -> list[dict[str, Any]]:
    """What the space says about each value of a flattened observation."""
    from gymnasium import spaces

    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = [space[key] for key in sorted(space)] if isinstance(space, spaces.Dict) else space
        return [declared for part in parts for declared in _declared(part)]
    if isinstance(space, spaces.Discrete):
        return [{"low": float(space.start), "high": float(space.start + space.n - 1)}]
    if space.shape is None or np.prod(space.shape) > limits.FEATURES:
        raise InputError(
            f"expected an observation of up to {limits.FEATURES} numbers, got {type(space).__name__} {space.shape}"
        )
    if not isinstance(space, spaces.Box):
        return [{}] * int(np.prod(space.shape))
    bounds = zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True)
    return [{"low": low, "high": high} if high - low < limits.MAGNITUDE else {} for low, high in bounds]

"""Finds out whether a simulator's episodes are hard to fail, by playing them with no care."""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any

import numpy as np

from cba_core.domain import Domain
from cba_core.errors import InputError
from cba_core.kinds.values import State
from cba_core.method import Model
from cba_core.sim.evaluation import evaluation_world, play
from cba_core.task import Task
from cba_core.task.choice import Choice
from cba_core.task.parameter import Parameter
from cba_core.task.taught_skill import within

_EPISODES = 40
_ALLOWANCE = 1.5  # failures beyond those that the target allows, after which no more need be played


class _Careless(Model):
    """Acts at random, or always takes its `favourite` action. It keeps to the task's "never" rules."""

    def __init__(self, task: Task, rng: np.random.Generator, favourite: int | None) -> None:
        self._task = task
        self._rng = rng
        self._favourite = favourite

    def predict(self, states: Sequence[State]) -> list[Choice]:
        return list(map(self._choose, states))

    def _choose(self, state: State) -> Choice:
        choices = self._task.samples_in(state) or self._task.samples
        first = (
            int(self._rng.integers(len(choices)))
            if self._favourite is None
            else self._favourite % len(choices)
        )
        allowed = (one for one in (*choices[first:], *choices[:first]) if not self._task.forbids(state, one))
        choice = next(allowed, choices[first])
        if self._favourite is not None:
            return choice
        action = self._task.action(choice)
        return action.choice({one.name: self._any(one, state, choice) for one in action.parameters})

    def _any(self, parameter: Parameter, state: State, sample: Choice) -> Any:
        if parameter.is_number:
            return self._rng.uniform(parameter.low, parameter.high)
        if parameter.point:
            return [*self._rng.uniform(parameter.low, parameter.high), *parameter.sample[parameter.point :]]
        values = state[self._task.index(parameter.of)] if parameter.of else parameter.categories
        return values[int(self._rng.integers(len(values)))] if values else sample.values[parameter.name]


def careless_play_passes(domain: Domain, seed: int, stream: int, target: float) -> bool:
    """Return whether careless episodes reach the target. Usually the first two show that they do not."""
    rng = np.random.default_rng([seed, stream])
    tasks = {robot: domain.task(robot) for robot in domain.robots}
    tasks |= {skill.name: skill.task for robot in domain.robots for skill in within(domain.skills(robot))}
    most_actions = max(len(task.actions) for task in tasks.values())
    favourites = islice(cycle([None, *range(most_actions)]), _EPISODES)
    shortfall = 0.0
    for number, favourite in enumerate(favourites):
        models = {name: _Careless(task, rng, favourite) for name, task in tasks.items()}
        try:
            [world] = play(domain, models, [evaluation_world(domain, seed, stream, number)])
            shortfall += 1 - world.success
        except InputError:
            shortfall += 1  # the simulator has refused an action
        if shortfall > _ALLOWANCE + (1 - target) * (number + 1):
            return False
    return shortfall <= (1 - target) * _EPISODES

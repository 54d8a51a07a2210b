"""A domain whose robots have taught skills. Its worlds know only what the bodies sense and do."""

from collections.abc import Mapping, Sequence

import numpy as np

from cba_core.domain import Domain, World
from cba_core.errors import InputError
from cba_core.kinds.values import State
from cba_core.task import Task
from cba_core.task.taught_skill import Skills


class Composed(Domain):
    def __init__(self, domain: Domain, tasks: Mapping[str, Task], skills: Mapping[str, Skills]) -> None:
        super().__init__(domain.robots)
        self.take_settings(domain)
        self.has_teacher = False
        self._domain = domain
        self._tasks = tasks
        self._skills = skills
        for robot, task in tasks.items():
            reported = {feature.name: feature for feature in domain.task(robot).sensed}
            if other := [f.name for f in task.sensed if reported.get(f.name, f).codes != f.codes]:
                raise InputError(f"task: list the categories of {other[0]!r} as the domain does")

    def task(self, robot: str) -> Task:
        return self._tasks.get(robot) or self._domain.task(robot)

    def body_task(self, robot: str) -> Task:
        return self._domain.task(robot)

    def skills(self, robot: str) -> Skills:
        return self._skills.get(robot, {})

    def world(self, rng: np.random.Generator, robots: Sequence[str]) -> World:
        return self._domain.world(rng, robots)

    def evaluation_world(self, rng: np.random.Generator) -> World:
        return self._domain.evaluation_world(rng)

    def score(self, worlds: Sequence[World]) -> float:
        return self._domain.score(worlds)

    def acceptable(self, robot: str, state: State) -> Sequence[str]:
        raise InputError("the domain's scripted teacher knows no taught skills; name one in script.function")

    def close(self) -> None:
        self._domain.close()

"""A domain whose robots have taught skills. Its worlds know only what the bodies sense and do."""

from collections.abc import Mapping, Sequence

from cba_core.config.own_tasks import OwnTasks
from cba_core.domain import Domain
from cba_core.errors import InputError
from cba_core.kinds.values import State
from cba_core.task import Task
from cba_core.task.taught_skill import Skills


class Composed(OwnTasks):
    def __init__(self, domain: Domain, tasks: Mapping[str, Task], skills: Mapping[str, Skills]) -> None:
        super().__init__(domain, {robot: tasks.get(robot) or domain.task(robot) for robot in domain.robots})
        self.has_teacher = False
        self._skills = skills
        for robot, task in tasks.items():
            reported = {feature.name: feature for feature in domain.task(robot).sensed}
            if other := [f.name for f in task.sensed if reported.get(f.name, f).codes != f.codes]:
                raise InputError(f"task: list the categories of {other[0]!r} as the domain does")

    def body_task(self, robot: str) -> Task:
        return self._domain.task(robot)

    def skills(self, robot: str) -> Skills:
        return self._skills.get(robot, {})

    def acceptable(self, robot: str, state: State) -> Sequence[str]:
        raise InputError("the domain's scripted teacher knows no taught skills; name one in script.function")

"""A domain under the tasks that a session file gives it. Features, categories and actions meet by name.

A session's own task is matched to its domain's by the names of features and actions. The scripted teacher
guesses a feature that is left out from the most similar state that it has met.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, islice
from typing import Any

import numpy as np

from cba_core.domain import Domain, World
from cba_core.errors import InputError, about, unknown
from cba_core.kinds import units
from cba_core.kinds.declaration import Declaration
from cba_core.kinds.values import State
from cba_core.task import Task
from cba_core.task.feature import Feature

# How many states the scripted teacher remembers, to guess at features that a task leaves out.
_REMEMBERED = 5000


def with_own_tasks(domain: Domain, given: Mapping[str, Task]) -> Domain:
    tasks = {robot: domain.task(robot) for robot in domain.robots}
    with about("task"):
        own = tasks | {robot: _arranged(task, tasks[robot]) for robot, task in given.items()}
    return domain if own == tasks else OwnTasks(domain, own)


def with_stated(domain: Domain, stated: Mapping[str, Any]) -> Domain:
    """The domain's own rules stay, after the new ones."""

    def told(task: Task) -> Task:
        rules, define = [*stated.get("rules", ()), *task.rules], {**task.define, **stated.get("define", {})}
        return replace(task, **{**stated, "rules": rules, "define": define})

    with about("task"):
        return OwnTasks(domain, {robot: told(domain.task(robot)) for robot in domain.robots})


def _arranged(task: Task, packaged: Task) -> Task:
    """The task in the domain's order, so that the order in which it was written changes no result."""
    for action in task.actions:
        reported = {one.name: one for one in packaged.action(packaged.check_name(action)).parameters}
        for parameter in task.action(action).parameters:
            if parameter.name in reported:
                _check_scale(
                    f"{action}.{parameter.name}",
                    parameter.kind.feature,
                    reported[parameter.name].kind.feature,
                )
    given = {feature.name: feature for feature in task.features}
    known = [_matched(given.pop(f.name), f) for f in packaged.features if f.name in given]
    added = [given[name] for name in sorted(given)]
    return replace(task, features=known + added, actions=sorted(task.actions, key=packaged.actions.index))


def _check_scale(name: str, stated: Declaration, reported: Declaration) -> None:
    """Refuse a declaration that would read the domain's numbers as something else."""
    if stated.unit and reported.unit and units.factor(stated.unit, reported.unit) != 1:
        raise InputError(f"the unit of {name!r} is {reported.unit!r} in this domain, not {stated.unit!r}")
    if None not in (stated.unseen, reported.unseen) and stated.unseen != reported.unseen:
        raise InputError(
            f"the unseen of {name!r} is {reported.unseen!r} in this domain, not {stated.unseen!r}"
        )
    attributes = {one.name: one for one in reported.each or ()}
    for one in stated.each or ():
        if one.name in attributes:
            _check_scale(f"{name}.{one.name}", one, attributes[one.name])


def _matched(feature: Feature, packaged: Feature) -> Feature:
    _check_scale(feature.name, feature, packaged)
    # Words may name the domain's 0, 1, 2, ..., and those numbers may stand for its words.
    if len({isinstance(category, str) for category in (*feature.codes, *packaged.codes)}) > 1 or not (
        feature.codes and packaged.codes
    ):
        return feature
    for category in feature.codes:
        if category not in packaged.codes:
            raise InputError(f"{feature.name}: {unknown('category', category, map(str, packaged.codes))}")
    return replace(feature, categories=packaged.categories)


class OwnTasks(Domain):
    """A domain's worlds, with other tasks for its robots."""

    def __init__(self, domain: Domain, tasks: Mapping[str, Task]) -> None:
        super().__init__(domain.robots)
        self.take_settings(domain)
        self._domain, self._tasks = domain, tasks
        self._memories: dict[str, np.ndarray] = {}

    def task(self, robot: str) -> Task:
        return self._tasks[robot]

    def world(self, rng: np.random.Generator, robots: Sequence[str]) -> World:
        return self._domain.world(rng, robots)

    def evaluation_world(self, rng: np.random.Generator) -> World:
        return self._domain.evaluation_world(rng)

    def score(self, worlds: Sequence[World]) -> float:
        return self._domain.score(worlds)

    def close(self) -> None:
        self._domain.close()

    def acceptable(self, robot: str, state: State) -> Sequence[str]:
        task = self._tasks[robot]
        if (
            task.features == self._domain.task(robot).features
            and task.actions == self._domain.task(robot).actions
        ):
            return self._domain.acceptable(robot, state)
        shown = {(f.name, f.compute): value for f, value in zip(task.features, state, strict=True)}
        whole = np.array([shown.get((f.name, f.compute), np.nan) for f in self._domain.task(robot).features])
        if (dropped := np.isnan(whole)).any():
            # The teacher's rules need every feature: the rest come from the likest state that it has met.
            met = self._memory(robot)
            gaps = (met - whole)[:, ~dropped] / (np.ptp(met, axis=0)[~dropped] + 1e-9)
            whole[dropped] = met[np.square(gaps).sum(axis=1).argmin(), dropped]
        wanted = self._domain.acceptable(robot, tuple(whole.tolist()))
        if possible := [
            action for action in wanted if self._domain.task(robot).action(action).name in task.actions
        ]:
            return possible
        raise InputError(f"task: the domain's scripted teacher needs the action {wanted[0]!r}")

    def _memory(self, robot: str) -> np.ndarray:
        name = self._domain.task(robot).name
        if name not in self._memories:
            met = (state for task, state in _teachers_states(self._domain) if task.name == name)
            self._memories[name] = np.array(list(islice(met, _REMEMBERED)))
        return self._memories[name]


def _teachers_states(domain: Domain) -> Iterator[tuple[Task, State]]:
    """The states that the scripted teacher meets when it drives every robot itself."""
    for episode in count():
        world = domain.world(np.random.default_rng(episode), domain.robots)
        readings: dict[str, Mapping[str, float]] = {}
        idle: Sequence[str] = domain.robots
        while not world.over:
            readings |= {robot: world.observe(robot) for robot in idle}
            for robot in idle:
                task = domain.task(robot)
                state = task.assemble(readings[robot], [r for name, r in readings.items() if name != robot])
                world.start(robot, task.choice(domain.acceptable(robot, state)[0]))
                yield task, state
            idle = world.advance()

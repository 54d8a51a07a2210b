"""A domain whose episodes end as the session file says, for one that does not judge them so itself."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cba_core.domain import Domain, World
from cba_core.kinds.values import State
from cba_core.scene import Scene
from cba_core.task import Task
from cba_core.task.episode import Episode, Outcome


class Judged(Domain):
    def __init__(self, domain: Domain, episode: Episode) -> None:
        super().__init__(domain.robots)
        vars(self).update({setting: getattr(domain, setting) for setting in Domain.__annotations__})
        self._domain, self._episode, self.ending = domain, episode, str(episode)

    def task(self, robot: str) -> Task:
        return self._domain.task(robot)

    def world(self, rng: np.random.Generator, robots: Sequence[str]) -> World:
        return _JudgedWorld(self, self._episode, self._domain.world(rng, robots), robots)

    def evaluation_world(self, rng: np.random.Generator) -> World:
        return _JudgedWorld(self, self._episode, self._domain.evaluation_world(rng), self.robots)

    def acceptable(self, robot: str, state: State) -> Sequence[str]:
        return self._domain.acceptable(robot, state)

    def close(self) -> None:
        self._domain.close()


class _JudgedWorld(World):
    """A robot whose run has ended gets no new reading, so it stands while the others go on."""

    def __init__(self, domain: Domain, episode: Episode, world: World, robots: Sequence[str]) -> None:
        self._domain, self._episode, self._world = domain, episode, world
        self._readings = {robot: world.observe(robot) for robot in robots}
        self._seconds = dict.fromkeys(robots, 0.0)
        self._acting: set[str] = set()
        self._outcomes: dict[str, Outcome] = {}

    def observe(self, robot: str) -> Mapping[str, Any]:
        return self._readings[robot]

    def start(self, robot: str, action: str) -> None:
        if robot not in self._outcomes:
            self._acting.add(robot)
            self._world.start(robot, action)

    def halt(self, robot: str) -> None:
        self._acting.discard(robot)
        self._world.halt(robot)

    def advance(self) -> Sequence[str]:
        for robot in self._acting:
            self._seconds[robot] += self._domain.tick
        idle, last = self._world.advance(), self._world.over
        self._acting -= set(idle)
        seen = [robot for robot in (self._readings if last else idle) if robot not in self._outcomes]
        self._readings |= {robot: self._world.observe(robot) for robot in seen}
        for robot in seen:
            if outcome := self._episode.judge(self._named(robot), self._seconds[robot], last):
                self._outcomes[robot] = outcome
        return [robot for robot in idle if robot not in self._outcomes]

    def _named(self, robot: str) -> dict[str, Any]:
        task = self._domain.task(robot)
        values = task.check_reading(self._readings[robot])
        return {feature.name: feature.decode(x) for feature, x in zip(task.sensed, values, strict=True)}

    @property
    def over(self) -> bool:
        # Robots that share a world may be unable to go on without each other.
        failed = not self._world.apart and any(outcome.success < 1 for outcome in self._outcomes.values())
        return failed or self._world.over or len(self._outcomes) == len(self._readings)

    @property
    def apart(self) -> bool:
        return self._world.apart

    @property
    def runs(self) -> Sequence[float]:
        own = self._world.runs if self.apart else [self._world.success] * len(self._readings)
        scores = own if self._world.over and not self._episode.success else [0.0] * len(own)
        pairs = zip(self._readings, scores, strict=True)
        return [self._outcomes.get(robot, Outcome(score)).success for robot, score in pairs]

    @property
    def success(self) -> float:
        return float(np.mean(self.runs))

    def why_failed(self) -> str:
        return next((one.why for one in self._outcomes.values() if one.why), "") or self._world.why_failed()

    def blocked(self, robot: str) -> str:
        return self._world.blocked(robot)

    def resting(self, robot: str) -> bool:
        return self._world.resting(robot)

    def measures(self) -> dict[str, float]:
        return self._world.measures()

    def scene(self) -> Scene | None:
        return self._world.scene()

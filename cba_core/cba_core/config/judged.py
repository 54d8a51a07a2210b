"""A domain whose episodes end as the session file says, for one that does not judge them so itself."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from cba_core.domain import Domain, World
from cba_core.enums import StepOutcome
from cba_core.kinds.values import State
from cba_core.scene import Scene
from cba_core.task import Task
from cba_core.task.choice import Choice
from cba_core.task.episode import Episode
from cba_core.task.run import Run, TeamStates


class Judged(Domain):
    def __init__(self, domain: Domain, episode: Episode) -> None:
        super().__init__(domain.robots)
        self.take_settings(domain)
        self._domain, self._episode = domain, episode
        self.ending = episode.in_words(domain.task(domain.robots[0]).words.clause)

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
    """Judges each robot's run as a real robot judges its own."""

    def __init__(self, domain: Domain, episode: Episode, world: World, robots: Sequence[str]) -> None:
        self._episode, self._world, self._tick = episode, world, domain.tick
        self._states = TeamStates({robot: domain.task(robot) for robot in robots}, episode)
        self._runs = {robot: Run(episode, domain.task(robot)) for robot in robots}
        self._readings: dict[str, Mapping[str, Any]] = {}
        self._acting: set[str] = set()
        self._ticks = 0
        self._pass_time()
        self._look(robots)

    def observe(self, robot: str) -> Mapping[str, Any]:
        return self._readings[robot]

    def start(self, robot: str, action: Choice) -> None:
        if not self._runs[robot].outcome:
            self._acting.add(robot)
            self._states.began(robot, action)
            self._world.start(robot, action)

    def halt(self, robot: str) -> None:
        self._world.halt(robot)
        if robot in self._acting:
            self._acting.remove(robot)
            self._states.ended(robot, StepOutcome.CANCELLED)
            self._look([robot])

    def advance(self) -> Sequence[str]:
        self._ticks += 1
        self._pass_time()
        idle, last = self._world.advance(), self._world.over
        for robot in self._acting.intersection(idle):
            self._states.ended(robot, StepOutcome.BLOCKED if self._world.blocked(robot) else StepOutcome.DONE)
        self._acting.difference_update(idle)
        self._look(list(self._runs) if last else idle, last)
        return idle

    def _pass_time(self) -> None:
        for robot, run in self._runs.items():
            run.tick(self._ticks * self._tick, robot in self._acting)

    def _look(self, robots: Sequence[str], last: bool = False) -> None:
        """All of the robots read before any is judged, so that each is judged with what the others now share."""
        self._readings |= {robot: self._world.observe(robot) for robot in robots}
        reading = [robot for robot in robots if self._readings[robot]]
        for robot in reading:
            self._states.hear(robot, self._readings[robot], self._ticks * self._tick)
        for robot in reading:
            self._runs[robot].judge(self._states.state(robot), last)

    @property
    def _team_has_failed(self) -> bool:
        """Robots that share a world may be unable to go on without each other."""
        return not self.apart and any(run.outcome and run.outcome.success < 1 for run in self._runs.values())

    @property
    def over(self) -> bool:
        return self._team_has_failed or self._world.over or all(run.outcome for run in self._runs.values())

    @property
    def apart(self) -> bool:
        return self._world.apart

    @property
    def runs(self) -> Sequence[float]:
        """A run that the episode has not ended has the world's own score, unless it had a success to reach."""
        scores = [0.0] * len(self._runs)
        if self._world.over and not self._episode.success:
            scores = list(self._world.runs) if self.apart else [self._world.success] * len(self._runs)
        pairs = zip(self._runs.values(), scores, strict=True)
        return [run.outcome.success if run.outcome else score for run, score in pairs]

    @property
    def success(self) -> float:
        return float(np.mean(self.runs))

    @property
    def ended_at_start(self) -> Collection[str]:
        if self._team_has_failed and not any(run.begun for run in self._runs.values()):
            return list(self._runs)
        return [robot for robot, run in self._runs.items() if run.outcome and not run.begun]

    def finished(self, robot: str) -> str:
        outcome = self._runs[robot].outcome
        return (outcome.why or "its episode has succeeded") if outcome else ""

    def why_failed(self) -> str:
        whys = (run.outcome.why for run in self._runs.values() if run.outcome and run.begun)
        return next(filter(None, whys), "") or self._world.why_failed()

    def blocked(self, robot: str) -> str:
        return self._world.blocked(robot)

    def resting(self, robot: str) -> bool:
        return self._world.resting(robot)

    def measures(self) -> dict[str, float]:
        return self._world.measures()

    def scene(self) -> Scene | None:
        return self._world.scene()

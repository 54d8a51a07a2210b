"""From a body's observations to a robot's reading. A new kind of sense goes here."""

from collections.abc import Callable, Mapping
from typing import Any

from cba_core.kinds.values import State
from cba_core.records import Observation, Shared
from cba_core.robot.noise import Noise
from cba_core.robot.team import Team
from cba_core.task import Task


class Senses:
    """Checks what a body reports against the body's `task`, and tells teammates what that shares."""

    def __init__(
        self, robot: str, boot_id: str, task: Task, team: Team, share: Callable[[Shared], None]
    ) -> None:
        self.task = task
        self.observation: Observation | None = None
        self.reading: dict[str, float] = {}  # empty unless the newest observation has a valid one
        self.noise = Noise(task)
        self._robot = robot
        self._boot_id = boot_id
        self._team = team
        self._tell = share
        self._names = [feature.name for feature in task.sensed]
        self._shared: object = None

    def with_teammates(self, task: Task, reading: Mapping[str, Any]) -> State:
        """Return the state of a reading, with what a task computes from the robot's teammates."""
        return self._team.state(self._robot, task, reading)

    def is_overtaken(self, observation: Observation) -> bool:
        """Return whether a newer observation has been heard already."""
        known = self.observation
        return bool(known and observation.boot_id == known.boot_id and observation.number < known.number)

    def hear(self, observation: Observation | None) -> None:
        known = self.observation
        before = self.reading
        self.observation = observation
        self.reading = {}
        try:
            if observation and observation.names:
                named = dict(zip(observation.names, observation.values, strict=False))
                self.reading = dict(zip(self._names, self.task.check_reading(named), strict=True))
                if known and before and _stood(known, observation):
                    self.noise.hear(before, self.reading)
        finally:
            if self.task.shared:
                self._share(observation.episode if observation else 0)

    def _share(self, episode: int) -> None:
        names = self.task.shared if self.reading else ()
        news = episode, names, tuple([self.reading[name] for name in names])
        if news != self._shared:
            self._shared, shared = news, Shared(self._robot, self._boot_id, *news)
            self._team.alive(self._robot, self._boot_id)
            self._team.hear(shared)
            self._tell(shared)


def _stood(before: Observation, after: Observation) -> bool:
    """Return whether these are two readings, with no motion in between."""
    same_step = (before.last_decision, before.epoch) == (after.last_decision, after.epoch)
    return same_step and before.number != after.number and not (before.moving or after.moving)

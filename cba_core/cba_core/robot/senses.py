"""From a body's observations to a robot's state. A new kind of sense goes here."""

from collections.abc import Callable

from cba_core.records import Observation, Shared
from cba_core.robot.noise import Noise
from cba_core.robot.team import Team
from cba_core.task import State, Task


class Senses:
    def __init__(
        self, robot: str, boot_id: str, task: Task, team: Team, share: Callable[[Shared], None]
    ) -> None:
        self.observation: Observation | None = None
        self.reading: dict[str, float] = {}  # empty unless the newest observation has a valid one
        self._robot, self._boot_id, self._task, self._team, self._tell = robot, boot_id, task, team, share
        self._names = [feature.name for feature in task.sensed]
        self._noise = Noise(task)

    @property
    def state(self) -> State:
        """Its own readings, and what is computed from its teammates'."""
        return self._team.state(self._robot, self._task, self.reading)

    def still_in(self, state: State) -> bool:
        return self._noise.explains(state, self.reading)

    def hear(self, observation: Observation | None) -> None:
        known, before = self.observation, self.reading
        if (
            observation
            and known
            and observation.boot_id == known.boot_id
            and observation.number < known.number
        ):
            return
        self.observation, self.reading = observation, {}
        try:
            if observation and observation.names:
                named = dict(zip(observation.names, observation.values, strict=False))
                self.reading = dict(zip(self._names, self._task.check_reading(named), strict=True))
                if known and before and _stood(known, observation):
                    self._noise.hear(before, self.reading)
        finally:
            if self._task.shared:
                self._share(observation.episode if observation else 0)

    def _share(self, episode: int) -> None:
        names = self._task.shared if self.reading else ()
        shared = Shared(
            self._robot, self._boot_id, episode, names, tuple([self.reading[name] for name in names])
        )
        self._team.alive(self._robot, self._boot_id)
        if self._team.hear(shared):
            self._tell(shared)


def _stood(before: Observation, after: Observation) -> bool:
    """Whether these are two readings, with no motion in between."""
    same_step = (before.last_decision, before.epoch) == (after.last_decision, after.epoch)
    return same_step and before.number != after.number and not (before.moving or after.moving)

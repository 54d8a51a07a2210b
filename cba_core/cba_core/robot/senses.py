"""From a body's observations to a robot's state. A new kind of sense goes here."""

from collections.abc import Callable

from cba_core.enums import StepOutcome
from cba_core.kinds.computed import OUTCOMES
from cba_core.kinds.values import State
from cba_core.records import Goal, Observation, Shared
from cba_core.robot.noise import Noise
from cba_core.robot.team import Team
from cba_core.task import Task
from cba_core.task.memory import Memory


class Senses:
    def __init__(
        self, robot: str, boot_id: str, task: Task, team: Team, share: Callable[[Shared], None]
    ) -> None:
        self.observation: Observation | None = None
        self.reading: dict[str, float] = {}  # empty unless the newest observation has a valid one
        self._robot = robot
        self._boot_id = boot_id
        self._task = task
        self._team = team
        self._tell = share
        self._names = [feature.name for feature in task.sensed]
        self._noise = Noise(task)
        self.memory = Memory(task)
        self._episode = 0
        self._shared: object = None
        self._unfinished: tuple[Goal, dict[str, float]] | None = None  # and the reading that it was chosen on

    @property
    def state(self) -> State:
        """The robot's own readings, and what is computed from its teammates' and from its past."""
        return self.memory.recall(self._team.state(self._robot, self._task, self.reading))

    def sent(self, goal: Goal) -> None:
        self._unfinished = goal, self.reading

    def still_in(self, state: State) -> bool:
        return self._noise.explains(state, self.reading)

    def hear(self, observation: Observation | None) -> None:
        known = self.observation
        before = self.reading
        if (
            observation
            and known
            and observation.boot_id == known.boot_id
            and observation.number < known.number
        ):
            return
        self.observation = observation
        self.reading = {}
        if observation:
            self._remember_step(observation)
        try:
            if observation and observation.names:
                named = dict(zip(observation.names, observation.values, strict=False))
                self.reading = dict(zip(self._names, self._task.check_reading(named), strict=True))
                self.memory.hear(self.reading, observation.time)
                if known and before and _stood(known, observation):
                    self._noise.hear(before, self.reading)
        finally:
            if self._task.shared:
                self._share(observation.episode if observation else 0)

    def _remember_step(self, seen: Observation) -> None:
        if seen.episode != self._episode:
            self.memory = Memory(self._task)
            self._episode = seen.episode
            self._unfinished = None
        if self._unfinished and seen.last_decision == self._unfinished[0].decision_id:
            goal, reading = self._unfinished
            if seen.outcome != StepOutcome.REFUSED:
                self.memory.began(goal.action, reading)
            if seen.outcome in OUTCOMES:
                self.memory.ended(seen.outcome)
            self._unfinished = None if seen.outcome else self._unfinished

    def _share(self, episode: int) -> None:
        names = self._task.shared if self.reading else ()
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

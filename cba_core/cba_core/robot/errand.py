"""One goal of a served robot, from its arrival until the robot stands again."""

from collections.abc import Callable, Collection, Mapping
from enum import Enum, auto
from typing import Any

from cba_core.config.yaml_file import parse_yaml
from cba_core.enums import JobStatus
from cba_core.errors import InputError, about
from cba_core.robot.executive import Executive
from cba_core.robot.liveness import SILENCE
from cba_core.robot.orders import read_order

START_SECONDS = 10.0  # for which a goal waits for the robot's first reading at a standstill
LONGEST_VALUES = 20_000  # characters
_USUAL_WAIT = 1.0  # seconds in which a goal begins, unless some client does not answer
_WORLD_SAYS_WHY = 0.5  # seconds. A simulator holds its robots just before it says how their episode went.


class Stage(Enum):
    WAITING = auto()  # for the robot, or for proof that the caller is alive
    RUNNING = auto()
    STOPPING = auto()  # it has ended, and the robot has yet to stand
    OVER = auto()


class Errand:
    """Begins a job when the robot is fit for it, and ends it when anything holds the robot. It never resumes.

    Args:
        executive: The robot's.
        own_names: What a goal may call the robot's own policy.
        name, values: The policy that the goal names, and what it gives, as YAML.
        clock: A steady clock.
    """

    def __init__(
        self,
        executive: Executive,
        own_names: Collection[str],
        name: str,
        values: str,
        clock: Callable[[], float],
    ) -> None:
        self.name = name[:200] or next(iter(own_names))
        self.stage = Stage.WAITING
        self.ending: tuple[JobStatus, str] | None = None
        self.seconds = 0.0  # for which the robot has acted
        self._executive = executive
        self._own_names = own_names
        self._values = values
        self._clock = clock
        self._came_at = clock()
        self._fit_at = clock()  # when the robot was last fit to go on
        self._was_fit = False
        self._epoch = 0

    @property
    def is_over(self) -> bool:
        return self.stage is Stage.OVER

    @property
    def steps(self) -> list[str]:
        """The policy, and the choice that is under way at each depth."""
        if self.stage is not Stage.RUNNING:
            return [self.name]
        doing = self._executive.doing
        return doing if self._executive.jobs.only_one_step else [self.name, *doing]

    @property
    def doing(self) -> str:
        """What it is doing, in words for people."""
        if self.stage is Stage.STOPPING:
            return "coming to a standstill"
        if hold := self._executive.obstacle:
            return f"waiting: {hold}"
        if self.stage is Stage.WAITING and self._clock() - self._came_at > _USUAL_WAIT:
            return "waiting until every client of this action has answered, or DDS has given it up"
        progress = self._executive.status.progress
        return " > ".join(self.steps) + (f" ({progress})" if progress else "")

    def end(self, status: JobStatus, reason: str) -> None:
        """End it, unless it has ended. A job that has just ended by itself keeps its own outcome."""
        if self.ending:
            return
        self.ending = status, reason
        if self.stage is Stage.WAITING:
            self.stage = Stage.OVER
            return
        if outcome := self._executive.run.outcome:
            self.ending = self._executive.standing, outcome.why
        self.stage = Stage.STOPPING
        self._executive.rest()

    def poll(self, caller_is_known: bool) -> None:
        """Move on. The robot does not set off until the death of its caller would be noticed."""
        if self.stage is Stage.WAITING:
            self._wait(caller_is_known)
        elif self.stage is Stage.RUNNING:
            self._follow()
        seen = self._executive.observation
        if self.stage is Stage.STOPPING and (seen is None or not self._executive.in_motion(seen)):
            self.stage = Stage.OVER

    def _wait(self, caller_is_known: bool) -> None:
        executive = self._executive
        seen = executive.observation
        if executive.obstacle or seen is None or seen.moving:
            is_held = bool(seen and seen.held and self._was_fit)
            if is_held or self._clock() - self._fit_at > START_SECONDS:
                self.end(JobStatus.FAILED, f"it cannot begin: {executive.obstacle or 'it is still moving'}")
            return
        self._fit_at = self._clock()
        self._was_fit = True
        try:
            values = _values_in(self._values)
            order = read_order(
                self.name, values, self._own_names, executive.jobs.outer, executive.senses.task
            )
        except InputError as error:
            self.end(JobStatus.FAILED, f"the goal is refused: {error}")
            return
        if caller_is_known:
            self._epoch = seen.epoch
            self.stage = Stage.RUNNING
            executive.begin(order)

    def _follow(self) -> None:
        executive = self._executive
        seen = executive.observation
        self.seconds = executive.run.seconds
        if not executive.obstacle:
            self._fit_at = self._clock()
        waited = self._clock() - self._fit_at
        is_held = seen is not None and seen.held and (not seen.simulated or waited > _WORLD_SAYS_WHY)
        if outcome := executive.run.outcome:
            self.end(executive.standing, outcome.why)
        elif is_held or (seen and seen.epoch != self._epoch):
            self.end(JobStatus.FAILED, f"it was stopped: {executive.obstacle or 'and released again'}")
        elif waited > SILENCE:
            self.end(JobStatus.FAILED, f"it could not go on: {executive.obstacle}")


def _values_in(text: str) -> Mapping[str, Any]:
    with about("values"):
        if len(text) > LONGEST_VALUES:
            raise InputError(f"expected at most {LONGEST_VALUES} characters")
        values = parse_yaml(text.encode()) if text.strip() else {}
        if not isinstance(values, dict):
            raise InputError(f"expected values by name, as in {{to: [1, 2]}}, got {text!r:.60}")
        return values

"""Keeps a robot that nobody will answer from sending itself into the same obstacle for ever."""

from cba_core.enums import SETBACKS, StepOutcome
from cba_core.records import Observation
from cba_core.robot.job import Setback
from cba_core.task.memory import RETRIES


class Retries:
    """Counts the steps in a row that were blocked or have failed, since someone last stepped in."""

    def __init__(self) -> None:
        self._setbacks: dict[str, Setback] = {}  # by decision
        self._epoch = 0

    def hear(self, seen: Observation) -> None:
        if seen.epoch != self._epoch or seen.outcome == StepOutcome.DONE:
            self._setbacks.clear()
        self._epoch = seen.epoch
        if seen.outcome in SETBACKS and not self.spent:
            self._setbacks[seen.last_decision] = Setback(seen.last_decision, seen.outcome, seen.detail)

    @property
    def spent(self) -> Setback | None:
        """The last of those steps, once there have been too many."""
        return next(reversed(self._setbacks.values())) if len(self._setbacks) > RETRIES else None

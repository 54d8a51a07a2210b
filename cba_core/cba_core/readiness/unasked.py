"""When a simulator behind ROS topics is tested. That takes the robots on screen, so it waits until they are free."""

from cba_core.readiness.background import IDLE_SECONDS
from cba_core.records import Ending
from cba_core.storage.entries.entry import Entry
from cba_core.storage.entries.evidence import ReadinessTestSwitch
from cba_core.teacher.state import TeachingState

AWAY_SECONDS = 120.0  # with no input, after which a test begins however the episodes go


class UnaskedTests:
    """A test that fails makes the next longer, so one begins after an episode that has succeeded with no help."""

    def __init__(self, teaching: TeachingState) -> None:
        self._teaching = teaching
        self._log = teaching.log
        self._revision = -1
        self._idle_since = 0.0
        self._inputs_at_start = self._log.inputs  # of this episode
        self._managed_at: int | None = None  # the inputs so far, if the last episode succeeded with none
        self._declined_at: int | None = None  # the inputs when the teacher ended a test

    def hear_entry(self, entry: Entry) -> None:
        if isinstance(entry, ReadinessTestSwitch) and (entry.undoable or entry.takes_back):
            self._declined_at = None if entry.on else self._log.inputs

    def hear_ending(self, ending: Ending) -> None:
        inputs = self._log.inputs
        if ending.runs:
            self._managed_at = inputs if ending.success >= 1 and inputs == self._inputs_at_start else None
        self._inputs_at_start = inputs

    @property
    def declined(self) -> bool:
        return self._declined_at == self._log.inputs

    def is_due(self, now: float) -> bool:
        """Return whether an untested policy's test should begin. Each call also times the teacher's silence."""
        teaching = self._teaching
        control = teaching.control
        if (
            self._log.revision != self._revision
            or control.stopped
            or control.paused
            or control.waits_for_a_person
        ):
            self._revision = self._log.revision
            self._idle_since = now
        idle = now - self._idle_since
        managed = self._managed_at == self._log.inputs and not teaching.queue
        has_set_off = teaching.referee.begun or bool(teaching.queue)
        is_away = idle > AWAY_SECONDS and has_set_off
        return not self.declined and ((managed and idle > IDLE_SECONDS) or is_away)

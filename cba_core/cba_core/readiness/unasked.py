"""When a simulator behind ROS topics is tested. That takes the robots on screen, so it waits until they are free."""

from cba_core.readiness.background import IDLE_SECONDS
from cba_core.records import Ending
from cba_core.storage.entries.entry import Entry
from cba_core.storage.entries.evidence import ReadinessTestSwitch
from cba_core.teacher.state import TeachingState

AWAY_SECONDS = 60.0  # with no input, after which a test begins however the episodes go


class UnaskedTests:
    """A test that fails makes the next longer, so one follows an episode that a ready policy would have managed."""

    def __init__(self, teaching: TeachingState) -> None:
        self._teaching = teaching
        self._log = teaching.log
        self._revision = -1
        self._idle_since = 0.0
        self._troubles_at_start = teaching.troubles  # of this episode
        self._was_managed = False  # the last episode
        self._declined_at: int | None = None  # the inputs so far, when the teacher ended a test

    def hear_entry(self, entry: Entry) -> None:
        if isinstance(entry, ReadinessTestSwitch) and (entry.undoable or entry.takes_back):
            self._declined_at = None if entry.on else self._log.inputs

    def hear_ending(self, ending: Ending) -> None:
        is_taught = not self._teaching.referee.testing
        troubles = self._teaching.troubles
        self._was_managed = is_taught and ending.success >= 1 and troubles == self._troubles_at_start
        self._troubles_at_start = troubles

    @property
    def declined(self) -> bool:
        return self._declined_at == self._log.inputs

    def is_due(self, now: float) -> bool:
        """Return whether an untested policy's test should begin. Each call also times the teacher's silence."""
        teaching = self._teaching
        control = teaching.control
        is_held = control.stopped or control.paused or control.waits_for_a_person
        if self._log.revision != self._revision or is_held:
            self._revision = self._log.revision
            self._idle_since = now
        if self.declined or is_held:
            return False
        if not (teaching.referee.begun or teaching.queue):
            return self._was_managed
        goes_well = self._was_managed and teaching.troubles == self._troubles_at_start and not teaching.queue
        return now - self._idle_since > (IDLE_SECONDS if goes_well else AWAY_SECONDS)

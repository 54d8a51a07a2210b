"""The rules by which a body, simulated or real, decides whether it may move."""

from collections import deque
from enum import Enum

from cba_core.enums import SETBACKS, StepOutcome
from cba_core.errors import InputError
from cba_core.records import Control, Goal, Observation
from cba_core.task import Task


class Refusal(Enum):
    REPEATED = "the goal is a repeat"
    HELD = "the robot is held"
    OTHER_BOOT = "the goal was meant for an earlier run of this body"
    OTHER_EPOCH = "the goal was decided in another control epoch"
    BUSY = "the robot is already moving"
    STALE = "the goal was decided on a stale observation"
    UNKNOWN_ACTION = "the action is unknown, or a value is missing or out of its range"


class Interlock:
    """Belongs to one robot's body, and needs no teacher to hold it still."""

    def __init__(self, boot_id: str, task: Task) -> None:
        self.boot_id = boot_id
        self.control: Control | None = None
        self.number = 0  # of the newest observation
        self.moving = False
        self.steerable = False  # a goal may replace the one that runs
        self._task = task
        self._stopped = ""  # why the body has stopped itself
        self._last_decision = self._detail = ""
        self._outcome = StepOutcome.PENDING
        self._valid_from = 1  # observations before this one were made before the robot's motion last changed
        self._seen: deque[str] = deque(maxlen=64)

    @property
    def hold(self) -> str:
        """Why every goal is refused, if it is."""
        return (self.control.hold or self._stopped) if self.control else "waiting for the teacher node"

    @property
    def halted(self) -> str:
        """Why not even its reset may run, if there is a reason."""
        return self._stopped or ("paused" if self.control and self.control.paused else "")

    def hear(self, control: Control) -> bool:
        """Take the teacher node's control state. True means that it is news, and any motion must end."""
        known = self.control
        if known and (control.session != known.session or control.epoch <= known.epoch):
            return False
        if known and control.releases > known.releases:
            self._stopped = ""
        if control.stopped:
            self._stopped = control.hold
        self.forget_setback()  # someone has stepped in
        self.control = control
        return True

    def forget_setback(self) -> None:
        """What was in the robot's way may be gone."""
        if self._outcome in SETBACKS:
            self._outcome = StepOutcome.CANCELLED

    def stop(self, why: str = "stopped by its own stop service; release it") -> None:
        """Hold the robot until the next release."""
        self._stopped = why

    def observed(self, steerable: bool = False) -> int:
        """Number a new reading."""
        self.number = self.number + 1
        self.steerable = steerable
        return self.number

    def has_seen(self, decision_id: str) -> bool:
        return decision_id in self._seen

    def admit(self, goal: Goal, objection: Refusal | None = None) -> Refusal | None:
        """Start the goal, or say why it is refused. The body may have an objection of its own."""
        if self.has_seen(goal.decision_id):
            return Refusal.REPEATED
        self._seen.append(goal.decision_id)
        self._last_decision = goal.decision_id
        if refusal := self._refusal(goal) or objection:
            self._outcome = StepOutcome.REFUSED
            self._detail = refusal.value
            return refusal
        self.moving = True
        self.steerable = False
        self._outcome = StepOutcome.PENDING
        self._detail = ""
        return None

    def _refusal(self, goal: Goal) -> Refusal | None:
        if self.control is None or self.hold:
            return Refusal.HELD
        if goal.boot_id != self.boot_id:
            return Refusal.OTHER_BOOT
        if goal.epoch != self.control.epoch:
            return Refusal.OTHER_EPOCH
        if self.moving and not self.steerable:
            return Refusal.BUSY
        if not self._valid_from <= goal.observation <= self.number:
            return Refusal.STALE
        try:
            self._task.choice(str(goal.action))
        except InputError:
            return Refusal.UNKNOWN_ACTION
        return None

    def finished(self, outcome: StepOutcome, detail: str = "") -> None:
        """Note that any motion has ended. Only a reading from now on can justify the next."""
        if self.moving:
            self._outcome = outcome
            self._detail = detail
        self.moving = self.steerable = False
        self._valid_from = self.number + 1

    def observation(
        self, stamp: float, reading: dict[str, float], resting: bool, held: bool, hold: str
    ) -> Observation:
        """`held` and `hold` are what the body has to add."""
        control = self.control or Control()
        return Observation(
            stamp,
            self.boot_id,
            self.number,
            tuple(reading),
            tuple(reading.values()),
            control.episode,
            control.epoch,
            self.moving,
            held or bool(self.hold),
            resting and bool(reading),
            self._last_decision,
            self.steerable,
            self._outcome,
            self._detail,
            hold or self.hold,
        )

"""The rules by which a body, simulated or real, decides whether it may move."""

from collections import deque

from cba_core.records import Control, Goal


class Interlock:
    """Belongs to one robot's body, and needs no teacher to hold it still."""

    def __init__(self, boot_id: str, actions: tuple[str, ...], boots_stopped: bool = False) -> None:
        self.boot_id = boot_id
        self.control: Control | None = None
        self.number = 0  # of the newest observation
        self.moving = False
        self.last_decision = ""
        self._actions = actions
        self._stopped = boots_stopped
        self._valid_from = 1  # observations before this one were made before the robot last moved
        self._seen: deque[str] = deque(maxlen=64)

    @property
    def held(self) -> bool:
        return self.control is None or self.control.holds or self._stopped

    def hear(self, control: Control) -> bool:
        """Take the teacher node's control state. True means that it is news, and any motion must end."""
        known = self.control
        if known and (control.session != known.session or control.epoch <= known.epoch):
            return False
        if known and control.releases > known.releases:
            self._stopped = False
        self._stopped |= control.stopped
        self.control = control
        return True

    def stop(self) -> None:
        """Hold the robot until the next release."""
        self._stopped = True

    def observed(self) -> int:
        """Number a new reading."""
        self.number += 1
        return self.number

    def has_seen(self, decision_id: str) -> bool:
        return decision_id in self._seen

    def admit(self, goal: Goal, objection: str = "") -> str:
        """Start the goal and return "", or say why it is refused. The body may have an objection of its own."""
        if self.has_seen(goal.decision_id):
            return "repeated"
        self._seen.append(goal.decision_id)
        self.last_decision = goal.decision_id
        if refusal := self._refusal(goal) or objection:
            return refusal
        self.moving = True
        return ""

    def _refusal(self, goal: Goal) -> str:
        if self.control is None or self.held:
            return "stopped"
        if goal.boot_id != self.boot_id:
            return "meant for an earlier run of this body"
        if goal.epoch != self.control.epoch:
            return "decided in another control epoch"
        if self.moving:
            return "already moving"
        if not self._valid_from <= goal.observation <= self.number:
            return "decided on a stale observation"
        return "" if goal.action in self._actions else f"unknown action {goal.action!r}"

    def finished(self) -> None:
        """The motion has ended. Only a reading from now on can justify the next."""
        self.moving = False
        self._valid_from = self.number + 1

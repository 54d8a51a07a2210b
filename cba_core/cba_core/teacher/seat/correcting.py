"""Fetches a robot's recent steps for a teacher to correct, and keeps the robot standing meanwhile."""

from cba_core.enums import Chooser, Phase, SettingKey, Switch
from cba_core.records import Robot
from cba_core.teacher.inputs.holds import RENEW_SECONDS
from cba_core.teacher.seat import wording
from cba_core.teacher.seat.focus import Focus
from cba_core.teacher.seat.messenger import Messenger
from cba_core.teacher.seat.view import Past

REACTION_SECONDS = 4.0  # A mistake that makes a teacher reach for a key is seldom older.


class Correcting:
    def __init__(self, focus: Focus, messenger: Messenger) -> None:
        self.held = ""  # the robot that stands for a correction
        self._focus = focus
        self._messenger = messenger
        self._renewed_at = 0.0
        self._awaits_history = False

    def begin(self, robot: Robot) -> None:
        if self._awaits_history:
            return
        if self._focus.view.phase(robot) != Phase.TELEOPERATION:
            self.release()
            self._hold(robot.name)
        self._awaits_history = True
        self._messenger.teacher.history(robot.name, self._show)

    def update(self, now: float) -> None:
        """Renew the hold while the teacher corrects, and release it afterwards."""
        if not (self._focus.pasts or self._awaits_history):
            self.release()
        elif self.held and now - self._renewed_at > RENEW_SECONDS and self._focus.view.connected:
            self._hold(self.held)

    def release(self) -> None:
        if robot := self.held:
            self.held = ""
            self._messenger.configure(SettingKey.HOLD, Switch.OFF, robot, quiet=True)

    def forget_hold(self) -> None:
        """Stop renewing the hold without releasing it, because the teacher sets the robot's phase instead."""
        self.held = ""

    def _hold(self, robot: str) -> None:
        self.held = robot
        self._renewed_at = self._messenger.clock()
        self._messenger.configure(SettingKey.HOLD, Switch.ON, robot, quiet=True)

    def _show(self, pasts: list[Past] | None) -> None:
        self._awaits_history = False
        if pasts:
            self._focus.recall(pasts, _likeliest_mistake(pasts))
        elif pasts is None:
            self._messenger.tell(wording.NO_REPLY)
        else:
            self._messenger.refuse("It has taken no step yet.")


def _likeliest_mistake(pasts: list[Past]) -> int:
    """Return the index of the least sure of the steps that it has just taken alone, and of equals the newest."""
    newest = (past.step for past in pasts if past.step.episode == pasts[0].step.episode)
    alone = [index for index, step in enumerate(newest) if step.chooser == Chooser.ROBOT]
    recent = [index for index in alone if pasts[index].age < pasts[alone[0]].age + REACTION_SECONDS]
    return min(recent, key=lambda index: pasts[index].step.confidence, default=0)

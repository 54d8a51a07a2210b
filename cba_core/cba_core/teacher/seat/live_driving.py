"""Carries out a drive: sends the stick, answers each step, and stops a robot that was let go.

A drive ends when the window loses the focus or another robot is selected, and on a stop, a pause, a refused
answer or a lost connection. After a release, the stick has to be let go and taken again.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from cba_core.enums import SETBACKS, Phase, Reason
from cba_core.robot.stick import REPEAT_SECONDS, Steering
from cba_core.teacher.seat.dials import Dials
from cba_core.teacher.seat.drive import Drive
from cba_core.teacher.seat.focus import Focus
from cba_core.teacher.seat.gamepads import Gamepads
from cba_core.teacher.seat.here import Here, Jog, can_steer
from cba_core.teacher.seat.messenger import Messenger
from cba_core.teacher.seat.pad import DEAD_MAN, controls

COAST_SECONDS = 0.2  # A step waits this long for a key.


class LiveDriving:
    """Follows a `Drive`, and ends it as soon as one of its conditions no longer holds.

    Args:
        answer: Answers the request with that id with that action.
        has_keys: Whether the window may drive by keys. A terminal may not, since it cannot tell that anyone looks.
    """

    def __init__(
        self,
        drive: Drive,
        focus: Focus,
        dials: Dials,
        pads: Gamepads,
        messenger: Messenger,
        answer: Callable[[str, str], None],
        has_keys: bool,
    ) -> None:
        self._drive = drive
        self._focus = focus
        self._view = focus.view
        self._dials = dials
        self._pads = pads
        self._messenger = messenger
        self._answer = answer
        self._has_keys = has_keys
        self._jog: Jog | None = None
        self._sent = Steering("", "", 0)
        self._sent_at = 0.0
        self._releases = self._view.control.releases
        self._followed_at = messenger.clock()

    @property
    def is_possible(self) -> bool:
        """Whether the robot on screen may move, and the teacher is not looking at its past."""
        robot = self._focus.robot
        if robot is None or not (self._view.connected and robot.online):
            return False
        return not (self._view.control.holds or self._focus.past)

    @property
    def is_possible_by_keys(self) -> bool:
        """Whether the robot has also been taken over, and has an action to coast with."""
        task = self._focus.task
        can_coast = task is not None and bool(task.coast)
        return self._has_keys and can_coast and self.is_possible and self._is_taken_over(self._focus.name)

    @property
    def follows_stick(self) -> bool:
        """Whether the robot follows the stick, rather than asking at each step."""
        return self._drive.is_gripped and bool(self._dials.all)

    @property
    def is_jogging(self) -> bool:
        """Whether the stick leads the robot to a place, which teaches nothing until the teacher says "here"."""
        return self.follows_stick and self._jog is not None

    def prepare_stick(self, here: Here) -> None:
        """Decide what the stick will mean in the drive that is about to begin. Raises InputError."""
        self._dials.follow()
        self._jog = None
        if self._dials.all and not can_steer(self._dials.current.action):
            self._jog = Jog(self._focus, self._dials, here)

    def mind_dead_man(self, now: float) -> None:
        """End a gripped drive if the button is up, or the gamepad has fallen silent."""
        if not self._drive.is_gripped:
            return
        pad = self._pads.own
        if not pad.present(now):
            self._drive.end(now)
            self._messenger.refuse(
                "The drive has ended, since the stick fell silent. Let go, and take it again."
            )
        elif DEAD_MAN not in pad.held:
            self._drive.end(now)

    def update(self, now: float) -> None:
        is_possible = self.is_possible if self._drive.is_gripped else self.is_possible_by_keys
        # A stick that is already held must not set a robot off the moment that it is released.
        was_released = self._releases != self._view.control.releases
        self._releases = self._view.control.releases
        if self._drive.robot != self._focus.name or not is_possible or was_released:
            self._drive.end(now)
        self._answer_step(now)
        self._follow_stick(now)
        self._brake(now)

    def close(self, now: float) -> None:
        """End the drive, and stop at once a robot that nobody will be left to watch."""
        self._drive.end(now)
        self._follow_stick(now)
        self._brake(math.inf)

    def _is_taken_over(self, name: str) -> bool:
        robot = self._view.robot(name)
        return robot is not None and self._view.phase(robot) == Phase.TELEOPERATION

    def _answer_step(self, now: float) -> None:
        """Give a step the key just pressed, or the control that is held, or else coast."""
        task = self._focus.task
        item = self._focus.item
        if not (self._drive.is_live and task and item):
            return
        if self.follows_stick or item.request.reason == Reason.SPOT_CHECK:
            return
        # Nothing is repeated for a window that no longer draws, nor into what has just blocked the robot.
        shown = 0 if item.request.reason in SETBACKS else self._focus.shown_for(now)
        held = self._pads.own.action(controls(task)) if self._drive.is_gripped and shown else ""
        coast = task.coast if shown >= COAST_SECONDS else ""
        if action := self._drive.take_tap(now) or held or coast:
            self._answer(self._focus.subject, action)

    def _follow_stick(self, now: float) -> None:
        pad = self._pads.own
        seconds = min(now - self._followed_at, REPEAT_SECONDS)
        self._followed_at = now
        if self.follows_stick:
            choice = self._jog.choice(pad.tilts) if self._jog else self._dials.steer(pad.tilts)
            period = REPEAT_SECONDS if choice == self._sent.choice else REPEAT_SECONDS / 2
            if now - self._sent_at >= period:
                self._sent_at = now
                epoch = self._view.control.epoch
                teaches = any(pad.tilts) and not self._jog
                self._send(Steering(self._drive.robot, choice, epoch, self._messenger.name, teaches))
        elif self._sent.choice:
            self._dials.touched = False
            self._send(replace(self._sent, choice=""))
        elif self._dials.all and self._focus.subject and pad.present(now) and DEAD_MAN not in pad.held:
            self._dials.push(pad.tilts, seconds)

    def _send(self, steering: Steering) -> None:
        self._sent = steering
        self._messenger.teacher.steer(steering)

    def _brake(self, now: float) -> None:
        """Stop a real robot that was let go and has not asked since, because a skill may last minutes."""
        for name in self._drive.let_go:
            if not self._may_still_move(name):
                self._drive.forget_let_go(name)
            elif self._drive.is_overdue(name, now):
                self._drive.forget_let_go(name)
                self._messenger.teacher.stop_body(name)
                self._messenger.refuse(
                    f"{name} was stopped, since the dead man's button was let go. Press R to release it."
                )

    def _may_still_move(self, name: str) -> bool:
        """Return whether a real robot may still be carrying out a step that it was driven to take."""
        is_asking = any(item.request.robot == name for item in self._focus.waiting)
        is_real = name in self._view.session.get("bodies", ())
        return is_real and self._is_taken_over(name) and not (is_asking or self._view.control.holds)

"""What each key does."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from cba_core.records import Receipt
from cba_teacher_gui.terminal.seat import Seat
from cba_teacher_gui.view import Past

if TYPE_CHECKING:
    from cba_teacher_gui.client import TeacherClient

AUTONOMY_STEP = 0.1


class Controls:
    def __init__(self, client: TeacherClient) -> None:
        self.seat = Seat(client.view)
        self.notice = ""
        self.quitting = False
        self._client, self._view = client, client.view
        self._replies: list[tuple[Future[Any], Callable[[Any], None]]] = []
        self._phase_before: dict[str, str] = {}
        self._commands: dict[str, Callable[[], None]] = {
            "x": self._stop,
            "r": self._release,
            "p": self._pause,
            "n": lambda: self._send("new_episode", epoch=self._view.control.epoch),
            "u": lambda: self._send("undo"),
            "c": self._toggle_correcting,
            "t": lambda: self._toggle_phase("teleoperation"),
            "!": lambda: self._toggle_phase("autonomous"),
            "+": lambda: self._shift_autonomy(AUTONOMY_STEP),
            "-": lambda: self._shift_autonomy(-AUTONOMY_STEP),
            "up": lambda: self.seat.step(-1),
            "down": lambda: self.seat.step(1),
            "escape": self.seat.back_to_queue,
            "q": lambda: setattr(self, "quitting", True),
        }

    @property
    def busy(self) -> bool:
        """Whether a command still waits for its reply."""
        return bool(self._replies)

    def press(self, key: str, moment: float) -> None:
        task = self.seat.task
        action = next((action for action, own in task.keys.items() if own == key), "") if task else ""
        if action or key == "enter":
            self._label(action, moment)
        elif key in self._commands:
            self._commands[key]()

    def collect_replies(self) -> None:
        for reply in [reply for reply in self._replies if reply[0].done()]:
            self._replies.remove(reply)
            future, handle = reply
            handle(future.result())

    def _send(self, verb: str, **fields: Any) -> None:
        def handle(receipt: Receipt) -> None:
            self.notice = receipt.message if receipt.accepted else f"Refused: {receipt.message}"
            if not receipt.accepted:
                self.seat.answered.discard(fields.get("id", ""))
            elif verb == "correct":
                self.seat.pasts = [
                    replace(past, corrected=fields["action"]) if past.step.id == fields["id"] else past
                    for past in self.seat.pasts
                ]

        self._replies.append((self._client.send(verb, **fields), handle))

    def _label(self, action: str, moment: float) -> None:
        """With no action, the suggestion is taken."""
        seat = self.seat
        subject = seat.subject
        action = action or (seat.item.request.suggestion if seat.item else "")
        if not self._view.connected:
            self.notice = "Not sent: there is no connection."
        elif not subject:
            self.notice = f"{seat.name} is not asking. Press c to correct it, or t to take over."
        elif not seat.seen(moment):
            self.notice = "Not sent: the view had only just changed. Look, then press again."
        elif not action:
            self.notice = "There is no suggestion. Choose an action."
        elif seat.past:
            self._send("correct", id=subject, action=action)
        else:
            seat.mark_answered(subject)
            self._send("demonstrate", id=subject, action=action)

    def _stop(self) -> None:
        self._send("stop_all")
        self.notice = "Stopping every robot…"

    def _release(self) -> None:
        if self._view.can_release(self.seat.name):
            self._send("release", epoch=self._view.control.epoch)

    def _pause(self) -> None:
        control = self._view.control
        verb = "resume" if control.paused or control.repositioning else "pause"
        self._send(verb, epoch=control.epoch)

    def _toggle_correcting(self) -> None:
        def handle(pasts: list[Past] | None) -> None:
            if pasts:
                self.seat.recall(pasts)
            else:
                self.notice = (
                    "The teacher node did not reply." if pasts is None else "It has taken no step yet."
                )

        if self.seat.past:
            self.seat.back_to_queue()
        else:
            self._replies.append((self._client.history(self.seat.name), handle))

    def _toggle_phase(self, phase: str) -> None:
        if (robot := self.seat.robot) is None:
            return
        before = self._phase_before.pop(robot.name, "confident")
        if robot.phase == phase:
            phase = before
        elif phase == "teleoperation":
            self._phase_before[robot.name] = robot.phase
        self.seat.select(robot.name, stay=phase != before)
        self._send("configure", robot=robot.name, key="phase", value=phase)

    def _shift_autonomy(self, by: float) -> None:
        if robot := self.seat.robot:
            value = f"{min(1.0, max(0.0, robot.autonomy + by)):.2f}"
            self._send("configure", robot=robot.name, key="autonomy", value=value)

"""Turns a teacher's gestures into calls to the teacher node."""

import secrets
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from cba_core.records import Receipt
from cba_core.teacher.seat import wording
from cba_core.teacher.seat.focus import Focus
from cba_core.teacher.seat.lessons import LISTED
from cba_core.teacher.seat.view import Past, View
from cba_core.teacher.stop_state import COMMANDS

NOTICE_SECONDS = 5.0
# In live driving a step waits this long for a key, and a key this long for a step.
COAST_SECONDS, KEY_SECONDS = 0.2, 0.6
CONFIRM_SECONDS = 3.0
# A teacher who has done nothing for this long holds no robot, so none waits on an empty chair.
IDLE_SECONDS = 20.0
# A mistake that makes a teacher reach for a key is seldom older.
REACTION_SECONDS = 4.0
_REMEMBERED_SIGHTS = 100


class Teacher(Protocol):
    """The teacher node, as a seat reaches it. Replies come later, on the seat's own thread."""

    view: View

    def send(self, verb: str, reply: Callable[[Receipt], None], **fields: Any) -> None: ...

    def history(self, robot: str, reply: Callable[[list[Past] | None], None]) -> None: ...


@dataclass(frozen=True)
class Sight:
    """What a screen showed. A gesture means that, and not what has changed since."""

    robot: str = ""
    subject: str = ""
    seen: bool = False
    epoch: int = 0


class Seat:
    """In a `terminal` there are keys for the settings, and no live driving: it cannot tell that anyone looks."""

    def __init__(
        self,
        teacher: Teacher,
        terminal: bool = False,
        clock: Callable[[], float] = time.monotonic,
        name: str = "",
    ) -> None:
        self.view, self.focus, self.terminal = teacher.view, Focus(teacher.view), terminal
        self.notice: Receipt | None = None
        self.driven = ""  # the robot in live driving
        self.search: str | None = None  # in the list of lessons, once that has been opened
        self.stamp = ""  # names the newest sight
        self.sights: OrderedDict[str, Sight] = OrderedDict()
        self._teacher, self._clock = teacher, clock
        self._noticed_at = 0.0
        self._steering, self._steered_at = "", 0.0
        self.name, self.listed, self.active_at = name, LISTED, clock()
        self._held: tuple[str, str] | None = None  # the robot that stands for a correction, and its phase
        self.curious = False  # waits to be told what the policy has learned
        self._recalling = False
        self._armed: tuple[str, float] = "", 0.0
        self.update()

    def update(self) -> bool:
        """Follow the session and the clock. True means that the screen has changed."""
        before, now = (self.stamp, self.notice, self.driven), self._clock()
        self.focus.follow()
        self._drive(now)
        if answer := self.view.log.label(self.focus.vanished):
            self.focus.overtaken(now)
            self.refuse(
                f"{answer.robot} has already been answered with {answer.action}, by {answer.teacher or 'another'}."
            )
        if self._held and not (self.focus.pasts or self._recalling):
            (robot, phase), self._held = self._held, None
            self.send("configure", quiet=True, robot=robot, key="phase", value=phase)
        if now - self._noticed_at > NOTICE_SECONDS:
            self.notice = None
        sight = Sight(self.focus.name, self.focus.subject, self.focus.seen(now), self.view.control.epoch)
        self.focus.read = sight.subject if sight.seen else self.focus.read
        if sight != self.sights.get(self.stamp):
            self.stamp = secrets.token_hex(4)
            self.sights[self.stamp] = sight
            if len(self.sights) > _REMEMBERED_SIGHTS:
                self.sights.popitem(last=False)
        return before != (self.stamp, self.notice, self.driven)

    @property
    def holding(self) -> str:
        """The robot that other teachers should leave to this one."""
        now, focus = self._clock(), self.focus
        attending = focus.pasts or focus.stay or focus.shown_for(now) > 0
        return focus.name if attending and now - self.active_at < IDLE_SECONDS else ""

    def touch(self) -> None:
        self.active_at = self._clock()

    def confirmed(self, key: str, what: str) -> bool:
        """What cannot be undone takes its key twice."""
        (armed, at), now = self._armed, self._clock()
        if armed == key and now - at < CONFIRM_SECONDS:
            self._armed = "", 0.0
            return True
        self._armed = key, now
        self.tell(Receipt(True, f"Press {key.upper()} again to {what}."))
        return False

    def tell(self, receipt: Receipt) -> None:
        self.notice, self._noticed_at = receipt, self._clock()

    def refuse(self, message: str) -> None:
        self.tell(Receipt(False, message))

    def send(
        self, verb: str, then: Callable[[Receipt], None] = lambda _: None, quiet: bool = False, **fields: Any
    ) -> None:
        def reply(receipt: Receipt) -> None:
            if not (quiet and receipt.accepted):
                self.tell(receipt)
            then(receipt)

        self._teacher.send(
            verb, reply, **fields, **({"teacher": self.name} if self.name and verb not in COMMANDS else {})
        )

    def drawn(self, sight: Sight) -> None:
        self.focus.drawn(sight.subject, self._clock())

    def label(self, sight: Sight, action: str) -> None:
        """Answer or correct what was on screen. With no action, the suggestion is taken."""
        focus = self.focus
        chosen = action or (focus.item.request.suggestion if focus.item else "")
        if not self.view.connected:
            self.tell(wording.NOT_CONNECTED)
        elif self.driven:
            self._steering, self._steered_at = action, self._clock()
        elif not sight.subject and not focus.subject:
            self.refuse(wording.hold(self.view.control) or wording.not_asking(focus))
        elif not sight.seen:
            self.refuse("Not sent: the view had only just changed. Look, then press again.")
        elif sight.subject != focus.subject:
            self.refuse("Not sent: that request has already been answered or withdrawn.")
        elif not chosen:
            self.refuse("There is no suggestion. Choose an action.")
        else:
            (self._correct if focus.past else self._answer)(sight.subject, chosen)

    def _answer(self, request_id: str, action: str) -> None:
        def then(receipt: Receipt) -> None:
            if not receipt.accepted:
                self.focus.answered.discard(request_id)
                self.driven = ""

        self.focus.mark_answered(request_id)
        self.send("demonstrate", then, id=request_id, action=action)
        self.focus.follow()

    def _correct(self, decision_id: str, action: str) -> None:
        def then(receipt: Receipt) -> None:
            if receipt.accepted and self.focus.subject == decision_id:
                self.focus.back_to_queue()

        earlier = self.focus.past and self.view.label_on(self.focus.past.step)
        self.send(
            "relabel" if earlier else "correct",
            then,
            id=earlier.ref if earlier else decision_id,
            action=action,
        )

    def select(self, robot: str) -> None:
        self.focus.select(robot)
        if self.view.order == "pick" and self.focus.item:
            self.send("configure", robot=robot, key="pick", value="")

    def back_to_queue(self) -> None:
        self.driven = ""
        self.focus.back_to_queue()

    def stop_all(self) -> None:
        self.driven = ""
        self.tell(Receipt(True, "Stopping every robot…"))
        self.send("stop_all")

    def toggle_correcting(self) -> None:
        """The robot stands still meanwhile, as if taken over."""

        def reply(pasts: list[Past] | None) -> None:
            self._recalling = False
            if pasts:
                self.focus.recall(pasts, _likeliest_mistake(pasts))
            else:
                self.tell(wording.NO_REPLY if pasts is None else Receipt(False, "It has taken no step yet."))

        self.driven, robot = "", self.focus.robot
        if self.focus.past:
            self.focus.back_to_queue()
        elif robot and not self._recalling:
            if robot.phase != "teleoperation" and not self._held:
                self._held = robot.name, robot.phase
                self.send("configure", quiet=True, robot=robot.name, key="phase", value="teleoperation")
            self._recalling = True
            self._teacher.history(robot.name, reply)

    def toggle_phase(self, phase: str) -> None:
        """Put the robot in a phase or, if it is in it, back in the one that it was taken over from."""
        if (robot := self.focus.robot) is None:
            return
        leaving, self.driven, self._held = robot.phase == phase, "", None
        self.focus.select(robot.name, stay=not leaving)
        self.send(
            "configure",
            robot=robot.name,
            key="phase",
            value=self.view.phase_before(robot.name) if leaving else phase,
        )

    def shift_autonomy(self, by: float) -> None:
        if robot := self.focus.robot:
            value = f"{min(1.0, max(0.0, robot.autonomy + by)):.2f}"
            self.send("configure", robot=robot.name, key="autonomy", value=value)

    @property
    def can_drive(self) -> bool:
        focus, robot = self.focus, self.focus.robot
        free = self.view.connected and not (self.terminal or self.view.control.holds or focus.past)
        led = robot is not None and robot.online and robot.phase == "teleoperation"
        return bool(free and led and focus.task and focus.task.coast)

    def toggle_driving(self) -> None:
        self.focus.select(self.focus.name)
        self.driven, self._steering = "" if self.driven else self.focus.name, ""

    def _drive(self, now: float) -> None:
        """Each step takes the key just pressed, or else coasts: but never for a window that no longer draws."""
        focus = self.focus
        if not self.can_drive or self.driven != focus.name:
            self.driven = ""
        elif focus.item and self._steering and now - self._steered_at < KEY_SECONDS:
            action, self._steering = self._steering, ""
            self._answer(focus.subject, action)
        elif focus.task and focus.task.coast and focus.shown_for(now) >= COAST_SECONDS:
            self._answer(focus.subject, focus.task.coast)


def _likeliest_mistake(pasts: list[Past]) -> int:
    """The least sure of the steps that it has just taken alone, and of equals the newest."""
    alone = [index for index, past in enumerate(pasts) if past.step.chooser == "robot"]
    recent = [index for index in alone if pasts[index].age < pasts[alone[0]].age + REACTION_SECONDS]
    return min(recent, key=lambda index: pasts[index].step.confidence, default=0)

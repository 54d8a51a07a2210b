"""Turns a teacher's gestures into calls to the teacher node."""

import math
import secrets
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from cba_core.enums import SETBACKS, Chooser, Phase, Reason, Setting, StopCommand, Switch
from cba_core.records import Receipt
from cba_core.robot.stick import REPEAT_SECONDS, Steering
from cba_core.teacher.inputs.holds import RENEW_SECONDS
from cba_core.teacher.seat import wording
from cba_core.teacher.seat.details import Details
from cba_core.teacher.seat.dials import Dials
from cba_core.teacher.seat.focus import Focus
from cba_core.teacher.seat.lessons import LISTED
from cba_core.teacher.seat.link import Teacher
from cba_core.teacher.seat.pad import DEAD_MAN, Pad, controls
from cba_core.teacher.seat.view import Past

NOTICE_SECONDS = 5.0
# In live driving a step waits this long for a key, and a key this long for a step.
COAST_SECONDS, KEY_SECONDS = 0.2, 0.6
# Once the dead man's button is let go, a real robot has this long to end its step.
BRAKE_SECONDS = 1.5
CONFIRM_SECONDS = 3.0
# A teacher who has done nothing for this long holds no robot, so none waits on an empty chair.
IDLE_SECONDS = 20.0
# A mistake that makes a teacher reach for a key is seldom older.
REACTION_SECONDS = 4.0
GUEST = "Guest "  # begins the name that a page goes by until its teacher gives one
_REMEMBERED_SIGHTS = 100


@dataclass(frozen=True)
class Sight:
    """What a screen showed. A gesture means that, and not what has changed since."""

    robot: str = ""
    subject: str = ""
    seen: bool = False
    epoch: int = 0


class Seat:
    """In a `terminal` there are keys for the settings, and none for live driving: it cannot tell that anyone looks."""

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
        self.gripped = ""  # the same, if it is driven under the dead man's button
        self.browser_pad, self.joy_pad = Pad(), Pad()
        self.joy = ""  # the topic of `joy_pad`, while this seat has taken it
        self.joy_topic = "joy"
        self._let_go: dict[str, float] = {}  # when, by robot, until it is seen to stand
        self.search: str | None = None  # in the list of lessons, once that has been opened
        self.stamp = self.painted = ""  # name the newest sight, and the last that was drawn
        self.sights: OrderedDict[str, Sight] = OrderedDict()
        self._teacher, self.clock = teacher, clock
        self._noticed_at = 0.0
        self._steering, self._steered_at = "", 0.0
        self.name, self.listed, self.active_at = name, LISTED, clock()
        self._held, self._held_at = "", 0.0  # the robot that stands for a correction, and its last renewal
        self.opened = ""  # the lesson that is open in the list
        self.irrevocable = ""  # what the last input did, if undo cannot take that back
        self.details, self.dials = Details(teacher), Dials(self.focus)
        self.draft: dict[str, str] = {}  # a statement that is being typed
        self._stick, self._stick_at, self._updated_at = Steering("", "", 0), 0.0, clock()
        self.curious = False  # is being shown what the policy has learned
        self.mapped: tuple[str, ...] = ()  # waits for a map of it over these features
        self._recalling = False
        self._armed: tuple[str, float] = "", 0.0
        self.update()

    def update(self) -> bool:
        """Follow the session and the clock. True means that the screen has changed."""
        before, now = (self.stamp, self.notice, self.driven, self.dials.changes), self.clock()
        self.focus.follow()
        self.mind_dead_man()
        self.dials.follow()
        self._drive(now)
        self._follow_stick(now)
        self._brake(now - BRAKE_SECONDS)
        if answer := self.view.log.label(self.focus.vanished):
            self.focus.overtaken(now)
            who = answer.teacher or "another"
            given = wording.choice(self.view.tasks.get(answer.policy), answer.action)
            self.refuse(f"{answer.robot} has already been answered with {given}, by {who}.")
        if self._held and not (self.focus.pasts or self._recalling):
            self._let_on()
        elif self._held and now - self._held_at > RENEW_SECONDS and self.view.connected:
            self._hold(self._held)
        if now - self._noticed_at > NOTICE_SECONDS:
            self.notice = None
        sight = Sight(self.focus.name, self.focus.subject, self.focus.seen(now), self.view.control.epoch)
        self.focus.read = sight.subject if sight.seen else self.focus.read
        if sight != self.sights.get(self.stamp):
            self.stamp = secrets.token_hex(4)
            self.sights[self.stamp] = sight
            if len(self.sights) > _REMEMBERED_SIGHTS:
                self.sights.popitem(last=False)
        return before != (self.stamp, self.notice, self.driven, self.dials.changes)

    def _hold(self, robot: str) -> None:
        self._held, self._held_at = robot, self.clock()
        self.send("configure", quiet=True, robot=robot, key=Setting.HOLD, value=Switch.ON)

    def _let_on(self) -> None:
        robot, self._held = self._held, ""
        if robot:
            self.send("configure", quiet=True, robot=robot, key=Setting.HOLD, value=Switch.OFF)

    def rename(self, name: str) -> None:
        """A guest keeps what they have given. Between two real names, the seat has changed hands."""
        if (
            self.name.startswith(GUEST)
            and name not in ("", self.name)
            and self.view.log.undoable.get(self.name)
        ):
            self.send("configure", robot="", key=Setting.NAME, value=name)
        self.name = name

    def undo(self) -> None:
        if done := self.irrevocable:
            self.irrevocable = ""
            self.refuse(f"{done} cannot be taken back. Undo again to take back your input before that.")
        else:
            self.send("undo")

    def skip(self, sight: Sight) -> None:
        if sight.subject == self.focus.subject:
            self.focus.mark_answered(sight.subject)
            self.send("configure", robot="", key=Setting.SKIP, value=sight.subject)
            self.irrevocable = "Skipping a spot check"

    @property
    def holding(self) -> str:
        """The robot that other teachers should leave to this one."""
        now, focus = self.clock(), self.focus
        attending = focus.pasts or focus.stay or focus.shown_for(now) > 0
        return focus.name if attending and now - self.active_at < IDLE_SECONDS else ""

    def touch(self) -> None:
        self.active_at = self.clock()

    def armed(self, key: str) -> bool:
        return self._armed[0] == key and self.clock() - self._armed[1] < CONFIRM_SECONDS

    def confirmed(self, key: str, what: str) -> bool:
        """What cannot be undone takes its key twice."""
        if self.armed(key):
            self._armed = "", 0.0
            return True
        self._armed = key, self.clock()
        self.tell(Receipt(True, f"Press {key.upper()} or its button again to {what}."))
        return False

    def tell(self, receipt: Receipt) -> None:
        self.notice, self._noticed_at = receipt, self.clock()

    def refuse(self, message: str) -> None:
        self.tell(Receipt(False, message))

    def send(
        self, verb: str, then: Callable[[Receipt], None] = lambda _: None, quiet: bool = False, **fields: Any
    ) -> None:
        before = self.notice
        if not (quiet or verb in tuple(StopCommand)):
            self.irrevocable = ""

        def reply(receipt: Receipt) -> None:
            # A late reply with nothing to say must not wipe what a later key was told.
            outdated = not receipt.message and self.notice not in (before, wording.NO_REPLY)
            if not (receipt.accepted and (quiet or outdated)):
                self.tell(receipt)
            then(receipt)

        self._teacher.send(
            verb,
            reply,
            **fields,
            **({"teacher": self.name} if self.name and verb not in tuple(StopCommand) else {}),
        )

    def drawn(self, sight: Sight) -> None:
        self.focus.drawn(sight.subject, self.clock())

    def label(self, sight: Sight, action: str) -> None:
        """Answer or correct what was on screen. With no action, the suggestion is taken."""
        focus = self.focus
        action = self.dials.choice(focus.task.action(action)) if action and focus.task else action
        chosen = action or self._offer()
        if not self.view.connected:
            self.tell(wording.NOT_CONNECTED)
        elif self.driven:
            self._steering, self._steered_at = action, self.clock()
        elif not focus.subject and (hold := wording.hold(self.view.control, self.view.fleet.robots)):
            self.refuse(hold)
        elif not sight.subject and not focus.subject:
            self.refuse(wording.not_asking(focus))
        elif not sight.seen:
            self.refuse("Not sent: the view had only just changed. Look, then press again.")
        elif sight.subject != focus.subject:
            self.refuse("Not sent: that request has already been answered or withdrawn.")
        elif not chosen:
            self.refuse("There is no suggestion. Choose an action.")
        else:
            (self._correct if focus.past else self._answer)(sight.subject, chosen)

    def _offer(self) -> str:
        if self.dials.touched:
            return self.dials.choice(self.dials.current.action)
        return self.focus.item.request.suggestion if self.focus.item else ""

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
            self.send("configure", robot=robot, key=Setting.PICK, value="")

    def back_to_queue(self) -> None:
        self.driven = ""
        self.focus.back_to_queue()

    def stop_all(self) -> None:
        self.driven = ""
        self.tell(Receipt(True, "Stopping every robot…"))
        self.send(StopCommand.STOP_ALL)

    def toggle_correcting(self) -> None:
        """The robot stands still meanwhile."""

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
            if self.view.phase(robot) != Phase.TELEOPERATION:
                self._let_on()
                self._hold(robot.name)
            self._recalling = True
            self._teacher.history(robot.name, reply)

    def toggle_phase(self, phase: Phase) -> None:
        """Put the robot in a phase or, if it is in it, back in the one that it was taken over from."""
        if (robot := self.focus.robot) is None:
            return
        leaving, self.driven, self._held = self.view.phase(robot) == phase, "", ""
        self.focus.select(robot.name, stay=not leaving)
        self.send(
            "configure",
            robot=robot.name,
            key=Setting.PHASE,
            value=self.view.phase_before(robot.name) if leaving else phase,
        )

    def shift_autonomy(self, by: float) -> None:
        if robot := self.focus.robot:
            value = f"{min(1.0, max(0.0, robot.autonomy + by)):.2f}"
            self.send("configure", robot=robot.name, key=Setting.AUTONOMY, value=value)

    @property
    def _free_to_drive(self) -> bool:
        robot, view = self.focus.robot, self.view
        return bool(view.connected and robot and robot.online and not (view.control.holds or self.focus.past))

    @property
    def can_drive(self) -> bool:
        """By key, which takes a robot that has been taken over and an action to coast with."""
        robot, task = self.focus.robot, self.focus.task
        led = robot is not None and self.view.phase(robot) == Phase.TELEOPERATION
        return bool(self._free_to_drive and led and task and task.coast and not self.terminal)

    def toggle_driving(self) -> None:
        self.focus.select(self.focus.name)
        self.driven, self._steering = "" if self.driven else self.focus.name, ""

    @property
    def joy_holder(self) -> str:
        """Whoever else has taken the ROS gamepad. One press must not answer in two windows."""
        others = (seat for id, seat in self.view.seats.items() if id != self.focus.id)
        return next((seat.teacher or "Another window" for seat in others if seat.joy == self.joy_topic), "")

    @property
    def pad(self) -> Pad:
        return self.joy_pad if self.joy and not self.joy_holder else self.browser_pad

    def toggle_joy(self) -> None:
        if self.joy_holder and not self.joy:
            self.refuse(f"{self.joy_holder} has the ROS gamepad.")
        else:
            self.joy, self.driven = "" if self.joy else self.joy_topic, ""

    def grip(self, sight: Sight) -> None:
        """Take over the robot on screen and drive it. Letting go must not set it off, so it stays taken over."""
        if self.view.session.get("frozen"):
            return self.refuse(wording.FROZEN)
        self.focus.select(sight.robot or self.focus.name)
        robot = self.focus.robot
        if not (robot and self._free_to_drive and sight.epoch == self.view.control.epoch):
            return self.refuse(
                wording.hold(self.view.control, self.view.fleet.robots) or "It cannot be driven now."
            )
        if self.view.phase(robot) != Phase.TELEOPERATION:
            self.toggle_phase(Phase.TELEOPERATION)
        elif self._held == robot.name:
            self._held = ""
            self.send("configure", quiet=True, robot=robot.name, key=Setting.PHASE, value=Phase.TELEOPERATION)
        self._let_go.pop(robot.name, None)
        self.driven, self.gripped, self._steering = robot.name, robot.name, ""
        return None

    def mind_dead_man(self) -> None:
        """Whatever ends the drive, only a new press begins another."""
        pad, now = self.pad, self.clock()
        if self.gripped and not (self.driven == self.gripped and pad.present(now) and DEAD_MAN in pad.held):
            self._let_go[self.gripped] = now
            if self.driven and not pad.present(now):
                self.refuse("The drive has ended, since the stick fell silent. Let go, and take it again.")
            self.driven = self.gripped = ""

    def close(self) -> None:
        self.driven = ""
        self.mind_dead_man()
        self._follow_stick(self.clock())
        self._brake(math.inf)
        self._let_on()

    def _brake(self, due: float) -> None:
        """A skill may last minutes, so a real robot that was let go before `due` and has not asked since is stopped."""
        asking = {item.request.robot for item in self.focus.waiting}
        for name, at in list(self._let_go.items()):
            robot = self.view.robot(name)
            led = robot and self.view.phase(robot) == Phase.TELEOPERATION and not self.view.control.holds
            if name in asking or not led or name not in self.view.session.get("bodies", ()):
                del self._let_go[name]
            elif at < due:
                del self._let_go[name]
                self._teacher.stop_body(name)
                self.refuse(
                    f"{name} was stopped, since the dead man's button was let go. Press R to release it."
                )

    @property
    def steers(self) -> bool:
        """Whether the robot follows the stick, rather than asking at each step."""
        return bool(self.gripped and self.driven and self.dials.all)

    def _follow_stick(self, now: float) -> None:
        pad, seconds, self._updated_at = self.pad, min(now - self._updated_at, REPEAT_SECONDS), now
        if self.steers:
            choice = self.dials.steer(pad.tilts)
            if now - self._stick_at >= REPEAT_SECONDS / (2 if choice != self._stick.choice else 1):
                self._stick = Steering(
                    self.gripped, choice, self.view.control.epoch, self.name, any(pad.tilts)
                )
                self._stick_at = now
                self._teacher.steer(self._stick)
        elif self._stick.choice:
            self._stick, self.dials.touched = replace(self._stick, choice=""), False
            self._teacher.steer(self._stick)
        elif self.dials.all and self.focus.subject and pad.present(now) and DEAD_MAN not in pad.held:
            self.dials.push(pad.tilts, seconds)

    def _drive(self, now: float) -> None:
        """Each step takes the key just pressed, the control that is held, or else coasts."""
        focus, task, item = self.focus, self.focus.task, self.focus.item
        if self.driven != focus.name or not (self._free_to_drive if self.gripped else self.can_drive):
            self.driven = ""
        if not (self.driven and task and item) or self.steers or item.request.reason == Reason.SPOT_CHECK:
            return
        tapped, self._steering = self._steering if now - self._steered_at < KEY_SECONDS else "", ""
        # Nothing is repeated for a window that no longer draws, nor into what has just blocked the robot.
        shown = 0 if item.request.reason in SETBACKS else focus.shown_for(now)
        held = self.pad.action(controls(task)) if self.gripped and shown else ""
        if action := tapped or held or (task.coast if shown >= COAST_SECONDS else ""):
            self._answer(focus.subject, action)


def _likeliest_mistake(pasts: list[Past]) -> int:
    """The least sure of the steps that it has just taken alone, and of equals the newest."""
    newest = (past.step for past in pasts if past.step.episode == pasts[0].step.episode)
    alone = [index for index, step in enumerate(newest) if step.chooser == Chooser.ROBOT]
    recent = [index for index in alone if pasts[index].age < pasts[alone[0]].age + REACTION_SECONDS]
    return min(recent, key=lambda index: pasts[index].step.confidence, default=0)

"""Turns a teacher's gestures into calls to the teacher node."""

import time
from collections.abc import Callable

from cba_core.enums import Chooser, Phase, SettingKey, StopCommand
from cba_core.errors import InputError
from cba_core.records import Receipt, Step
from cba_core.teacher.seat import wording
from cba_core.teacher.seat.confirmation import Confirmation
from cba_core.teacher.seat.correcting import Correcting
from cba_core.teacher.seat.details import Details
from cba_core.teacher.seat.dials import Dials
from cba_core.teacher.seat.drive import Drive
from cba_core.teacher.seat.focus import Focus
from cba_core.teacher.seat.gamepads import Gamepads
from cba_core.teacher.seat.here import Here
from cba_core.teacher.seat.link import Teacher
from cba_core.teacher.seat.live_driving import LiveDriving
from cba_core.teacher.seat.meanings import Meanings
from cba_core.teacher.seat.messenger import Messenger
from cba_core.teacher.seat.pointing import Pointing
from cba_core.teacher.seat.sights import Sight, Sights
from cba_core.teacher.seat.tabs import Tabs
from cba_core.teacher.seat.view import Past

# A teacher who has done nothing for this long holds no robot, so none waits on an empty chair.
IDLE_SECONDS = 20.0
GUEST = "Guest "  # begins the name that a page goes by until its teacher gives one


class Seat:
    """One teacher's place in a session, whichever front end draws it.

    Args:
        teacher: The link to the teacher node.
        terminal: Whether the front end is a terminal, which has keys for the settings and none for live driving.
        clock: Gives the time in seconds.
        name: The teacher's name.
    """

    def __init__(
        self,
        teacher: Teacher,
        terminal: bool = False,
        clock: Callable[[], float] = time.monotonic,
        name: str = "",
    ) -> None:
        self.view = teacher.view
        self.terminal = terminal
        self.clock = clock
        self.messenger = Messenger(teacher, clock, name)
        self.confirmation = Confirmation(self.messenger)
        self.focus = Focus(self.view)
        self.sights = Sights()
        self.details = Details(teacher)
        self.dials = Dials(self.focus)
        self.pointing = Pointing(self.focus, self.dials)
        self.here = Here(self.focus, self.dials)
        self.meanings = Meanings(self.focus, self.messenger)
        self.tabs = Tabs()
        self.pads = Gamepads(self.focus)
        self.drive = Drive()
        self.driving = LiveDriving(
            self.drive, self.focus, self.dials, self.pads, self.messenger, self._answer, has_keys=not terminal
        )
        self._correcting = Correcting(self.focus, self.messenger)
        self._active_at = clock()
        self.update()

    def update(self) -> bool:
        """Follow the session and the clock. Return whether the screen has changed."""
        before = self._appearance()
        now = self.clock()
        self.focus.follow()
        self.driving.mind_dead_man(now)
        self.dials.follow()
        self.here.follow(self.drive.is_gripped, now)
        self.driving.update(now)
        self._tell_if_overtaken(now)
        self._correcting.update(now)
        self.messenger.expire_notice(now)
        sight = Sight(self.focus.name, self.focus.subject, self.focus.seen(now), self.view.control.epoch)
        if sight.seen:
            self.focus.read = sight.subject
        self.sights.note(sight)
        return before != self._appearance()

    def _appearance(self) -> object:
        return self.sights.newest_stamp, self.messenger.notice, self.drive.robot, self.dials.changes

    def _tell_if_overtaken(self, now: float) -> None:
        if answer := self.view.log.label(self.focus.vanished):
            self.focus.overtaken(now)
            who = answer.teacher or "another"
            given = wording.choice(self.view.tasks.get(answer.policy), answer.action)
            self.messenger.refuse(f"{answer.robot} has already been answered with {given}, by {who}.")

    def close(self) -> None:
        self.driving.close(self.clock())
        self._correcting.release()

    # The teacher

    @property
    def name(self) -> str:
        return self.messenger.name

    def rename(self, name: str) -> None:
        """Sign inputs with another name. Only a guest passes on to it what they have given."""
        has_taught = bool(self.view.log.undoable.get(self.name))
        if self.name.startswith(GUEST) and has_taught and name not in ("", self.name):
            self.messenger.configure(SettingKey.NAME, name)
        self.messenger.name = name

    def touch(self) -> None:
        self._active_at = self.clock()

    @property
    def holding(self) -> str:
        """The robot that other teachers should leave to this one."""
        now = self.clock()
        attending = self.focus.pasts or self.focus.stay or self.focus.shown_for(now) > 0
        return self.focus.name if attending and now - self._active_at < IDLE_SECONDS else ""

    @property
    def watched(self) -> str:
        """The robot whose every reading is needed, for the place where it stands or for its picture."""
        has_camera = self.focus.task is not None and any(f.image for f in self.focus.task.features)
        return self.focus.name if self.here.dial or has_camera else ""

    # Lessons

    def drawn(self, sight: Sight) -> None:
        self.focus.drawn(sight.subject, self.clock())

    def label(self, sight: Sight, action: str) -> None:
        """Answer or correct what was on screen. With no action, the suggestion is taken."""
        if not self.view.connected:
            self.messenger.tell(wording.NOT_CONNECTED)
        elif self.drive.is_live:
            self.drive.tap(action and self._choice(action), self.clock())
        elif obstacle := self._obstacle_to_label(sight):
            self.messenger.refuse(obstacle)
        elif chosen := self._choice(action):
            self._give(chosen)
        else:
            self.messenger.refuse("There is no suggestion. Choose an action.")

    def label_here(self, sight: Sight) -> None:
        """Answer or correct with the place where the robot stands."""
        earlier = self.here.earlier_question
        if self.drive.is_gripped:
            self.messenger.refuse("Let go of the stick first.")
        elif earlier and earlier.robot == sight.robot:
            self._answer(earlier.id, self.here.choice())
        elif obstacle := self._obstacle_to_label(sight):
            self.messenger.refuse(obstacle)
        else:
            self._give(self.here.choice())

    def _give(self, choice: str) -> None:
        (self._correct if self.focus.past else self._answer)(self.focus.subject, choice)

    def amend(self, ref: str) -> None:
        """Put a lesson on screen as a step is for a correction, so that its answer can be shown anew."""
        label = self.view.log.label(ref)
        robots = [robot.name for robot in self.view.fleet.robots if label and robot.policy == label.policy]
        if not (label and robots):
            raise InputError("That lesson has been deleted, or none of these robots learns from it.")
        robot = label.robot if label.robot in robots else robots[0]
        step = Step(label.ref, robot, label.policy, label.state, label.action, chooser=Chooser.TEACHER)
        self.end_drive()
        self._correcting.release()
        self.focus.recall([Past(step, 0.0, "", self.view.log.numbers[ref])], 0)

    def _obstacle_to_label(self, sight: Sight) -> str:
        subject = self.focus.subject
        if not subject and (hold := wording.hold(self.view)):
            return hold
        if not sight.subject and not subject:
            return wording.not_asking(self.focus)
        if not sight.seen:
            return "Not sent: the view had only just changed. Look, then press again."
        if sight.subject != subject:
            return "Not sent: that request has already been answered or withdrawn."
        return ""

    def _choice(self, action: str) -> str:
        if action and self.focus.task:
            return self.dials.choice(self.focus.task.action(action))
        if self.dials.touched:
            return self.dials.choice(self.dials.current.action)
        return self.focus.item.request.suggestion if self.focus.item else ""

    def _answer(self, request_id: str, action: str) -> None:
        def then(receipt: Receipt) -> None:
            if not receipt.accepted:
                self.focus.answered.discard(request_id)
                self.end_drive()

        self.here.forget()
        self.meanings.newest = request_id
        self.focus.mark_answered(request_id)
        self.messenger.send("demonstrate", then, id=request_id, action=action)
        self.focus.follow()

    def _correct(self, decision_id: str, action: str) -> None:
        def then(receipt: Receipt) -> None:
            if receipt.accepted and self.focus.subject == decision_id:
                self.focus.back_to_queue()

        earlier = self.focus.past and self.view.label_on(self.focus.past.step)
        self.meanings.newest = earlier.ref if earlier else decision_id
        if earlier:
            self.messenger.send("relabel", then, id=earlier.ref, action=action)
        else:
            self.messenger.send("correct", then, id=decision_id, action=action)

    def toggle_correcting(self) -> None:
        self.end_drive()
        if self.focus.past:
            self.focus.back_to_queue()
        elif robot := self.focus.robot:
            self._correcting.begin(robot)

    def undo(self) -> None:
        if done := self.messenger.irrevocable:
            self.messenger.irrevocable = ""
            self.messenger.refuse(
                f"{done} cannot be taken back. Undo again to take back your input before that."
            )
        else:
            self.messenger.send("undo")

    def skip(self, sight: Sight) -> None:
        if sight.subject == self.focus.subject:
            self.focus.mark_answered(sight.subject)
            self.messenger.configure(SettingKey.SKIP, sight.subject)
            self.messenger.irrevocable = "Skipping a spot check"

    # Robots

    def select(self, robot: str) -> None:
        self.focus.select(robot)
        if self.view.order == "pick" and self.focus.item:
            self.messenger.configure(SettingKey.PICK, "", robot)

    def back_to_queue(self) -> None:
        self.end_drive()
        self.focus.back_to_queue()

    def stop_all(self) -> None:
        self.end_drive()
        self.messenger.tell(Receipt(True, "Stopping every robot…"))
        self.messenger.send(StopCommand.STOP_ALL)

    def release(self, sight: Sight) -> None:
        resumes = self.view.waits_for_first_release

        def then(receipt: Receipt) -> None:
            # By its epoch, this cannot undo a stop or a pause that has come between the two.
            if receipt.accepted and resumes:
                self.messenger.send(StopCommand.RESUME, epoch=sight.epoch + 1)

        self.messenger.send(StopCommand.RELEASE, then, epoch=sight.epoch)

    def toggle_phase(self, phase: Phase) -> None:
        """Put the robot in a phase or, if it is in it, back in the one that it was taken over from."""
        if (robot := self.focus.robot) is None:
            return
        leaving = self.view.phase(robot) == phase
        self.end_drive()
        self._correcting.forget_hold()
        self.focus.select(robot.name, stay=not leaving)
        following = self.view.phase_before(robot.name) if leaving else phase
        self.messenger.configure(SettingKey.PHASE, following, robot.name)

    def shift_autonomy(self, by: float) -> None:
        if robot := self.focus.robot:
            value = f"{min(1.0, max(0.0, robot.autonomy + by)):.2f}"
            self.messenger.configure(SettingKey.AUTONOMY, value, robot.name)

    # Live driving

    def end_drive(self) -> None:
        self.drive.end(self.clock())

    def toggle_driving(self) -> None:
        self.focus.select(self.focus.name)
        if self.drive.is_live:
            self.end_drive()
        else:
            self.drive.begin_with_keys(self.focus.name, self.clock())

    def toggle_ros_gamepad(self) -> None:
        if self.pads.ros_holder and not self.pads.has_taken_ros:
            self.messenger.refuse(f"{self.pads.ros_holder} has the ROS gamepad.")
        else:
            self.end_drive()
            self.pads.has_taken_ros = not self.pads.has_taken_ros

    def grip(self, sight: Sight) -> None:
        """Take over the robot on screen and drive it. Letting go must not set it off, so it stays taken over."""
        view = self.view
        if view.session.get("frozen"):
            self.messenger.refuse(wording.FROZEN)
            return
        self.focus.select(sight.robot or self.focus.name)
        robot = self.focus.robot
        if not (robot and self.driving.is_possible and sight.epoch == view.control.epoch):
            self.messenger.refuse(wording.hold(view) or "It cannot be driven now.")
            return
        is_asking = self.focus.item and not self.focus.check  # which is newer than the robot's own report
        if (
            robot.name in view.session.get("bodies", ())
            and not is_asking
            and (why := wording.stoppage(robot))
        ):
            self.messenger.refuse(f"The stick cannot move it now. {why}")
            return
        try:
            self.driving.prepare_stick(self.here)
        except InputError as error:
            self.messenger.refuse(str(error))
            return
        if view.phase(robot) != Phase.TELEOPERATION:
            self.toggle_phase(Phase.TELEOPERATION)
        elif self._correcting.held == robot.name:
            self._correcting.forget_hold()
            self.messenger.configure(SettingKey.PHASE, Phase.TELEOPERATION, robot.name, quiet=True)
        self.drive.grip(robot.name, self.clock())

"""Makes lessons of the moments that a robot picks while it is driven by stick."""

from cba_core.enums import Chooser
from cba_core.records import Step
from cba_core.robot.stick import REACTION_SECONDS, Steering
from cba_core.teacher.inputs.recorder import InputRecorder
from cba_core.teacher.members import Member
from cba_core.teacher.state import TeachingState


class StickLessons:
    """A lesson waits until the drive has gone on a little, since a hand that is letting go means nothing."""

    def __init__(self, teaching: TeachingState, recorder: InputRecorder) -> None:
        self._teaching = teaching
        self._recorder = recorder
        self._waiting: dict[str, tuple[Step, float]] = {}  # by robot
        self._drivers: dict[str, str] = {}
        teaching.step_listeners.append(self._hear_step)

    def hear(self, steering: Steering) -> None:
        if steering.robot in self._teaching.members:
            self._drivers[steering.robot] = steering.teacher
        if not (steering.choice and steering.teaches):
            self._waiting.pop(steering.robot, None)

    def _hear_step(self, member: Member) -> None:
        step = member.newest_step
        now = self._teaching.timeline.time
        waiting = self._waiting.pop(member.name, None)
        if step.chooser != Chooser.STICK:
            return
        if waiting and now - waiting[1] < REACTION_SECONDS:
            self._waiting[member.name] = waiting
        elif waiting:
            driver = self._drivers.get(member.name, "")
            self._recorder.demonstrate_by_stick(waiting[0].request_id, waiting[0].action, driver)
        if step.request_id:
            self._waiting[member.name] = step, now

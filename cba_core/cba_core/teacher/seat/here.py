"""Lets a teacher show a place by bringing the robot there, by hand or by stick."""

from collections.abc import Sequence
from typing import Any

from cba_core.enums import Phase
from cba_core.errors import InputError
from cba_core.records import Request
from cba_core.task.action import Action
from cba_core.task.choice import Choice
from cba_core.teacher.seat.dial import Dial, PlaceDial
from cba_core.teacher.seat.dials import Dials, place_at
from cba_core.teacher.seat.focus import Focus

_JOG = 2.5  # tolerances by which a stick at full tilt leads the robot
_LINGER_SECONDS = 1.0  # A request may vanish before the stop that withdrew it is heard of.


class Here:
    """Knows where the robot is now, and which question it was asking before it was moved."""

    def __init__(self, focus: Focus, dials: Dials) -> None:
        self._focus = focus
        self._dials = dials
        self._question: Request | None = None
        self._seen_at = 0.0
        self._is_carried = False

    @property
    def dial(self) -> Dial | None:
        """A dial of the place that "here" would fill."""
        return next((dial for dial in self._dials.by_nearness if dial.parameter.moves), None)

    @property
    def position(self) -> tuple[float, ...] | None:
        """Where that place's point was when the robot last stood."""
        seen = self._focus.view.observations.get(self._focus.name)
        if not (seen and (dial := self.dial)):
            return None
        value = dict(zip(seen.names, seen.values, strict=False)).get(str(dial.parameter.moves))
        return value if isinstance(value, tuple) else None

    @property
    def earlier_question(self) -> Request | None:
        """The question that was withdrawn because the teacher drove or stopped the robot, and is unanswered."""
        question = self._question
        if not (question and self._is_carried) or self._focus.past or question.id == self._focus.subject:
            return None
        return None if self._focus.view.log.label(question.id) else question

    def follow(self, is_gripped: bool, now: float) -> None:
        focus = self._focus
        view = focus.view
        question = self._question
        if question and (question.robot, question.episode) != (focus.name, view.control.episode):
            self.forget()
        is_taken_over = focus.robot is not None and view.phase(focus.robot) == Phase.TELEOPERATION
        self._is_carried = is_gripped or view.control.holds or (self._is_carried and is_taken_over)
        if self._is_carried:
            return
        if focus.item and not focus.check:
            self._question = focus.item.request
            self._seen_at = now
        elif now - self._seen_at > _LINGER_SECONDS:
            self._question = None

    def forget(self) -> None:
        self._question = None
        self._is_carried = False

    def choice(self) -> str:
        """Return the action on screen, with the place at which the robot stands. Raises InputError."""
        focus = self._focus
        dial, position = self.dial, self.position
        if focus.check or (focus.past and focus.past.lesson):
            raise InputError("This is a recorded moment, so show the place in the views.")
        if dial is None or position is None:
            raise InputError("Not sent: it has not said where it is.")
        if focus.view.observations[focus.name].moving:
            raise InputError("Not sent: it is still moving.")
        place = place_at(dial.parameter, position, self._dials.value(dial))
        # A robot that was sent to the edge of the bounds may stand just beyond it.
        if dial.parameter.kind.excess(place) <= dial.parameter.tolerance:
            place = dial.parameter.kind.held(place)
        return self._dials.choice(dial.action, **{dial.parameter.name: place})


class Jog:
    """Leads a robot by stick, in short reaches from where it is. Raises InputError if it cannot be led."""

    def __init__(self, focus: Focus, dials: Dials, here: Here) -> None:
        dial = here.dial
        if dial is None or not can_jog(dials.current.action):
            raise InputError(f"A stick cannot drive {dials.current.action.name}.")
        self._here = here
        self._action = dial.action
        self._parameter = dial.parameter
        self._sliders = [one for one in dials.of_current if isinstance(one, PlaceDial)]
        if here.position is None:
            raise InputError("It cannot be driven now, since it has not said where it is.")
        self._place = place_at(dial.parameter, here.position, dials.value(dial))
        self._others = self._other_values(focus, dials)

    def _other_values(self, focus: Focus, dials: Dials) -> dict[str, Any]:
        """A suggestion to open the gripper is no reason to drop what it holds, so the last step's values stay."""
        task, robot = focus.task, focus.robot
        last = task.parse(robot.action) if task and robot and robot.action else None
        if last is None or last.action != self._action.name or dials.touched:
            place = {self._parameter.name: self._parameter.kind.held(self._place)}
            return dict(Choice.parse(dials.choice(self._action, **place)).values)
        return dict(last.values)

    def choice(self, tilts: Sequence[float]) -> str:
        """Return the next reach, or nothing while the stick is at rest."""
        tilted = [(slider, tilt) for slider in self._sliders if (tilt := slider.tilt(tilts))]
        if not tilted or (position := self._here.position) is None:
            return ""
        here = place_at(self._parameter, position, self._place)
        # Axes that are not tilted keep their aim, so that an arm does not sag from step to step.
        for slider, tilt in tilted:
            lead = tilt * _JOG * slider.scale[2]
            self._place = slider.with_number(self._place, slider.number(here) + lead)
        return self._action.choice(self._others | {self._parameter.name: self._place})


def can_jog(action: Action) -> bool:
    pointed = [one for one in action.parameters if one.point or one.of]
    return len(pointed) == 1 and bool(pointed[0].moves)


def can_steer(action: Action) -> bool:
    """Return whether a stick's position can stand for an action's values."""
    return len(action.numbers) == len(action.parameters)

"""A teacher who knows the rules, takes time over each input, and attends to one robot at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cba_core.config.session import Script
from cba_core.enums import Reason, StopCommand
from cba_core.errors import InputError
from cba_core.kinds.values import State
from cba_core.records import Receipt, Request, Step
from cba_core.storage.entries.evidence import ReadinessTestSwitch
from cba_core.storage.log import Log
from cba_core.task import Task
from cba_core.task.action import Action
from cba_core.task.choice import Choice
from cba_core.teacher.inputs.recorder import InputRecorder
from cba_core.teacher.state import TeachingState

# These are in times the seconds of an answer by one key, to which each sort of value adds.
PERSON_CORRECTS_IN, _CORRECTING_A_PLACE = 3, 2
_SETTING_VALUES, _NAMING_AN_OBJECT, _POINTING = 0.5, 0.5, 1.5
_MOST_REFUSALS, _MOST_STALLS = 50, 2


def _effort(script: Script, corrects: bool, action: Action) -> float:
    if not script.person:
        return 1
    places = sum(bool(one.point) for one in action.parameters)
    objects = sum(bool(one.of) for one in action.parameters)
    answer = 1 + _SETTING_VALUES * bool(action.numbers) + _NAMING_AN_OBJECT * objects + _POINTING * places
    if corrects:
        return answer + _CORRECTING_A_PLACE if places else PERSON_CORRECTS_IN
    return answer


def teacher_seconds(script: Script, log: Log, tasks: Mapping[str, Task]) -> float:
    effort = sum(
        _effort(script, lesson.correction, task.action(lesson.action))
        for policy, task in tasks.items()
        for lesson in log.lessons(policy, task)
    )
    keys = sum(isinstance(entry, ReadinessTestSwitch) and entry.on for entry in log.entries)
    return script.seconds * (effort + keys * bool(script.person))


def watching_seconds(script: Script, log: Log, tasks: Mapping[str, Task], time: float) -> float:
    """Return the rest of the session's time, for which the teacher is there and gives no input."""
    return max(time - teacher_seconds(script, log, tasks), 0.0)


@dataclass(frozen=True)
class Errand:
    done_at: float
    give: Callable[[str, str, str], Receipt]
    ref: str
    action: str


class ScriptedTeacher:
    """Exact, and sees every robot at once."""

    def __init__(self, teaching: TeachingState, recorder: InputRecorder, rng: np.random.Generator) -> None:
        self._teaching = teaching
        self._recorder = recorder
        self._rng = rng
        self._script = teaching.session.script
        self._acceptable = teaching.session.acceptable
        self._slips = self._script.wrong
        self._errand: Errand | None = None
        self._refusals = self._stalls = 0  # in a row
        self._steps: list[tuple[Step, bool]] = []  # taken alone since it last looked, and whether wrong
        teaching.judge = self._judge

    @property
    def busy(self) -> bool:
        return self._errand is not None

    def _judge(self, step: Step) -> bool:
        session = self._teaching.session
        if step.policy in session.skills and step.policy not in self._script.skills:
            return False  # It does not know that skill's job.
        wrong = not self._teaching.tasks[step.policy].accepts(
            self._acceptable(session.decider(step), step.state), step.action
        )
        if self._script.corrections:
            self._steps.append((step, wrong))
        return wrong

    def attend(self) -> None:
        """Finish the input in hand if its time is up, then take the next: requests first."""
        steps = sorted(self._steps, key=lambda seen: seen[0].robot)
        self._steps = []
        if self._errand and self._teaching.timeline.time >= self._errand.done_at - 1e-9:
            errand = self._errand
            self._errand = None
            self._give(errand)
            # The answer may free other robots, so the queue is looked at again only after they have heard it.
            return
        if self._errand or self._teaching.control.holds or self._teaching.log.test:
            return
        if self._teaching.queue:
            self._serve(self._teaching.ordered()[0])
        elif noticed := [seen for seen in self._mistakes(steps) if self._rng.random() >= self._script.missed]:
            self._correct(*noticed[self._rng.integers(len(noticed))])
        elif self._script.spot_checks and (spot_check := self._teaching.spot_check()):
            self._answer(spot_check)

    def _serve(self, request: Request) -> None:
        """Answer a request, or give the episode up if its answers keep sending a simulated robot into a stall."""
        session = self._teaching.session
        is_put_back = not session.has_hardware or (session.in_ros_simulator and session.resets)
        points = self._teaching.tasks[request.policy].points_at_things and is_put_back
        self._stalls = self._stalls + 1 if points and request.reason == Reason.BLOCKED else 0
        if self._stalls > _MOST_STALLS:
            self._stalls = 0
            self._teaching.stop_state.command(StopCommand.NEW_EPISODE)
        else:
            self._answer(request)

    def _give(self, errand: Errand) -> None:
        """A robot would wait for ever for an answer that is refused each time."""
        receipt = errand.give("", errand.ref, errand.action)
        self._refusals = 0 if receipt.accepted else self._refusals + 1
        if self._refusals >= _MOST_REFUSALS and any(one.id == errand.ref for one in self._teaching.ordered()):
            raise InputError(
                f"the scripted teacher's answer {errand.action!r} is refused each time. {receipt.message}"
            )

    def _wanted(self, subject: Request | Step) -> Sequence[str]:
        """Return the actions that it would accept there, its favourite first."""
        return self._acceptable(self._teaching.session.decider(subject), subject.state)

    def _mistakes(self, steps: Sequence[tuple[Step, bool]]) -> list[tuple[Step, Sequence[str]]]:
        return [(step, self._wanted(step)) for step, wrong in steps if wrong]

    def _answer(self, request: Request) -> None:
        wanted = self._wanted(request)
        seconds = self._script.seconds * _effort(self._script, False, self._action(request, wanted[0]))
        self._begin(self._recorder.demonstrate, request, wanted, seconds)

    def _correct(self, step: Step, wanted: Sequence[str]) -> None:
        seconds = self._script.seconds * _effort(self._script, True, self._action(step, wanted[0]))
        self._begin(self._recorder.correct, step, wanted, seconds)

    def _action(self, subject: Request | Step, choice: str) -> Action:
        return self._teaching.tasks[subject.policy].action(choice)

    def _begin(
        self,
        give: Callable[[str, str, str], Receipt],
        subject: Request | Step,
        wanted: Sequence[str],
        seconds: float,
    ) -> None:
        task = self._teaching.tasks[subject.policy]
        others = _slips(task, subject.state, wanted)
        slips = others and self._rng.random() < self._slips
        choice = others[self._rng.integers(len(others))] if slips else wanted[0]
        self._errand = Errand(
            self._teaching.timeline.time + seconds, give, subject.id, self._given(task, choice)
        )

    def _given(self, task: Task, choice: str) -> str:
        """Return what comes of meaning to give that choice."""
        return choice


def _slips(task: Task, state: State, wanted: Sequence[str]) -> list[Choice]:
    """Return what one wrong key would give: another action, or another category or object."""
    meant = [task.action(choice) for choice in wanted]
    slips = [choice for choice in task.samples_in(state) if task.action(choice) not in meant]
    favourite = task.parse(wanted[0])
    for one in meant[0].parameters:
        for value in state[task.index(one.of)] if one.of else one.categories or ():
            if not task.accepts(wanted, other := meant[0].choice({**favourite.values, one.name: value})):
                slips.append(other)
    return slips

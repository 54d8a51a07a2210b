"""A teacher who knows the rules, takes time over each input, and attends to one robot at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cba_core.records import Receipt, Request, Step
from cba_core.teacher.inputs import InputRecorder
from cba_core.teacher.state import TeachingState


@dataclass(frozen=True)
class _Errand:
    done_at: float
    give: Callable[[str, str, str], Receipt]
    ref: str
    action: str


class ScriptedTeacher:
    def __init__(self, teaching: TeachingState, recorder: InputRecorder, rng: np.random.Generator) -> None:
        self._teaching, self._recorder, self._rng = teaching, recorder, rng
        self._script, self._acceptable = teaching.session.script, teaching.session.acceptable
        self._errand: _Errand | None = None
        self._mistakes: list[Step] = []
        teaching.judge = self._judge

    def _judge(self, step: Step) -> bool:
        wrong = step.action not in self._acceptable(step.robot, step.state)
        if wrong and self._script.corrections:
            self._mistakes.append(step)
        return wrong

    def attend(self) -> None:
        """Finish the input in hand if its time is up, then take the next: requests first."""
        mistakes, self._mistakes = self._mistakes, []
        if self._errand and self._teaching.timeline.time >= self._errand.done_at - 1e-9:
            errand, self._errand = self._errand, None
            errand.give("", errand.ref, errand.action)
            # The answer may free other robots, so the queue is looked at again only after they have heard it.
            return
        if self._errand or self._teaching.control.holds:
            return
        if self._teaching.queue:
            self._begin(self._recorder.demonstrate, self._teaching.ordered()[0])
            return
        mistakes.sort(key=lambda step: step.robot)
        noticed = [step for step in mistakes if self._rng.random() >= self._script.missed]
        if noticed:
            self._begin(self._recorder.correct, noticed[self._rng.integers(len(noticed))])
        elif spot_check := self._teaching.spot_check():
            self._begin(self._recorder.demonstrate, spot_check)

    def _begin(self, give: Callable[[str, str, str], Receipt], subject: Request | Step) -> None:
        acceptable = self._acceptable(subject.robot, subject.state)
        others = [
            action for action in self._teaching.tasks[subject.policy].actions if action not in acceptable
        ]
        slips = others and self._rng.random() < self._script.wrong
        action = others[self._rng.integers(len(others))] if slips else acceptable[0]
        self._errand = _Errand(self._teaching.timeline.time + self._script.seconds, give, subject.id, action)

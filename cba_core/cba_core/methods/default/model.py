"""The default method: a committee of simple models votes, and the robot asks when it is in doubt."""

from collections.abc import Sequence

import numpy as np

from cba_core.errors import InputError, unknown
from cba_core.method import Lesson
from cba_core.methods.default.committee import MEMBERS
from cba_core.methods.default.committee.vote import fit_committee
from cba_core.methods.default.encoding import encoding, undeclared
from cba_core.methods.default.fitted import Recalling
from cba_core.methods.parts import ModelPart, TwoParts
from cba_core.task import Task

_ANSWER_WEIGHT = 3  # of an answer in the very same state, against 1 for the whole committee


class Default(TwoParts):
    model, gate = "committee", "doubt"


class CommitteeModel(ModelPart):
    """Needs no tuning. The options switch parts off, to measure what each is worth."""

    def __init__(
        self,
        task: Task,
        seed: int,
        members: Sequence[str] = MEMBERS,
        declarations: bool = True,
        derive: bool = True,
    ) -> None:
        if not isinstance(members, list | tuple) or not members:
            raise InputError(f"members: expected a list of some of {', '.join(MEMBERS)}, got {members!r}")
        if strangers := [member for member in members if member not in MEMBERS]:
            raise InputError(unknown("member", strangers[0], MEMBERS))
        self._actions, self._encoding = (
            tuple(task.actions),
            encoding(task if declarations else undeclared(task)),
        )
        self._settings = (members, seed, derive)

    def fit(self, lessons: Sequence[Lesson]) -> Recalling:
        states = [lesson.state for lesson in lessons]
        actions = np.array([self._actions.index(lesson.action) for lesson in lessons])
        points, labels = self._encoding(states)
        labels = labels[np.arange(len(lessons)), actions]
        committee = fit_committee(points, labels, self._encoding.ranges, len(self._actions), *self._settings)

        last = dict(zip(states, actions.tolist(), strict=True))
        rows = {state: row for row, state in enumerate(last)}
        answers = np.zeros((len(last), len(self._actions)), dtype=np.float32)
        np.add.at(answers, (np.array([rows[state] for state in states]), actions), _ANSWER_WEIGHT)
        answers[np.arange(len(last)), list(last.values())] += 1  # the last word breaks a tie
        return Recalling(self._actions, self._encoding, committee, np.array(list(last)), answers)

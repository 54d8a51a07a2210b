"""The default method: a committee of simple models votes, and the robot asks when it is in doubt."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from cba_core.errors import InputError, unknown
from cba_core.method import Decision, Lesson, Model
from cba_core.methods.confidence import best_two, leeway
from cba_core.methods.default.committee import MEMBERS, Committee
from cba_core.methods.default.doubt import USUAL_BAR, bar, watched
from cba_core.methods.default.encoding import Encoding
from cba_core.methods.default.familiarity import Familiarity
from cba_core.methods.examples import Array
from cba_core.task import Feature, State, Task

BATCH = 256  # states at a time, which bounds the memory of a prediction
SETTLED = 3  # after this many answers in the very same state, asking again would not help


class DefaultModel:
    def __init__(
        self,
        encoding: Encoding,
        lessons: Sequence[Lesson],
        members: Sequence[str],
        seed: int,
        adapt: bool,
        derive: bool,
    ):
        self._encoding, self._actions = encoding, encoding.task.actions
        points, labels = encoding.lessons(lessons)
        self.committee = Committee(points, labels, encoding.ranges, len(self._actions), members, seed, derive)
        all_shown = len(encoding.shown(lessons)) == len(self._actions)
        self._familiarity = Familiarity(
            points, self.committee.relevance, encoding.ranges, all_shown, watched(lessons)
        )
        self._bar = bar(lessons) if adapt else USUAL_BAR
        self._answers: dict[State, list[str]] = {}
        for lesson in lessons:
            self._answers.setdefault(lesson.state, []).append(lesson.action)

    def decide(self, state: State, autonomy: float) -> Decision:
        points, beliefs = self._beliefs([state])
        best, second = best_two(beliefs[0])
        confidence = float(beliefs[0, best])
        rival = self._actions[second] if second != best and beliefs[0, second] > 0 else None
        if self._familiarity.unfamiliar(points[0], autonomy):
            reason = "unfamiliar"
        elif (
            rival
            and beliefs[0, second] > self._bar * leeway(autonomy) * confidence
            and len(self._answers.get(state, ())) < SETTLED
        ):
            reason = "torn"
        else:
            reason = "confident"
        return Decision(self._actions[best], confidence, reason != "confident", reason, rival)

    def predict(self, states: Sequence[State]) -> list[str]:
        batches = (self._beliefs(states[at : at + BATCH])[1] for at in range(0, len(states), BATCH))
        return [self._actions[best] for beliefs in batches for best in beliefs.argmax(axis=1).tolist()]

    def _beliefs(self, states: Sequence[State]) -> tuple[Array, Array]:
        points, actions = self._encoding.states(states)
        beliefs = self.committee(points)[np.arange(len(states))[:, None], actions]
        # What the teacher said in this very state outweighs the committee, and the last word breaks a tie.
        for row, state in enumerate(states):
            if answers := self._answers.get(state):
                for action, count in Counter(answers).items():
                    beliefs[row, self._actions.index(action)] += 3 * count + (action == answers[-1])
                beliefs[row] /= beliefs[row].sum()
        return points, beliefs


class Default:
    """Needs no tuning. The options switch parts off, to measure what each is worth."""

    def __init__(
        self,
        task: Task,
        seed: int,
        members: Sequence[str] = MEMBERS,
        declarations: bool = True,
        adapt: bool = True,
        derive: bool = True,
    ) -> None:
        if not isinstance(members, list | tuple) or not members:
            raise InputError(f"members: expected a list of some of {', '.join(MEMBERS)}, got {members!r}")
        if strangers := [member for member in members if member not in MEMBERS]:
            raise InputError(unknown("member", strangers[0], MEMBERS))
        self._encoding = Encoding(
            task if declarations else Task(list(map(Feature, task.names)), task.actions)
        )
        self._settings = (members, seed, adapt, derive)

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        return DefaultModel(self._encoding, lessons, *self._settings)

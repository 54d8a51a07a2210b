"""What the teacher's last place was taken to mean, and what else it could have meant."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from cba_core.kinds.values import Place
from cba_core.methods.places.meanings import meanings
from cba_core.storage.entries.lessons import Label
from cba_core.task.choice import Choice
from cba_core.teacher.seat.focus import Focus
from cba_core.teacher.seat.messenger import Messenger


@dataclass(frozen=True)
class Reading:
    words: str
    choice: str  # the lesson's choice, with this reading pinned
    is_taken: bool


class Meanings:
    def __init__(self, focus: Focus, messenger: Messenger) -> None:
        self.newest = ""  # the ref of the teacher's last lesson
        self._focus = focus
        self._messenger = messenger
        self._asked = "", ""  # the ref and the choice of the lesson that `_readings` are of
        self._readings: list[Reading] = []

    @property
    def lesson(self) -> Label | None:
        """The lesson on the step that is being corrected, or else the last one, if it has a place."""
        view, past = self._focus.view, self._focus.past
        label = view.label_on(past.step) if past else view.log.label(self.newest)
        task = view.tasks.get(label.policy) if label else None
        return (
            label
            if label and task and any(one.point for one in task.action(label.action).parameters)
            else None
        )

    @property
    def readings(self) -> list[Reading]:
        """The readings of that lesson. Unless one is pinned, none is taken until the policy has said which."""
        if (label := self.lesson) is None:
            return []
        if self._asked != (label.ref, label.action):
            self._asked = label.ref, label.action
            self._list(label)
        return self._readings

    def _list(self, label: Label) -> None:
        """The order does not depend on which is taken, so that no button moves under the pointer."""
        task = self._focus.view.tasks[label.policy]
        choice = task.choice(label.action)
        values = {name: tuple(x) if isinstance(x, Place) else x for name, x in choice.values.items()}
        unpinned = Choice(choice.action, values)
        possible = meanings(task, None, label.state, unpinned)
        self._readings = [Reading(one.words, one.choice, False) for one in possible]
        if choice != unpinned:
            self._take(*meanings(task, None, label.state, choice)[0])
        else:
            self._messenger.teacher.explain(self, "meaning", label, choice, partial(self._hear, self._asked))

    def _hear(self, asked: tuple[str, str], answer: dict[str, Any]) -> None:
        # Away from the session's folder there is no policy to ask.
        if asked == self._asked and "words" in answer:
            self._take(answer["words"], answer["choice"])

    def _take(self, words: str, choice: str) -> None:
        taken = Reading(words, choice, True)
        self._readings = [taken if one.words == words else one for one in self._readings]
        if taken not in self._readings:
            self._readings.append(taken)

    def take_next(self) -> None:
        readings, label = self.readings, self.lesson
        if label and readings:
            taken = next((at for at, one in enumerate(readings) if one.is_taken), -1)
            self._messenger.send("relabel", id=label.ref, action=readings[(taken + 1) % len(readings)].choice)

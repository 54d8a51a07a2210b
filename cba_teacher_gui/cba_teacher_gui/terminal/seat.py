"""What the teacher is looking at, and whether it has been on screen long enough for a key to mean it."""

from __future__ import annotations

from cba_core.records import QueueItem, Robot
from cba_core.task import Task
from cba_teacher_gui.view import Past, View

SEEN_SECONDS = 0.25
# When a request vanishes by itself, a finger may already be on its way to answer it.
SURPRISE_SECONDS = 0.7


class Seat:
    def __init__(self, view: View) -> None:
        self.view = view
        self.name = ""
        self.pasts: list[Past] = []  # newest first; empty unless correcting
        self.index = 0
        self.answered: set[str] = set()
        self._stay = False  # the teacher chose this robot, so the queue does not draw them away
        self._expected = False
        self._shown = ""
        self._ready_at = 0.0

    @property
    def waiting(self) -> list[QueueItem]:
        return [item for item in self.view.queue if item.request.id not in self.answered]

    @property
    def robot(self) -> Robot | None:
        return self.view.robot(self.name)

    @property
    def item(self) -> QueueItem | None:
        """The robot's open request, unless the teacher is correcting."""
        return next(
            (item for item in self.waiting if item.request.robot == self.name and not self.pasts), None
        )

    @property
    def past(self) -> Past | None:
        return self.pasts[self.index] if self.pasts else None

    @property
    def subject(self) -> str:
        """The id of the request or decision that an action key would label."""
        return self.past.step.id if self.past else self.item.request.id if self.item else ""

    @property
    def task(self) -> Task | None:
        record = self.item.request if self.item else self.robot
        return self.view.tasks.get(record.policy) if record else None

    def follow(self) -> None:
        """Keep a request until it is closed, however the queue is reordered around it."""
        self.answered &= {item.request.id for item in self.view.queue}
        if self.subject or (self._stay and self.robot):
            return
        self._stay = False
        if self.waiting:
            self.name = self.waiting[0].request.robot
        elif not self.robot and self.view.fleet.robots:
            self.name = self.view.fleet.robots[0].name

    def select(self, name: str, *, stay: bool = True) -> None:
        self.name, self._stay, self.pasts, self._expected = name, stay, [], True

    def back_to_queue(self) -> None:
        self.select(self.waiting[0].request.robot if self.waiting else self.name, stay=False)

    def step(self, by: int) -> None:
        names = [robot.name for robot in self.view.fleet.robots]
        if self.pasts:
            self.index, self._expected = max(0, min(self.index + by, len(self.pasts) - 1)), True
        elif self.name in names:
            self.select(names[(names.index(self.name) + by) % len(names)])

    def recall(self, pasts: list[Past]) -> None:
        self.select(pasts[0].step.robot)
        self.pasts = pasts
        self.index = next((index for index, past in enumerate(pasts) if past.step.chooser == "robot"), 0)

    def mark_answered(self, request_id: str) -> None:
        self.answered.add(request_id)
        self._stay &= self.robot is not None and self.robot.phase == "teleoperation"
        self._expected = True

    def drawn(self, now: float) -> None:
        subject = self.subject if self.view.connected else ""
        if subject != self._shown:
            surprise = self._shown and not self._expected
            self._ready_at = max(self._ready_at, now + (SURPRISE_SECONDS if surprise else SEEN_SECONDS))
        self._shown, self._expected = subject, False

    def seen(self, moment: float) -> bool:
        return bool(self._shown) and self._shown == self.subject and moment >= self._ready_at

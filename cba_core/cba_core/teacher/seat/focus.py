"""What the teacher is looking at, and whether it has been on screen long enough for a key to mean it."""

import math
import secrets

from cba_core.enums import Reason
from cba_core.records import Request, Robot, Step
from cba_core.task import Task
from cba_core.teacher.queue import QueueItem
from cba_core.teacher.seat.view import Past, View

SEEN_SECONDS = 0.25
# When a request vanishes by itself, a finger may already be on its way to answer it.
SURPRISE_SECONDS = 0.7
# When someone else answers it, the teacher may have been deep in reading it.
OVERTAKEN_SECONDS = 2.5


class Focus:
    def __init__(self, view: View) -> None:
        self.view = view
        self.id = secrets.token_hex(8)
        self.read = ""  # a request that the teacher has had time to see is not taken away
        self.vanished = ""  # the last subject that went without this teacher's answer
        self.name = ""
        self.stay = False  # the teacher chose this robot, so the queue does not draw them away
        self.pasts: list[Past] = []  # newest first; empty unless correcting
        self.index = 0
        self.answered: set[str] = set()
        self._expected = False  # the teacher caused the next change of subject
        self._drawn = ""
        self._drawn_at = self._ready_at = 0.0

    @property
    def waiting(self) -> list[QueueItem]:
        """The open requests. They may arrive before the rest of the session, when no key would work yet."""
        has_joined = self.view.connected or self.view.lost
        return [item for item in self.view.queue if has_joined and item.request.id not in self.answered]

    def holder(self, robot: str) -> str:
        """Return the other teacher who holds a robot, if one does."""
        own = self.view.seats.get(self.id)
        mine = own.since if own and own.robot == robot else math.inf, self.id
        earlier = (s for id, s in self.view.seats.items() if s.robot == robot and (s.since, id) < mine)
        return next((seat.teacher or "another teacher" for seat in earlier), "")

    @property
    def free(self) -> list[QueueItem]:
        """The requests that are this teacher's to answer."""
        if self.view.session.get("frozen"):
            return []
        return [item for item in self.waiting if not self.holder(item.request.robot)]

    @property
    def robot(self) -> Robot | None:
        return self.view.robot(self.name)

    @property
    def item(self) -> QueueItem | None:
        """The robot's open request, unless the teacher is correcting."""
        own = (item for item in self.waiting if item.request.robot == self.name)
        item = None if self.pasts or self.view.session.get("frozen") else next(own, None)
        mine = item and (self.stay or item.request.id == self.read or not self.holder(self.name))
        return item if mine else None

    @property
    def check(self) -> Request | None:
        """The spot check on screen, if there is one."""
        item = self.item
        return item.request if item and item.request.reason == Reason.SPOT_CHECK else None

    @property
    def past(self) -> Past | None:
        return self.pasts[self.index] if self.pasts else None

    @property
    def record(self) -> Step | Request | Robot | None:
        """Whatever holds the state that is on screen."""
        return self.past.step if self.past else self.item.request if self.item else self.robot

    @property
    def subject(self) -> str:
        """The id of the request or decision that an action key would label."""
        if not self.view.connected:
            return ""
        return self.past.step.id if self.past else self.item.request.id if self.item else ""

    @property
    def offered(self) -> str:
        """The choice from which an answer starts: the suggestion, or what stands for the step on screen."""
        if past := self.past:
            label = self.view.label_on(past.step)
            return label.action if label else past.step.action
        return self.item.request.suggestion if self.item else ""

    @property
    def task(self) -> Task | None:
        return self.view.tasks.get(self.record.policy) if self.record else None

    def follow(self) -> None:
        """Keep a request until it is closed, however the queue is reordered around it."""
        self.answered &= {item.request.id for item in self.view.queue}
        if self.past or self.item or (self.stay and self.robot):
            return
        self.stay = False
        if free := self.free:
            self.name = free[0].request.robot
        elif not self.robot and self.view.fleet.robots:
            self.name = self.view.fleet.robots[0].name

    def select(self, name: str, *, stay: bool = True) -> None:
        self._expected |= name != self.name or bool(self.pasts)
        self.name = name
        self.stay = stay
        self.pasts = []

    def back_to_queue(self) -> None:
        self.select(self.free[0].request.robot if self.free else self.name, stay=False)

    def step(self, by: int) -> None:
        names = [robot.name for robot in self.view.fleet.robots]
        if self.pasts:
            self.recall(self.pasts, self.index + by)
        elif self.name in names:
            self.select(names[(names.index(self.name) + by) % len(names)])

    def recall(self, pasts: list[Past], index: int) -> None:
        self.select(pasts[0].step.robot)
        self.pasts = pasts
        self.index = max(0, min(index, len(pasts) - 1))
        self._expected = True

    def mark_answered(self, request_id: str) -> None:
        self.answered.add(request_id)
        self._expected = True

    def drawn(self, subject: str, now: float) -> None:
        """The front end has put this subject on its screen."""
        if subject != self._drawn:
            self.vanished = "" if self._expected else self._drawn
            wait = SURPRISE_SECONDS if self.vanished else SEEN_SECONDS
            self._drawn, self._drawn_at, self._ready_at = subject, now, max(self._ready_at, now + wait)
            self._expected = False

    def overtaken(self, now: float) -> None:
        self.vanished = ""
        self._ready_at = now + OVERTAKEN_SECONDS

    def shown_for(self, now: float) -> float:
        """Return how long the subject has been on screen; 0 until the front end says that it is."""
        return now - self._drawn_at if self._drawn and self._drawn == self.subject else 0.0

    def seen(self, now: float) -> bool:
        return self.shown_for(now) > 0 and now >= self._ready_at

"""A seat on a clock that the test turns, whose calls to the teacher node are kept."""

from dataclasses import replace

from cba_core.records import Control, Receipt, Request, Robot
from cba_core.task import Task
from cba_core.task.feature import Feature
from cba_core.teacher.queue import QueueItem
from cba_core.teacher.seat.gestures import perform
from cba_core.teacher.seat.screen import screen
from cba_core.teacher.seat.seat import Seat
from cba_core.teacher.seat.view import NO_FLEET, View

TASK = Task(
    [Feature("gap", unit="m")], ["forward", "left"], keys={"forward": "w", "left": "a"}, coast="forward"
)


def asking(number, id=None, state=(1.5,), suggestion="left"):
    return QueueItem(Request(id or f"q{number}", f"r{number}", "p", state, suggestion, reason="torn"), 0.0)


def robot(name, phase="confident"):
    return Robot(name, "p", True, "asking", phase, 0.5, 0.0, 0, 0, 0, 0, (), "")


class Bench:
    def __init__(self, task=TASK, terminal=False, queue=None):
        self.now, self.sent, self.replies, self.pasts = 0.0, [], [], []
        self.scenes, self.reasons, self.steered = {}, {}, []
        fleet = replace(NO_FLEET, robots=(robot("r1"), robot("r2")))
        self.view = View(
            True,
            {"id": "s"},
            {"p": task},
            (asking(1), asking(2)) if queue is None else queue,
            "fifo",
            fleet,
            Control("s", 7),
        )
        self.seat = Seat(self, terminal, lambda: self.now)
        self.draw()

    def stop_body(self, robot):
        self.sent.append(f"stop {robot}")

    def send(self, verb, reply, **fields):
        self.sent.append(" ".join([verb, *map(str, fields.values())]))
        self.replies.append(reply)

    def history(self, robot, reply):
        reply(self.pasts)

    def scene(self, id, reply):
        reply(self.scenes.get(id, ""))

    def explain(self, asker, question, about, detail, told):
        told(self.reasons.get(about.id, {}))

    def steer(self, steering):
        self.steered.append(steering)

    def refuse(self, message):
        self.replies[-1](Receipt(False, message))

    def accept(self):
        self.replies[-1](Receipt(True))
        self.draw()

    def draw(self):
        self.seat.update()
        perform(self.seat, "drawn", self.seat.sights.newest_stamp)

    def wait(self, seconds):
        self.now += seconds
        self.draw()

    def change(self, **parts):
        vars(self.view).update(parts)
        self.draw()

    def do(self, gesture, stamp=None, **fields):
        perform(self.seat, gesture, stamp or self.seat.sights.newest_stamp, **fields)
        self.draw()

    def press(self, *keys):
        for key in keys:
            self.do("key", key=key)

    @property
    def screen(self):
        return screen(self.seat)

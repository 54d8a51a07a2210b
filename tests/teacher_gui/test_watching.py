"""Steps count as approved only while somebody is at the console."""

import time
from itertools import count

import pytest

from cba_core.enums import Chooser
from cba_core.nodes.audience import SILENCE_SECONDS
from cba_experiments.rigs.processes import probe, until
from cba_msgs import msg, srv
from support.running import run_session

STEPS = 5


class Car:
    """A car that drives alone, and is taught through the services, so that no window is used."""

    def __init__(self, session, ros):
        self.session = session
        self._ros = ros
        request = ros.newest(msg.Queue, "teacher/queue", lambda queue: queue.items).items[0].request
        assert ros.call(srv.Input, "teacher/demonstrate", input_id="1", id=request.id, action="stay").accepted
        assert ros.call(srv.Configure, "teacher/configure", key="phase", value="autonomous").accepted

    def approved_at_next_lesson(self):
        """Let it take some steps, confirm the last, and return how many that lesson counts as approved."""
        before = len(self._steps_alone())
        until(lambda: len(self._steps_alone()) >= before + STEPS)
        step = self._steps_alone()[-1]["id"]
        assert self._ros.call(srv.Input, "teacher/correct", input_id=step, id=step, action="stay").accepted
        return self.session.log().label(step).uncorrected

    def _steps_alone(self):
        return [event.data for event in self.session.events("step") if event.data["chooser"] == Chooser.ROBOT]


@pytest.fixture(scope="module")
def car(tmp_path_factory):
    settings = {"domain": "driving", "robots": 1, "speed": 2, "simulated": False}
    with run_session(tmp_path_factory.mktemp("car"), **settings) as session, probe(session.domain) as ros:
        yield Car(session, ros)


def watch(car, page):
    """Move the pointer until steps are approved."""
    places = count(100)

    def moved_and_approved():
        page.mouse.move(next(places), 100)
        return car.approved_at_next_lesson() > 0

    until(moved_and_approved)


def test_a_page_that_nobody_touches_approves_nothing(car, open_page):
    open_page(car.session)
    car.approved_at_next_lesson()
    assert car.approved_at_next_lesson() == 0


def test_steps_are_approved_once_the_pointer_moves_and_not_after_the_page_is_closed(car, open_page):
    page = open_page(car.session)
    watch(car, page)
    page.close()
    time.sleep(2 * SILENCE_SECONDS)
    car.approved_at_next_lesson()  # This one still counts the steps from before.
    assert car.approved_at_next_lesson() == 0
